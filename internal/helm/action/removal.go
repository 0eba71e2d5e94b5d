package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// removal is what an action takes out of the cluster. Previews and actions judge it alike.
type removal struct {
	from footprint
	// next is what the release is to have.
	next contents
	// uninstall says that the release ends.
	uninstall bool
	// orphan says that no HelmRelease vouches for the release's records, which may say anything.
	orphan bool
}

// verdict is what becomes of the objects of a removal.
type verdict struct {
	*protect.Judgement
	// unreadable are the objects that hold no data, and that stay because they can't be looked at.
	unreadable map[kube.Ref]error
}

// unknown is the error for the unreadable objects, or nil.
func (v verdict) unknown() error {
	byName := func(a, b kube.Ref) int { return cmp.Compare(a.String(), b.String()) }
	var errs []error
	for _, ref := range slices.SortedFunc(maps.Keys(v.unreadable), byName) {
		errs = append(errs, v.unreadable[ref])
	}
	return errors.Join(errs...)
}

// doomed returns the live objects that are to be deleted.
func (v verdict) doomed() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, d := range v.Decisions {
		if d.Live != nil && !d.Outcome.Stays() {
			objects = append(objects, d.Live)
		}
	}
	return objects
}

// Rules returns what the HelmRelease and the policy add to the protection of data, and take from it.
func (r Release) Rules() protect.Rules {
	rules := protect.RulesFor(r.Object, r.Policy, r.Target.Namespace)
	rules.Audience = r.Audience
	return rules
}

func (r Release) guard() protect.Guard {
	return protect.Guard{
		Cluster: r.Cluster,
		Rules:   r.Rules(),
		Owner: protect.Owner{
			HelmRelease: decide.OwnerLabels(r.Object).Owner,
			Release:     types.NamespacedName{Namespace: r.Target.StorageNamespace, Name: r.Target.Name},
		},
		Terminating: r.terminating,
	}
}

// judge decides what becomes of each object that a removal drops. It only reads.
func (r Release) judge(ctx context.Context, what removal) verdict {
	remaining := kube.IDsOf(what.next.objects)
	dropped := slices.DeleteFunc(slices.Clone(what.from.objects), func(object *unstructured.Unstructured) bool {
		id := kube.IDOf(object)
		return remaining[id] || r.unmanaged && id.GroupKind == kube.CRDKind
	})
	candidates, unknown := r.candidates(ctx, dropped, func(dropped, live *unstructured.Unstructured) string {
		return r.whyItStays(what, dropped, live)
	})
	after := slices.Concat(what.next.objects, what.next.hooks)
	candidates = append(candidates, r.droppedHooks(ctx, what.from, after)...)
	if !what.uninstall {
		after = append(after, r.records())
	}
	before := slices.Concat(what.from.objects, what.from.earlier, what.from.hooks)
	return verdict{r.guard().Judge(ctx, protect.Removal{Before: before, After: after, Candidates: candidates}), unknown}
}

// records stands for the release's records, which must outlast a Namespace that the chart drops.
func (r Release) records() *unstructured.Unstructured {
	name := "sh.helm.release.v1." + r.Target.Name + ".*"
	return kube.Ref{APIVersion: "v1", Kind: "Secret", Namespace: r.Target.StorageNamespace, Name: name}.Stub()
}

// droppedHooks returns what is left of hooks that the release will no longer have, and that may hold data.
func (r Release) droppedHooks(
	ctx context.Context,
	from footprint,
	after []*unstructured.Unstructured,
) []protect.Candidate {
	elsewhere, rules := kube.IDsOf(slices.Concat(after, from.objects)), r.guard().Rules
	hooks := slices.DeleteFunc(slices.Clone(from.hooks), func(hook *unstructured.Unstructured) bool {
		return elsewhere[kube.IDOf(hook)] || !rules.MayHoldData(kube.IDOf(hook).GroupKind)
	})
	// A hook that can't be read may never have run.
	candidates, _ := r.candidates(ctx, hooks, func(_, _ *unstructured.Unstructured) string { return "it is a hook" })
	candidates = slices.DeleteFunc(candidates, func(c protect.Candidate) bool { return c.Live == nil })
	for i := range candidates {
		candidates[i].Hook = true
	}
	return candidates
}

// whyItStays says why a dropped object is not deleted even if it holds no data, or returns "".
func (r Release) whyItStays(what removal, dropped, live *unstructured.Unstructured) string {
	// Where a revision has not gone through, it may never have got as far as writing the object.
	neverWritten := !what.from.deployed[kube.IDOf(dropped)] && ownership.Release(live).Name == ""
	switch {
	case ownership.Kept(live), ownership.Kept(dropped), what.uninstall && ownership.HasPolicy(dropped):
		return ownership.KeptReason
	case what.next.crd(dropped) != nil:
		return "the chart has it in its folder crds now"
	case what.next.hook(dropped) != nil && (isLasting(what.next.hook(dropped)) || ownership.IsHook(live)):
		return "it is a hook now"
	case what.from.adopted[inventoryID(dropped)], neverWritten:
		return "it was there before the release took it over"
	case what.orphan && !r.stillOwns(live):
		return "it is not marked as the release's"
	}
	return ""
}

// candidates reads the objects that an action would delete, and leaves out those that are gone.
// It also returns those that can't be looked at, and are left out for that.
func (r Release) candidates(
	ctx context.Context,
	objects []*unstructured.Unstructured,
	stays func(dropped, live *unstructured.Unstructured) string,
) ([]protect.Candidate, map[kube.Ref]error) {
	found := make([]*protect.Candidate, len(objects))
	errs := make([]error, len(objects))
	var group errgroup.Group
	group.SetLimit(parallelLookups)
	for i, object := range objects {
		group.Go(func() error {
			if found[i], errs[i] = r.candidate(ctx, kube.RefOf(object)); found[i] != nil && found[i].Live != nil {
				found[i].Stays = cmp.Or(found[i].Stays, stays(object, found[i].Live))
			}
			return nil
		})
	}
	_ = group.Wait()
	var candidates []protect.Candidate
	unreadable := map[kube.Ref]error{}
	for i, candidate := range found {
		if candidate != nil {
			candidates = append(candidates, *candidate)
		} else if errs[i] != nil {
			unreadable[kube.RefOf(objects[i])] = errs[i]
		}
	}
	return candidates, unreadable
}

func (r Release) candidate(ctx context.Context, ref kube.Ref) (*protect.Candidate, error) {
	live, err := r.Cluster.Live(ctx, ref)
	switch {
	case apierrors.IsForbidden(err) && r.guard().MayHoldData(ref.ID().GroupKind):
		return &protect.Candidate{Ref: ref, ReadErr: err, Stays: "it can't be read"}, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	case live == nil:
		return nil, nil
	}
	holder, err := r.otherHolder(ctx, live)
	if err != nil {
		return nil, fmt.Errorf("finding out whether %s belongs to another release: %w", ref, err)
	}
	candidate := &protect.Candidate{Ref: kube.RefOf(live), Live: live}
	if holder != "" {
		candidate.Stays, candidate.Foreign = holder+" has it now", true
	}
	return candidate, nil
}
