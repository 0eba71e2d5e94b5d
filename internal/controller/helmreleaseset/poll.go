package helmreleaseset

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// consumerSuffix keeps a set apart from a HelmRelease of its name, among the Poller's consumers.
const consumerSuffix = " (set)"

// Wake reports whether a consumer of the Poller is a set, and if so has its poll looked at.
func (c *Controller) Wake(consumer client.ObjectKey) bool {
	name, isSet := strings.CutSuffix(consumer.Name, consumerSuffix)
	if isSet {
		c.queues.poll.wake(client.ObjectKey{Namespace: consumer.Namespace, Name: name})
	}
	return isSet
}

// poller owns status.poll and the condition Polled.
type poller struct {
	*Controller
	// requests holds the last request to reconcile that was seen on each set.
	requests sync.Map
}

// Reconcile implements reconcile.Reconciler.
func (p *poller) Reconcile(ctx context.Context, r reconcile.Request) (reconcile.Result, error) {
	stored, err := p.get(ctx, p.cache, r.NamespacedName)
	if err != nil {
		return result(0, err)
	}
	consumer := client.ObjectKey{Namespace: r.Namespace, Name: r.Name + consumerSuffix}
	if stored == nil || stored.Spec.Suspend || !stored.DeletionTimestamp.IsZero() {
		p.Poller.Forget(consumer)
		p.requests.Delete(r.NamespacedName)
		p.pollAfter.Delete(r.NamespacedName)
		return result(0, nil)
	}
	set, token := stored.DeepCopy(), stored.Annotations[fluxmeta.ReconcileRequestAnnotation]
	var again time.Duration
	var view source.View
	var pins valuesfile.Pins
	if rules, err := policy.Load(ctx, p.Home.Client, p.Namespace); err != nil {
		view.Err, again = err, retryDelay
	} else {
		question := releaseset.SourceQuery(set)
		if question.Status.LastAttemptedRevision == "" {
			releases, err := p.releases(ctx, set.Namespace)
			if err != nil {
				return result(0, err)
			}
			question.Status.LastAttemptedRevision = releaseset.PinnedVersion(set, releases)
		}
		// A poll deploys nothing. Whether a source may steer the runner is asked of each HelmRelease that acts as it.
		question.Spec.KubeConfig = &fluxmeta.KubeConfigReference{}
		question.Name = consumer.Name
		var files []source.FileView
		view, files = p.Poller.LookWithFiles(ctx, question, source.Under(rules, p.Limits), p.notBefore(set, token))
		if !view.Pending && view.Err == nil {
			pins, view.Err = pinFiles(question, files)
		}
	}
	if view.Pending {
		return result(0, nil)
	}
	set.Status.Poll.RequestedAt = token
	return result(again, p.commit(ctx, stored, set, notePoll(set, view, pins)...))
}

func (p *poller) notBefore(set *v1alpha1.HelmReleaseSet, token string) time.Time {
	key := client.ObjectKeyFromObject(set)
	if last, _ := p.requests.Swap(key, token); last != token && token != set.Status.Poll.RequestedAt {
		p.pollAfter.Store(key, time.Now())
	}
	known, _ := p.pollAfter.Load(key)
	after, _ := known.(time.Time)
	return after
}

// releaseAsked passes a request to reconcile on from a HelmRelease, which is pinned, to its set.
// Webhooks know only HelmReleases.
func (c *Controller) releaseAsked(_ context.Context, e event.UpdateEvent, _ queue) {
	before, hr := e.ObjectOld.(*helmv2.HelmRelease), e.ObjectNew.(*helmv2.HelmRelease)
	owner := metav1.GetControllerOfNoCopy(hr)
	if owner == nil || owner.Kind != v1alpha1.HelmReleaseSetKind || requestOf(before) == requestOf(hr) {
		return
	}
	if own := c.ownRequests.CompareAndDelete(client.ObjectKeyFromObject(hr), requestOf(hr)); !own {
		set := client.ObjectKey{Namespace: hr.Namespace, Name: owner.Name}
		c.pollAfter.Store(set, time.Now())
		c.queues.poll.wake(set)
	}
}

func requestOf(hr *helmv2.HelmRelease) string {
	return hr.Annotations[fluxmeta.ReconcileRequestAnnotation]
}

// pinFiles fails unless each values file was polled, and is there or optional.
func pinFiles(question *helmv2.HelmRelease, files []source.FileView) (pins valuesfile.Pins, err error) {
	for i, ref := range valuesfile.ValidRefs(question) {
		if files[i].Err != nil {
			return nil, files[i].Err
		}
		if err := ref.CheckPresent(*files[i].File); err != nil {
			return nil, ref.Wrap(err)
		}
		pins = append(pins, files[i].File.ValuesFile)
	}
	return pins, nil
}

// notePoll leaves the last version and values files in place if a poll has failed.
func notePoll(set *v1alpha1.HelmReleaseSet, view source.View, pins valuesfile.Pins) (events []status.Event) {
	if view.Err != nil {
		f := failure.Of(view.Err, failure.SourceNotReady)
		before := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.PolledCondition)
		if before == nil || before.Reason != string(f.Reason) {
			events = append(events, status.Event{Warning: true, Reason: string(f.Reason), Message: f.Message})
		}
		releaseset.SetCondition(set, v1alpha1.PolledCondition, metav1.ConditionFalse, string(f.Reason), f.Message)
		return events
	}
	chart, before := view.Chart, set.Status.Poll
	now := v1alpha1.Poll{
		Chart: chart.Name, Version: chart.Version, Digest: decide.ShortDigest(chart.OCIDigest, chart.Variant),
		Pin: view.Pin, ValuesFiles: pins.String(), Query: releaseset.Query(set), RequestedAt: before.RequestedAt,
	}
	message := fmt.Sprintf("Found chart %s at %s", chart, chart.URL)
	if now.Chart != before.Chart || now.Version != before.Version || now.Digest != before.Digest {
		events = append(events, status.Event{Reason: v1alpha1.NewChartVersionReason, Message: message})
	}
	set.Status.Poll = now
	releaseset.SetCondition(set, v1alpha1.PolledCondition, metav1.ConditionTrue, v1alpha1.SucceededReason, message)
	return events
}
