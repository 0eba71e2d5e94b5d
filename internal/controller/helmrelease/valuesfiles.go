package helmrelease

import (
	"context"
	"maps"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/helm/values/load"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/chartcopy"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// polledFiles is what the poller has of each of a release's values files.
type polledFiles []source.FileView

// refusal returns the first failure that is no outage.
func (p polledFiles) refusal() error {
	return p.firstError(func(view source.FileView) bool { return !source.IsOutage(view.Err) })
}

// lack returns the first failure for a file that no earlier poll has found.
func (p polledFiles) lack() error {
	return p.firstError(func(view source.FileView) bool { return view.File == nil })
}

func (p polledFiles) failure() error {
	return p.firstError(func(source.FileView) bool { return true })
}

func (p polledFiles) firstError(counts func(source.FileView) bool) error {
	for _, view := range p {
		if view.Err != nil && counts(view) {
			return view.Err
		}
	}
	return nil
}

// composeValues also returns the pins of the files. A file is the last that a poll has found,
// unless kept has one at its index. One of the two must be there.
func (r *reconcileRequest) composeValues(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, polled polledFiles,
	kept map[int]valuesfile.File,
) (composed values.Composed, pins valuesfile.Pins, err error) {
	files := make([]valuesfile.File, len(polled))
	for i, ref := range valuesfile.ValidRefs(hr) {
		var isKept bool
		if files[i], isKept = kept[i]; isKept {
			continue
		}
		if files[i], err = load.Open(ctx, objects, hr, ref, *polled[i].File); err != nil {
			return composed, nil, err
		}
	}
	composed, err = values.Compose(ctx, objects, hr, r.Render.MaxValues, files...)
	return composed, valuesfile.PinsOf(files), err
}

// keptFiles returns a copy of each file whose poll has failed, by its index. It returns false unless all may stand in.
func (r *reconcileRequest) keptFiles(ctx context.Context, found observation) (map[int]valuesfile.File, bool) {
	if found.files.failure() == nil {
		return nil, true
	}
	// After an error there are none, and History is about to meet the same.
	files, _ := found.helm.ValuesFiles(ctx)
	kept, opts := map[int]valuesfile.File{}, source.Under(found.helm.Policy, r.Limits)
	for i, ref := range valuesfile.ValidRefs(r.hr) {
		if found.files[i].Err == nil {
			continue
		}
		file, isKept := chartcopy.StandIn(r.hr, files, ref)
		if !isKept || !source.MayStandIn(ctx, r.objects, r.hr, ref, file, nil, opts) {
			return nil, false
		}
		kept[i] = file
	}
	return kept, true
}

// filesNotPolled returns the copy of each of hr's files that no poll has found, by its index, or false if one has none.
// It serves only to tell whether hr has a change, so it checks no copy, and reaches no other cluster.
func (r *reconcileRequest) filesNotPolled(
	ctx context.Context, hr *helmv2.HelmRelease, polled polledFiles,
) (map[int]valuesfile.File, bool) {
	if polled.lack() == nil {
		return nil, true
	}
	if hr.Spec.KubeConfig != nil {
		return nil, false
	}
	// After an error there are none.
	files, _ := chartcopy.Store{Client: r.home.Client, Target: releaseref.TargetOf(hr)}.Values(ctx, hr)
	kept := map[int]valuesfile.File{}
	for i, ref := range valuesfile.ValidRefs(hr) {
		if polled[i].File != nil {
			continue
		}
		var isKept bool
		if kept[i], isKept = valuesfile.Find(files, ref); !isKept {
			return nil, false
		}
	}
	return kept, true
}

// hasPolledOtherValues says whether an earlier poll has found a file that gives other values than its copy does.
// The release then waits for that one.
func (r *reconcileRequest) hasPolledOtherValues(
	ctx context.Context, found observation, kept map[int]valuesfile.File, fromCopies values.Composed,
) bool {
	unknown := maps.Clone(kept)
	maps.DeleteFunc(unknown, func(i int, _ valuesfile.File) bool { return found.files[i].File != nil })
	polled, _, err := r.composeValues(ctx, r.objects, r.hr, found.files, unknown)
	return err != nil || polled.Digest != fromCopies.Digest
}

// mayForgetAFile says whether values that rest on a copy may take the place of a newer file, which an earlier
// controller has seen and the release waits for or has failed on. An edit of the spec goes ahead all the same.
func mayForgetAFile(hr *helmv2.HelmRelease, composed values.Composed) bool {
	return status.Ready(hr).Status != metav1.ConditionTrue &&
		hr.Status.LastAttemptedGeneration == hr.Generation &&
		hr.Status.LastAttemptedConfigDigest != composed.Fingerprint()
}
