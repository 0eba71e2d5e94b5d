package helmrelease

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/installed"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// A release that is in sync stays so until something that the controller watches changes.
// So its reconciles compare the watches with what they showed then, and ask the API server nothing.

const (
	// A full check is the safety net for what no watch shows, such as a permission that was taken away.
	// It reads the policy, the records, the Lease and each object of values, and is made once in so many intervals.
	fullCheckRequests, intervalsPerRequest = 3, 5
	// maxInterval keeps that product from overflowing.
	maxInterval = 24 * time.Hour
	// helmRecordsIndex finds the Secrets that hold the records of a Helm release, given as namespace/name.
	helmRecordsIndex = "helmRecords"
)

// inSyncState is what the last reconcile rested on, if that has found nothing to do and nothing to report.
type inSyncState struct {
	desired  *knownState
	watched  watchDigest
	revision int
	until    time.Time
}

// watchDigest stands for all that a decision rests on besides the desired state. It is zero if some is not watched.
type watchDigest [sha256.Size]byte

func releaseOfHelmRecord(secret client.Object) []string {
	labels := secret.GetLabels()
	if labels["owner"] != "helm" {
		return nil
	}
	return []string{types.NamespacedName{Namespace: secret.GetNamespace(), Name: labels["name"]}.String()}
}

// digestWatches must come before the reconcile's requests. A change that those see first then shows in the next digest.
func (r *reconcileRequest) digestWatches(ctx context.Context, rules *policyReading) watchDigest {
	target := releaseref.TargetOf(r.hr)
	if r.hr.Spec.KubeConfig != nil || !r.objects.watches(target.StorageNamespace) || r.plan != nil {
		return watchDigest{}
	}
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	release := types.NamespacedName{Namespace: target.StorageNamespace, Name: target.Name}
	ofRelease := client.MatchingFields{helmRecordsIndex: release.String()}
	if r.cache.List(ctx, secrets, ofRelease, client.UnsafeDisableDeepCopy) != nil {
		return watchDigest{}
	}
	var versions []string
	// A run by hand may die with the lock. The status tells of the controller's own.
	byHand := slices.DeleteFunc(slices.Clone(r.records), func(record recordMetadata) bool {
		return engine.Attempt(r.hr, record.Name) > 0
	})
	for _, record := range slices.Concat(secrets.Items, byHand) {
		versions = append(versions, record.Name+"@"+record.ResourceVersion)
	}
	slices.Sort(versions)
	for _, name := range []string{r.hr.Spec.ServiceAccountName, rules.rules.DefaultServiceAccount} {
		account := objectRef{"ServiceAccount", client.ObjectKey{Namespace: r.hr.Namespace, Name: name}}
		versions = append(versions, r.watchedVersion(ctx, account))
	}
	// The generation stands for the spec, and the known state has that and the annotations.
	unreachable := status.Unreachable(r.hr) != nil
	data, err := json.Marshal([]any{versions, r.hr.Labels, withoutMonitoring(r.hr).Status, unreachable})
	if err != nil {
		return watchDigest{}
	}
	return sha256.Sum256(data)
}

// stillInSync says whether the last reconcile's finding that there is nothing to do still holds.
func (r *reconcileRequest) stillInSync(ctx context.Context) bool {
	last := r.inSync
	r.inSync = inSyncState{}
	if !time.Now().Before(last.until) || r.monitor.CorrectionDue(r.hr, last.revision) {
		return false
	}
	rules, err := r.watchedPolicy(ctx)
	if err != nil || r.digestWatches(ctx, rules) != last.watched {
		return false
	}
	desired := r.recallDesired(ctx, installed.Told(r.hr, r.recorded), rules, r.pollAfter)
	if desired == nil || !desired.sameAs(last.desired) {
		return false
	}
	// Of all that can be wrong with its dependencies, only a stall disturbs a release that has no work.
	if err := dependson.Validate(ctx, r.objects.shared(), r.hr, rules.rules); err != nil && stalls(err) {
		return false
	}
	r.inSync = last
	return true
}

// noteInSync lets later reconciles end at stillInSync, unless this one has changed the status or left anything undone.
func (r *reconcileRequest) noteInSync(found observation) {
	last := found.history.Last()
	undone := r.staleCopy || r.unrecorded != nil || found.pollErr != nil
	if undone || r.watched == (watchDigest{}) || r.composed == nil || !last.BelongsTo(r.hr) ||
		!equality.Semantic.DeepEqual(r.stored.Status, r.hr.Status) {
		return
	}
	intervals := intervalsPerRequest * (fullCheckRequests + len(r.composed.objects))
	r.inSync = inSyncState{
		desired:  r.composed,
		watched:  r.watched,
		revision: last.Number,
		until:    time.Now().Add(time.Duration(intervals) * min(r.hr.GetRequeueAfter(), maxInterval)),
	}
}
