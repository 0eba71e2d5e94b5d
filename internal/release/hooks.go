package release

import (
	"fmt"
	"slices"
	"strings"

	helmkube "helm.sh/helm/v3/pkg/kube"
	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmrun/helmrun/internal/marks"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/protect"
)

func isHook(resources helmkube.ResourceList) bool {
	return len(resources) > 0 && marks.IsHook(objectOf(resources[0]))
}

// judgeHook decides which of the objects that stand where a hook's go may be deleted.
// A resource policy does not count: Helm ignores it on a hook, which would otherwise never run again.
func (c *kubeClient) judgeHook(resources helmkube.ResourceList) (*protect.Judgement, error) {
	ctx := c.uninterrupted()
	var candidates []protect.Candidate
	for _, info := range resources {
		ref := refOf(info)
		live, err := c.release.live(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		} else if live == nil {
			continue
		}
		// Releases often share a hook's name, and each deletes what the other has left.
		if !marks.IsHook(live) {
			if err := c.release.checkOwner(ctx, live); err != nil {
				return nil, err
			}
		}
		candidates = append(candidates, protect.Candidate{Ref: ref, Live: live})
	}
	removal := protect.Removal{Candidates: candidates}
	if !c.removedAll {
		// A Namespace that is a hook may hold the release itself.
		removal.After = append(slices.Clone(c.footprint.objects), c.release.records())
	}
	return c.release.guard().Judge(ctx, removal), nil
}

// removeHook carries out a hook's delete policy.
func (c *kubeClient) removeHook(resources helmkube.ResourceList) error {
	judgement, err := c.judgeHook(resources)
	if err != nil {
		return err
	}
	// Only a hook that has run is let go. One that is about to run is taken up again, so it needs no label.
	judgement.Decisions = slices.DeleteFunc(judgement.Decisions, func(d *protect.Decision) bool {
		c.staying[d.ID()] = d.Outcome.Stays()
		return d.Outcome.Stays() && !c.hooksRun[d.ID()]
	})
	return c.carryOut(judgement, metav1.DeletePropagationBackground)
}

// clearWayForHook returns the hook's objects that are to be created. One that is protected is reused as it is.
func (c *kubeClient) clearWayForHook(resources helmkube.ResourceList) (helmkube.ResourceList, error) {
	judgement, err := c.judgeHook(resources)
	if err != nil {
		return nil, err
	}
	var reused []*unstructured.Unstructured
	var litter []*protect.Decision
	for _, d := range judgement.Decisions {
		isThis := func(info *resource.Info) bool { return refOf(info).ID() == d.ID() }
		at := slices.IndexFunc(resources, isThis)
		switch once := runsOnce(resources[at], true); {
		case d.Outcome == protect.Keep && (once || d.Unknown):
			return nil, fmt.Errorf("%s can't be run again, since its last run is kept, as %s. To delete that, %s",
				d.Ref, d.Reason, c.release.guard().HowToAllow(d.Ref))
		case d.Outcome == protect.Keep:
			c.release.Log.Warnf("the hook %s is reused as it is, whatever the chart now says, as %s. To make it anew, %s",
				d.Ref, d.Reason, c.release.guard().HowToAllow(d.Ref))
			reused = append(reused, d.Live)
			resources = slices.Delete(slices.Clone(resources), at, at+1)
		case c.isLitter(d.Live, once):
			litter = append(litter, d)
		}
	}
	c.takeBack(reused)
	judgement.Decisions = litter
	if err := c.carryOut(judgement, metav1.DeletePropagationBackground); err != nil {
		return nil, err
	}
	removed := resources.Filter(func(info *resource.Info) bool {
		return slices.ContainsFunc(litter, func(d *protect.Decision) bool { return d.ID() == refOf(info).ID() })
	})
	return resources, c.WaitForDelete(removed, c.release.Object.GetTimeout().Duration)
}

// isLitter says whether an object is left of a hook's earlier run, where Helm would only fail on it. A run that was
// killed may have left any Job or Pod, and anything that its policy would have deleted afterwards.
func (c *kubeClient) isLitter(live *unstructured.Unstructured, runsOnce bool) bool {
	last := c.how.after.Last()
	resumed := last.Stamp.Spoilt == plan.SpoiltByInterruption || last.State == plan.Uninstalling ||
		c.how.stamp.Action == plan.Test
	owner := marks.Origin(live).Name
	ours := marks.IsHook(live) && (owner == "" || owner == names.LabelValue(c.release.Object.Name))
	passing := strings.Contains(live.GetAnnotations()[helmrelease.HookDeleteAnnotation], helmrelease.HookSucceeded.String())
	return ours && live.GetKind() != "CustomResourceDefinition" && (passing || resumed && runsOnce)
}
