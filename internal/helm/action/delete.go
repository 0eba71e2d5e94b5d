package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v3/pkg/releaseutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/protect"
)

// carryOut acts on a judgement. It is the only code that deletes a release's objects: Helm's own client is never
// given one to delete. The error names what was to be deleted and was not.
func (c *kubeClient) carryOut(judgement *protect.Judgement, propagation metav1.DeletionPropagation) error {
	ctx := c.uninterrupted()
	judgement.DetachClaims(ctx)
	var doomed []*protect.Decision
	// What stays is labelled first: a claim's label protects its Secrets, should the run die and another go on.
	for _, d := range judgement.Decisions {
		switch d.Outcome {
		case protect.Keep:
			c.keep(ctx, d)
		case protect.Leave:
			c.release.Log.Infof("kept", "%s, as %s", d.Ref, d.Reason)
		case protect.DeleteWithData:
			c.release.Log.Infof("deleting", "%s with its data, as that is allowed", d.Ref)
			doomed = append(doomed, d)
		default:
			doomed = append(doomed, d)
		}
	}
	return c.deleteInOrder(ctx, doomed, propagation)
}

// uninterrupted is for a step of an action that must go on to its end, as Helm's own steps do.
func (c *kubeClient) uninterrupted() context.Context { return context.WithoutCancel(c.ctx) }

func (c *kubeClient) keep(ctx context.Context, d *protect.Decision) {
	c.release.Log.Infof("kept", "%s, as %s", d.Ref, d.Reason)
	c.forgetKept(d.Ref)
	c.kept = append(c.kept, protect.Kept{Ref: d.Ref, Reason: d.Reason})
	if err := c.release.guard().Label(ctx, d); err != nil {
		c.release.Log.Warnf("helmrun status and cleanup will not list it: %v", err)
	}
}

func (c *kubeClient) forgetKept(object kube.Ref) {
	c.kept = slices.DeleteFunc(c.kept, func(kept protect.Kept) bool { return kept.ID() == object.ID() })
}

// takeBack removes the marks of a kept object from objects that the release has again.
func (c *kubeClient) takeBack(applied []*unstructured.Unstructured) {
	taken, err := c.release.guard().TakeBack(c.uninterrupted(), applied)
	if err != nil {
		c.release.Log.Warnf("%v", err)
	}
	for _, object := range taken {
		c.forgetKept(object)
		c.release.Log.Infof("reused", "%s, which was kept", object)
	}
}

// deleteInOrder deletes kind by kind, in the order of Helm's uninstall.
func (c *kubeClient) deleteInOrder(
	ctx context.Context, doomed []*protect.Decision, propagation metav1.DeletionPropagation,
) error {
	rank := func(d *protect.Decision) int {
		if i := slices.Index(releaseutil.UninstallOrder, d.Kind); i >= 0 {
			return i
		}
		return len(releaseutil.UninstallOrder)
	}
	slices.SortStableFunc(doomed, func(a, b *protect.Decision) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Kind, b.Kind))
	})
	var (
		group errgroup.Group
		mu    sync.Mutex
		errs  []error
	)
	group.SetLimit(parallelLookups)
	for i, d := range doomed {
		if i > 0 && doomed[i-1].Kind != d.Kind {
			_ = group.Wait()
		}
		group.Go(func() error {
			// The UID ties the deletion to the object that was judged.
			judged := client.Preconditions{UID: new(d.Live.GetUID())}
			err := c.release.Cluster.Client.Delete(ctx, d.Stub(), judged, client.PropagationPolicy(propagation))
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				c.deleted = append(c.deleted, health.Deletion{Ref: d.Ref, UID: d.Live.GetUID()})
			} else if !kube.Missing(err) {
				errs = append(errs, fmt.Errorf("deleting %s: %s", d.Ref, c.applier().Quote(err.Error(), d.Live)))
			}
			return nil
		})
	}
	_ = group.Wait()
	return errors.Join(errs...)
}

