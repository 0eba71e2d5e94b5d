package action

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"

	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// redactSecret masks a Secret's data, which the API server may quote when it refuses the object, and a pod may print.
func (r Release) redactSecret(object runtime.Object) {
	if secret, ok := object.(*unstructured.Unstructured); ok && r.Redact != nil && secret.GetKind() == "Secret" {
		r.redactValues(secretData(secret)...)
	}
}

func (r Release) redactValues(secrets ...string) { r.Redact(r.worthMasking(secrets)...) }

// worthMasking leaves out the release's name and namespace. Charts often keep those in a Secret,
// and a message without them would be of no use.
func (r Release) worthMasking(secrets []string) []string {
	return slices.DeleteFunc(slices.Clone(secrets), func(text string) bool {
		return text == r.Target.Name || text == r.Target.Namespace
	})
}

// secretData returns a Secret's values, decoded.
func secretData(secret *unstructured.Unstructured) []string {
	if secret.Object["type"] == recordType {
		// A lookup of all Secrets finds Helm's records too. They are large, and too compressed to be quoted.
		return nil
	}
	var texts []string
	for _, field := range []string{"data", "stringData"} {
		entries, _ := secret.Object[field].(map[string]any)
		for _, entry := range entries {
			text, _ := entry.(string)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
				text = string(decoded)
			}
			texts = append(texts, text)
		}
	}
	return texts
}

// FormerSecrets returns what the release's newer revisions may have taken from Secrets, as values or with lookup.
func (r Release) FormerSecrets(ctx context.Context, now values.Composed, history decide.History) ([]string, error) {
	var former []string
	seen := map[string]bool{}
	for i, revision := range history {
		recent := i < maxSnapshots || revision.State == decide.Deployed
		secretValues := revision.HasSecretValues(r.Object) || !revision.Labelled() && now.FromSecret
		if !recent || !secretValues && revision.Labels.Lookups != decide.SecretsLookedUp {
			continue
		}
		record, err := r.record(ctx, revision.Number)
		if errors.Is(err, driver.ErrReleaseNotFound) {
			continue
		} else if err != nil {
			return former, err
		}
		if secretValues {
			former = append(former, now.Former(record.Config)...)
		}
		lookedUp, err := r.lookedUpValues(ctx, record, seen)
		if former = append(former, lookedUp...); err != nil {
			return former, err
		}
	}
	return former, nil
}

// mayHoldSecrets says whether any value of a revision's objects may have come from a Secret.
func (r Release) mayHoldSecrets(revision decide.Revision) bool {
	return revision.HasSecretValues(r.Object) || revision.Labels.Lookups == decide.SecretsLookedUp
}
