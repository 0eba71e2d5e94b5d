package release

import (
	"context"
	"encoding/base64"
	"errors"

	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/values"
)

// conceal masks a Secret's data, which the API server may quote when it refuses the object, and a pod may print.
func (r Release) conceal(object runtime.Object) {
	secret, ok := object.(*unstructured.Unstructured)
	if !ok || secret.GetKind() != "Secret" || r.Conceal == nil {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		entries, _ := secret.Object[field].(map[string]any)
		for _, entry := range entries {
			text, _ := entry.(string)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
				text = string(decoded)
			}
			// Charts often keep their own name in a Secret, and a message without it would be of no use.
			if text != r.Target.Name && text != r.Target.Namespace {
				r.Conceal(text)
			}
		}
	}
}

// FormerSecrets returns the values in the release's newer records that may have come from Secrets.
func (r Release) FormerSecrets(ctx context.Context, now values.Composed, history plan.History) ([]string, error) {
	var former []string
	for i, revision := range history {
		recent := i < maxSnapshots || revision.State == plan.Deployed
		if !recent || !revision.Stamp.SecretValues && (revision.Stamped() || !now.FromSecret) {
			continue
		}
		record, err := r.record(ctx, revision.Number)
		if errors.Is(err, driver.ErrReleaseNotFound) {
			continue
		} else if err != nil {
			return former, err
		}
		former = append(former, now.Former(record.Config)...)
	}
	return former, nil
}