// removeDropped ends an update. An object that can't be removed fails the revision, so the next one tries again.
func (c *kubeClient) removeDropped() error {
	v := c.release.judge(c.uninterrupted(), removal{from: c.footprint, next: c.next})
	err := errors.Join(v.unknown(), c.carryOut(v.Judgement, metav1.DeletePropagationBackground))
	for _, d := range v.Decisions {
		if d.Live != nil && d.Outcome.Stays() && ownership.Release(d.Live) == c.release.Target.Key() {
			c.handOver(d.Live)
		}
	}
	c.nameDroppedHooks()
	if err != nil {
		return fmt.Errorf("the chart no longer has an object that can't be removed: %w. Have its deletion allowed, "+
			"or annotate it with helm.sh/resource-policy: keep", err)
	}
	return nil
}

// handOver turns an object that has left the manifest into the hook, or the file of crds, that takes its place.
func (c *kubeClient) handOver(live *unstructured.Unstructured) {
	var err error
	if hook := c.next.hook(live); hook != nil {
		_, err = c.write(c.release.hookToApply(hook, c.footprint), apply.Applier.Apply)
	} else if c.next.crd(live) != nil {
		unmarked := kube.RefOf(live).Stub()
		previous := []*unstructured.Unstructured{ownership.Owned(unmarked, c.release.Target.Key())}
		_, err = c.write(apply.Object{Want: unmarked, Previous: previous}, apply.Applier.Apply)
	}
	if err != nil {
		c.release.Log.Warnf("it stays as it was: %v", err)
	}
}

// nameDroppedHooks says what is left of hooks that the chart no longer has. They stay, as in Helm, since a chart may
// render one for its install alone, and go on using what that has made.
func (c *kubeClient) nameDroppedHooks() {
	for _, hook := range c.footprint.hooks {
		if c.next.hook(hook) != nil || find(c.next.objects, hook) != nil || isPassing(hook) {
			continue
		}
		if live, _ := c.release.Cluster.Live(c.uninterrupted(), kube.RefOf(hook)); live != nil {
			c.release.Log.Infof("left", "%s, a hook that the chart no longer has", kube.RefOf(live))
		}
	}
}

// stillGoing names the deleted objects that their finalizers still hold, or returns "".
func (c *kubeClient) stillGoing() string {
	var refs []kube.Ref
	for _, deletion := range c.deleted {
		refs = append(refs, deletion.Ref)
	}
	states, _ := c.checker.Check(c.ctx, refs, health.Options{})
	var going []string
	for _, state := range states {
		if state.Terminating() {
			going = append(going, state.String()+" "+state.Message)
		}
	}
	slices.Sort(going)
	return strings.Join(going, "; ")
}

// removeAll is the deletion of an uninstall. It fails unless the objects go in time, so that the records stay.
func (c *kubeClient) removeAll(propagation metav1.DeletionPropagation) error {
	c.removedAll = true
	c.outages.forget()
	v := c.release.judge(c.uninterrupted(), removal{from: c.footprint, uninstall: true, orphan: c.how.orphan})
	if err := v.unknown(); err != nil {
		return err
	}
	err := c.carryOut(v.Judgement, propagation)
	if err == nil && c.inOutage() {
		// What could not be read or labelled for a moment would stay for good.
		return errCutOff
	}
	if err != nil || !c.how.waits {
		return err
	}
	if err = c.awaitGone(c.deleted); err != nil && c.release.terminating != "" && c.ctx.Err() == nil {
		// The records go with the namespace.
		c.release.Log.Warnf("not waiting any longer, as namespace %s is being deleted: %v", c.release.terminating, err)
		return nil
	}
	return err
}

// removeCreated takes back what a failed revision has created, for cleanupOnFail.
func (c *kubeClient) removeCreated(created []*unstructured.Unstructured) error {
	isCreated := kube.IDsOf(created)
	rest := slices.DeleteFunc(slices.Clone(c.footprint.objects), func(object *unstructured.Unstructured) bool {
		return isCreated[kube.IDOf(object)]
	})
	v := c.release.judge(c.uninterrupted(), removal{from: footprint{objects: created}, next: contents{objects: rest}})
	return errors.Join(v.unknown(), c.carryOut(v.Judgement, metav1.DeletePropagationBackground))
}
