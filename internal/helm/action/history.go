package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// History lists the release's revisions. Records that have our labels are known by those, and are not downloaded.
// Conflicting owners are looked up in releases.
// With in, it also says whether someone else's newest revision holds that input.
func (r Release) History(ctx context.Context, releases client.Reader, in *Input) (decide.History, error) {
	history, err := r.Revisions(ctx)
	if err == nil && len(history) > 0 && !history[0].BelongsTo(r.Object) {
		err = r.examine(ctx, releases, &history[0], in)
	}
	if err == nil {
		err = r.examineHold(ctx, history, in)
	}
	if err != nil {
		return nil, failure.New(failure.StateError, "reading the history of Helm release %s: %w", r.Target, err)
	}
	return history, nil
}

// Revisions is History from the records' labels alone.
func (r Release) Revisions(ctx context.Context) (decide.History, error) {
	records := &metav1.PartialObjectMetadataList{}
	records.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := r.Cluster.Client.List(ctx, records,
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: r.NotOlderThan}},
		client.InNamespace(r.Target.StorageNamespace),
		client.MatchingLabels{"owner": "helm", "name": r.Target.Name},
	)
	if err != nil {
		return nil, err
	}
	if r.Listed != nil {
		r.Listed(records.ResourceVersion)
	}
	var history decide.History
	for _, record := range records.Items {
		number, err := strconv.Atoi(record.Labels["version"])
		if err != nil || number < 1 {
			return nil, fmt.Errorf("the label version of Secret %s/%s is not a revision's number",
				record.Namespace, record.Name)
		}
		// Helm's own time labels are copied from revision to revision, so the server's are the ones to trust.
		updated := record.CreationTimestamp.Time
		for _, write := range record.ManagedFields {
			if write.Time != nil && write.Time.After(updated) {
				updated = write.Time.Time
			}
		}
		history = append(history, decide.Revision{
			Number:  number,
			State:   decide.State(record.Labels["status"]),
			Updated: updated,
			Labels:  decide.ParseLabels(record.Labels),
			UID:     string(record.UID),
		})
	}
	slices.SortFunc(history, func(a, b decide.Revision) int { return cmp.Compare(b.Number, a.Number) })
	return history, nil
}

func (r Release) examine(ctx context.Context, releases client.Reader, last *decide.Revision, in *Input) error {
	record, err := r.record(ctx, last.Number)
	if err != nil {
		return err
	}
	owner := last.Labels
	objects, _ := manifest.Objects(record.Manifest)
	if !last.Labelled() && len(objects) > 0 && ownership.Origin(objects[0]).Name != "" {
		// Flux names no owner on the record, but labels every object.
		owner.Owner = ownership.Origin(objects[0])
	}
	last.ConflictingOwner, err = r.conflictingOwner(ctx, releases, owner)
	if err != nil || last.ConflictingOwner != "" {
		return err
	}
	last.Namespace, last.ChartName = record.Namespace, record.Chart.Name()
	if in != nil {
		last.Matches, err = r.matches(record, *in)
	}
	return err
}

func (r Release) conflictingOwner(
	ctx context.Context, releases client.Reader, labels decide.ReleaseLabels,
) (string, error) {
	if labels.Owner.Name == "" || labels.Owner.Namespace == "" || labels.OwnedBy(r.Object) {
		return "", nil
	}
	candidates := helmv2.HelmReleaseList{Items: make([]helmv2.HelmRelease, 1)}
	err := releases.Get(ctx, labels.Owner, &candidates.Items[0])
	if labels.OwnerMayBeCut() {
		err = releases.List(ctx, &candidates, client.InNamespace(labels.Owner.Namespace))
	}
	if err != nil && !kube.Missing(err) {
		return "", fmt.Errorf("looking for its owner, HelmRelease %s: %w", labels.Owner, err)
	}
	for i := range candidates.Items {
		other := &candidates.Items[i]
		recorded, _ := releaseref.RecordedTarget(other)
		sharesRecords := releaseref.TargetOf(other).SharesRecords(r.Target) || recorded.SharesRecords(r.Target)
		if labels.OwnedBy(other) && sharesRecords {
			return client.ObjectKeyFromObject(other).String(), nil
		}
	}
	return "", nil
}

func (r Release) matches(record *helmrelease.Release, in Input) (bool, error) {
	want := in.Want.Chart
	wanted := in.Values.Values
	if r.Object.GetUpgrade().PreserveValues {
		wanted = charts.CoalesceValues(wanted, record.Config)
	}
	if record.Chart.Name() != want.Name || !want.HasVersion(record.Chart.Metadata.Version) ||
		values.Digest(record.Config) != values.Digest(wanted) {
		return false, nil
	}
	if in.Archive == nil || want.OCIDigest == "" && want.Variant == "" {
		return true, nil
	}
	// A tag can move, and values files can differ, under one version.
	loaded, err := in.load()
	if err != nil {
		return false, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(loaded, copyValues(wanted)); err != nil {
		return false, err
	}
	// A record holds no subcharts to compare with.
	if want.FromFiles &&
		(len(loaded.Dependencies()) > 0 ||
			loaded.AppVersion() != record.Chart.AppVersion() ||
			!charts.SameFiles(loaded, record.Chart)) {
		return false, nil
	}
	sameTemplates := want.OCIDigest == "" && !want.FromFiles || charts.SameTemplates(loaded, record.Chart)
	return sameTemplates && values.Digest(loaded.Values) == values.Digest(record.Chart.Values), nil
}

// copyValues guards values from Helm, which merges into them.
func copyValues(from map[string]any) map[string]any {
	if from == nil {
		return map[string]any{}
	}
	return runtime.DeepCopyJSON(from)
}
