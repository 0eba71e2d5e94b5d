package action

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	storagenames "k8s.io/apiserver/pkg/storage/names"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// hookItem is one object of a hook's manifest.
type hookItem struct {
	manifest string
	index    int
}

// createHook writes a hook's objects.
func (c *kubeClient) createHook(h *handle) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	for i, object := range h.objects {
		if object.GetName() == "" && object.GetGenerateName() != "" {
			// The name must be known beforehand, to watch the object from its start.
			generated := storagenames.SimpleNameGenerator.GenerateName(object.GetGenerateName())
			c.generatedNames[hookItem{h.hook.Manifest, i}] = generated
		}
	}
	objects := c.lastRunOf(h)
	for _, object := range objects {
		c.hooksRun[kube.IDOf(object)] = ""
	}
	ways, err := c.clearWayForHook(objects)
	if err == nil {
		err = c.watchJobs(objects, true)
	}
	if err != nil {
		return err
	}
	for _, object := range objects {
		if send := ways[kube.IDOf(object)]; send != nil {
			result, err := c.write(c.release.hookToApply(object, c.footprint), send)
			if err != nil {
				return c.withFixes(err)
			}
			c.noteWritten(result)
			c.hooksRun[kube.IDOf(object)] = result.After.GetUID()
		}
	}
	return nil
}

// lastRunOf returns a hook's objects, with the names that this action has generated for them.
func (c *kubeClient) lastRunOf(h *handle) []*unstructured.Unstructured {
	for i, object := range h.objects {
		if name, generated := c.generatedNames[hookItem{h.hook.Manifest, i}]; generated {
			object.SetName(name)
		}
	}
	return h.objects
}

// judgeHook decides which of the objects that stand where a hook's go may be deleted.
// A resource policy does not count: Helm ignores it on a hook, which would otherwise never run again.
func (c *kubeClient) judgeHook(objects []*unstructured.Unstructured) (*protect.Judgement, error) {
	ctx := c.uninterrupted()
	var candidates []protect.Candidate
	for _, object := range objects {
		ref := kube.RefOf(object)
		live, err := c.release.Cluster.Live(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		} else if live == nil {
			continue
		}
		// Releases often share a hook's name, and each deletes what the other has left.
		if !ownership.IsHook(live) {
			if err := c.release.checkOwner(ctx, live); err != nil {
				return nil, err
			}
		}
		candidates = append(candidates, protect.Candidate{Ref: kube.RefOf(live), Live: live})
	}
	removal := protect.Removal{Candidates: candidates}
	if !c.removedAll {
		// A Namespace that is a hook may hold the release itself.
		removal.After = append(slices.Clone(c.footprint.objects), c.release.records())
	}
	return c.release.guard().Judge(ctx, removal), nil
}

// removeHook carries out a hook's delete policy.
func (c *kubeClient) removeHook(objects []*unstructured.Unstructured) error {
	judgement, err := c.judgeHook(objects)
	if err != nil {
		return err
	}
	judgement.Decisions = slices.DeleteFunc(judgement.Decisions, func(d *protect.Decision) bool {
		// Helm deletes no CRD that is a hook, unless it is in a List.
		// A hook that is about to run takes up again what stays, so that needs no label.
		_, hasRun := c.hooksRun[d.ID()]
		return d.ID().GroupKind == kube.CRDKind || d.Outcome.Stays() && !hasRun
	})
	return c.deleteAndAwait(judgement)
}

// deleteAndAwait carries out a judgement on hooks, and returns once their names are free.
func (c *kubeClient) deleteAndAwait(judgement *protect.Judgement) error {
	before := len(c.deleted)
	err := c.carryOut(judgement, metav1.DeletePropagationBackground)
	going := slices.Clone(c.deleted[before:])
	if c.deleted = c.deleted[:before]; err != nil {
		return err
	}
	return c.awaitGone(going)
}

