package helmrelease

import (
	"context"
	"maps"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source"
)

// knownState is a desired state, with the versions of all that it was made of. It holds digests, and no values.
// While the watches show the same versions, it answers "has anything changed?" with no request.
// No run is started from it. It is never altered once it is stored.
type knownState struct {
	want decide.Desired

	generation  int64
	annotations map[string]string
	policy      string
	answer      source.Answer
	files       []v1alpha1.ValuesFile
	objects     objectVersions
}

// objectRef names a ConfigMap, a Secret or a ServiceAccount.
type objectRef struct {
	kind string
	key  client.ObjectKey
}

// objectVersions holds resourceVersions. That of an object which does not exist is "".
type objectVersions map[objectRef]string

// watchedVersion returns the resourceVersion that the watch has for an object, or "".
func (r *reconciler) watchedVersion(ctx context.Context, ref objectRef) string {
	watched := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: ref.kind}}
	if r.cache.Get(ctx, ref.key, watched, client.UnsafeDisableDeepCopy) != nil {
		return ""
	}
	return watched.ResourceVersion
}

// versionNoter notes the version of each ConfigMap and Secret that is read through it.
type versionNoter struct {
	client.Reader
	versions objectVersions
}

func (n versionNoter) Get(
	ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption,
) error {
	err := n.Reader.Get(ctx, key, into, options...)
	switch into.(type) {
	case *corev1.ConfigMap:
		n.versions[objectRef{"ConfigMap", key}] = into.GetResourceVersion()
	case *corev1.Secret:
		n.versions[objectRef{"Secret", key}] = into.GetResourceVersion()
	}
	return err
}

// stateOf returns what is known of any of this controller's releases, or nil. Only its field known may be used.
func (r *reconciler) stateOf(hr *helmv2.HelmRelease) *releaseState {
	stored, _ := r.states.Load(keyOf(hr))
	if state, ok := stored.(*releaseState); ok && state.uid == hr.UID {
		return state
	}
	return nil
}

// rememberDesired stores the desired state that was just made for hr, of objects with those versions.
func (r *reconcileRequest) rememberDesired(hr *helmv2.HelmRelease, found observation, objects objectVersions) {
	state := r.stateOf(hr)
	if state == nil || r.rules == nil || found.pollErr != nil {
		return
	}
	known := &knownState{
		want:        found.in.Want,
		generation:  hr.Generation,
		annotations: maps.Clone(hr.Annotations),
		policy:      r.rules.version,
		answer:      found.chart.Answer,
		files:       found.pins,
		objects:     objects,
	}
	state.known.Store(known)
	if state == r.releaseState {
		r.composed = known
	}
}

// sameAs says whether two states were made of the same. A dependent's reconcile may have made one again.
func (k *knownState) sameAs(other *knownState) bool {
	return k == other || k.generation == other.generation && maps.Equal(k.annotations, other.annotations) &&
		k.policy == other.policy && k.want.Chart == other.want.Chart && k.answer == other.answer &&
		slices.Equal(k.files, other.files) && maps.Equal(k.objects, other.objects)
}

// recallDesired returns hr's known state if the watches and the poller show that it still holds, and otherwise nil.
func (r *reconciler) recallDesired(
	ctx context.Context, hr *helmv2.HelmRelease, rules *policyReading, pollAfter time.Time,
) *knownState {
	state := r.stateOf(hr)
	if state == nil {
		return nil
	}
	known := state.known.Load()
	if known == nil || known.generation != hr.Generation || !maps.Equal(known.annotations, hr.Annotations) ||
		known.policy == "" || known.policy != rules.version {
		return nil
	}
	for ref, version := range known.objects {
		if r.watchedVersion(ctx, ref) != version {
			return nil
		}
	}
	if !r.sourcesStillGive(ctx, hr, rules.rules, pollAfter, known) {
		return nil
	}
	return known
}

func (r *reconciler) sourcesStillGive(
	ctx context.Context, hr *helmv2.HelmRelease, rules policy.Policy, pollAfter time.Time, known *knownState,
) bool {
	chart, files := r.poller.LookWithFiles(ctx, hr, source.Under(rules, r.Limits), pollAfter)
	if chart.Pending || chart.Err != nil || chart.Chart == nil {
		return false
	}
	sameFile := func(view source.FileView, pin v1alpha1.ValuesFile) bool {
		return view.Err == nil && view.File != nil && view.File.ValuesFile == pin
	}
	return *chart.Chart == known.want.Chart && chart.Answer == known.answer &&
		slices.EqualFunc(files, known.files, sameFile)
}
