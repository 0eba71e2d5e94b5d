package action

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// lookupsAnnotation, on the chart in a record, lists the Secrets that lookup read for it, as namespace/name.
const lookupsAnnotation = "helmrun.dev/looked-up-secrets"

// secretLookups is what the template function lookup has read from Secrets in one render.
type secretLookups struct{ names, values []string }

// watchLookups makes a render note the Secrets that it looks up.
func watchLookups(input *render.Input) *secretLookups {
	read, next := &secretLookups{}, input.OnLookup
	input.OnLookup = func(object *unstructured.Unstructured) {
		next(object)
		if object.GetKind() == "Secret" {
			read.names = append(read.names, client.ObjectKeyFromObject(object).String())
			read.values = append(read.values, secretData(object)...)
		}
	}
	return read
}

// noteIn writes the Secrets' names in a record's chart, for the steps and probes that render nothing.
// It returns what the record's labels are to say.
func (l *secretLookups) noteIn(metadata *chart.Metadata) decide.Lookups {
	if len(l.names) == 0 {
		return decide.NoSecretsLookedUp
	}
	annotations := map[string]string{}
	maps.Copy(annotations, metadata.Annotations)
	annotations[lookupsAnnotation] = strings.Join(slices.Compact(slices.Sorted(slices.Values(l.names))), " ")
	metadata.Annotations = annotations
	return decide.SecretsLookedUp
}

// mayHaveLookedUpSecrets goes by the chart's text for a revision whose labels do not tell.
func mayHaveLookedUpSecrets(record *helmrelease.Release, revision decide.Revision) bool {
	if revision.Labelled() && revision.Labels.Lookups != "" {
		return revision.Labels.Lookups == decide.SecretsLookedUp
	}
	// With tpl, values and files are templates too. Subcharts are not in the record.
	given, _ := json.Marshal([]any{record.Config, record.Chart.Values}) // They were decoded from JSON.
	files := slices.Concat(record.Chart.Templates, record.Chart.Files, []*chart.File{{Data: given}})
	return len(record.Chart.Metadata.Dependencies) > 0 || recordOf(record).HasSubchartOutput() ||
		slices.ContainsFunc(files, func(file *chart.File) bool { return bytes.Contains(file.Data, []byte("lookup")) })
}

// lookedUpValues returns what the Secrets that a revision looked up hold now.
// One that is gone or forbidden is skipped: a lookup that the chart no longer makes must not stop a release.
func (r Release) lookedUpValues(
	ctx context.Context, record *helmrelease.Release, seen map[string]bool,
) ([]string, error) {
	var found []string
	for id := range strings.FieldsSeq(record.Chart.Metadata.Annotations[lookupsAnnotation]) {
		if seen[id] {
			continue
		}
		seen[id] = true
		namespace, name, _ := strings.Cut(id, "/")
		secret := &unstructured.Unstructured{}
		secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
		switch err := r.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret); {
		case err == nil:
			found = append(found, r.worthMasking(secretData(secret))...)
		case !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err):
			return found, fmt.Errorf("reading Secret %s, which revision %d looked up: %w", id, record.Version, err)
		}
	}
	return found, nil
}
