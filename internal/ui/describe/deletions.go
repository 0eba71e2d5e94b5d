package describe

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/values/load"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// deletions renders the chart and values files as their sources have them now,
// and returns the live objects that are no longer made.
func (in *inspection) deletions(ctx context.Context, opts InspectOptions) ([]Object, error) {
	helm, hr := in.helm, in.helm.Object
	if wanted := releaseref.TargetOf(hr); wanted != helm.Target {
		return nil, fmt.Errorf(
			"there will be none, as release %s is to be uninstalled to make way for %s",
			helm.Target, wanted,
		)
	}
	var err error
	if helm.Policy, err = policy.LoadIfReadable(ctx, in.home.Client, opts.HelmrunNamespace); err != nil {
		return nil, err
	}
	input := action.Input{Values: in.values}
	if len(valuesfile.ValidRefs(hr)) > 0 {
		input.Values, err = load.Values(ctx, in.home.Client, hr, source.Under(helm.Policy, opts.Limits), opts.MaxValues)
		if err != nil {
			return nil, err
		}
		in.mask.Add(input.Values.Secrets...)
	}
	input.Want.Chart, input.Archive, err = source.Fetch(
		ctx,
		in.home.Client,
		hr,
		"",
		source.Under(helm.Policy, opts.Limits),
	)
	if err != nil {
		return nil, err
	}
	if _, err := helm.KeepReleasedChart(ctx, &input, in.history); err != nil {
		return nil, err
	}
	preview, err := helm.Preview(ctx, input, in.history)
	if err != nil {
		return nil, fmt.Errorf("rendering chart %s: %w", input.Want.Chart, err)
	}
	var doomed []Object
	for _, change := range preview.Changes {
		if change.Action != diff.Removed || change.Stays() {
			continue
		}
		object := Object{
			APIVersion: change.APIVersion,
			Kind:       change.Kind,
			Namespace:  change.Namespace,
			Name:       change.Name,
		}
		live, err := metadataOf(ctx, helm.Cluster.Client, object)
		if err == nil {
			object.Namespace = live.Namespace
			doomed = append(doomed, object)
		} else if !kube.Missing(err) {
			return nil, err
		}
	}
	return doomed, nil
}

// metadataOf reads an object's metadata. The namespace is ignored for a kind that has none.
func metadataOf(ctx context.Context, from client.Reader, object Object) (*metav1.PartialObjectMetadata, error) {
	live := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: object.APIVersion, Kind: object.Kind}}
	if err := from.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: object.Name}, live); err != nil {
		return nil, fmt.Errorf("reading %s: %w", object, err)
	}
	return live, nil
}