// clearWayForHook says how each of a hook's objects is to be written, where Helm would fail on one that exists.
// A protected object is reused as it is, and gets no entry.
func (c *kubeClient) clearWayForHook(objects []*unstructured.Unstructured) (map[kube.ID]writeFunc, error) {
	judgement, err := c.judgeHook(objects)
	if err != nil {
		return nil, err
	}
	ways := map[kube.ID]writeFunc{}
	for _, object := range objects {
		ways[kube.IDOf(object)] = apply.Applier.Create
	}
	var reused []*unstructured.Unstructured
	var litter []*protect.Decision
	for _, d := range judgement.Decisions {
		switch ours := c.release.isOwnHook(d.Live, c.footprint) ||
			ownership.Release(d.Live) == c.release.Target.Key(); {
		case ways[d.ID()] == nil:
		case ours && d.ID().GroupKind == kube.CRDKind:
			ways[d.ID()] = apply.Applier.Apply
		case d.Outcome == protect.Keep && (runsOnce(d.Ref, true) || d.Unknown):
			return nil, fmt.Errorf("%s can't be run again, since its last run is kept, as %s. To delete that, %s",
				d.Ref, d.Reason, c.release.guard().HowToAllow(d.Ref))
		case d.Outcome == protect.Keep:
			c.release.Log.Warnf(
				"the hook %s is reused as it is, whatever the chart now says, as %s. To make it anew, %s",
				d.Ref, d.Reason, c.release.guard().HowToAllow(d.Ref))
			reused = append(reused, d.Live)
			delete(ways, d.ID())
		case ours && (runsOnce(d.Ref, true) || isPassing(d.Live)), c.isLitter(d.Live):
			litter = append(litter, d)
		case ours:
			ways[d.ID()] = apply.Applier.Apply
		}
	}
	c.takeBack(reused)
	judgement.Decisions = litter
	return ways, c.deleteAndAwait(judgement)
}

// isOwnHook says whether a live object is what one of the release's hooks has left.
// The Helm CLI puts no mark on a hook, so one that it has made must be in a record.
func (r Release) isOwnHook(live *unstructured.Unstructured, from footprint) bool {
	listed := ownership.Origin(live).Name == "" && from.allHooks[kube.IDOf(live)]
	return ownership.IsHook(live) && (listed || ownership.From(live, r.Object))
}

// isLitter says whether a hook that bears no mark was never meant to stay: its policy deletes it, or it is a test.
func (c *kubeClient) isLitter(live *unstructured.Unstructured) bool {
	isTest := c.how.labels.Action == decide.Test && runsOnce(kube.RefOf(live), true)
	unmarked := ownership.IsHook(live) && ownership.Origin(live).Name == ""
	return unmarked && kube.IDOf(live).GroupKind != kube.CRDKind && (isPassing(live) || isTest)
}

// isPassing says whether a hook's object is to be deleted once the hook has succeeded.
func isPassing(hook *unstructured.Unstructured) bool {
	return strings.Contains(hook.GetAnnotations()[helmrelease.HookDeleteAnnotation], helmrelease.HookSucceeded.String())
}

// isLasting says whether a hook's object is one that a fresh install would leave for the release to use.
func isLasting(hook *unstructured.Unstructured) bool {
	events := hook.GetAnnotations()[helmrelease.HookAnnotation]
	deploys := strings.Contains(events, "-install") || strings.Contains(events, "-upgrade")
	return deploys && !isPassing(hook) && !runsOnce(kube.RefOf(hook), true)
}

// preDeleteHooksDone says whether an uninstall that was begun earlier got past those hooks. They must not run again,
// as what they need may be gone by now.
func preDeleteHooksDone(record *helmrelease.Release) bool {
	pending := func(hook *helmrelease.Hook) bool {
		done := hook.LastRun.Phase == helmrelease.HookPhaseSucceeded &&
			!hook.LastRun.StartedAt.Before(record.Info.Deleted)
		return slices.Contains(hook.Events, helmrelease.HookPreDelete) && !done
	}
	return record.Info.Status == helmrelease.StatusUninstalling && !slices.ContainsFunc(record.Hooks, pending)
}
