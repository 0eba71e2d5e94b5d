// Package preflight finds out, before the first write, whether the API server would refuse any part of a change.
//
// Each write and each deletion is sent as a dry run. A dry run sees the cluster as it is, and not as the earlier
// writes would leave it, so a refusal that one of those may cure makes an object unchecked, and is no problem.
package preflight

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/protect"
)

// parallel bounds the requests in flight.
const parallel = 16

var errHookIsDeleted = errors.New("the hook's delete policy asks for its deletion, which is forbidden")

// Stage is when an object is written.
type Stage int

// The stages, in order.
const (
	// Setup is for the namespace of createNamespace, Helm's record, and the chart's folder crds.
	Setup Stage = iota
	PreHook
	Manifest
	PostHook
)

// Write is one object that a change would write.
type Write struct {
	apply.Object
	Stage Stage
	// Anew says that a live object of that name is deleted first.
	Anew bool
	// Record says that the object stands for Helm's record. It is not counted as a write.
	Record bool
	// Passing says that the object is deleted again once its hook has run.
	Passing bool
	// OnlyIfMissing says that a live object of that name is left as it is.
	OnlyIfMissing bool
}

// Change is all that an install or upgrade would do.
type Change struct {
	// Applier acts as the release's identity. Check makes it a dry run.
	Applier apply.Applier
	// Writes are in order.
	Writes []Write
	// Uninstalled are the live objects that are deleted before the writes, and Deletes those that are deleted after.
	Uninstalled, Deletes []*unstructured.Unstructured
	// Unreadable are the objects that are to be deleted and can't be looked at, with the error of each.
	Unreadable map[kube.Ref]error
	// Rules word the advice on annotations.
	Rules protect.Rules
	// MayRecreate says whether the user has asked for a live object to be recreated, and what stands in the way.
	MayRecreate func(ctx context.Context, live *unstructured.Unstructured) (asked bool, obstacle error)
	// ReadOnly says that the identity is a preview's. A permission that it lacks is then no problem.
	ReadOnly bool
}

// outcome is the answer to the dry run of a write.
type outcome struct {
	Write
	apply.Result
	// refusal is nil if the write would be accepted.
	refusal *apply.Refusal
	// idle says that the write would change nothing.
	idle bool
}

// check is one pre-flight.
type check struct {
	Change
	outcomes []outcome

	mu     sync.Mutex
	report Report
}

// Check sends the change as dry runs. Its error is only for a context that has ended.
func (c Change) Check(ctx context.Context) (Report, error) {
	k := &check{Change: c, outcomes: make([]outcome, len(c.Writes))}
	k.Applier.DryRun = true
	k.Applier.Warn = func(text string) { k.add(func(r *Report) { r.Warnings = append(r.Warnings, text) }) }
	listed := k.listLive(ctx)
	each(len(c.Writes), func(i int) {
		w := c.Writes[i]
		w.Live = listed[kube.RefOf(w.Want)]
		k.outcomes[i] = k.rehearse(ctx, w)
	})
	pods := make([]*workload, len(k.outcomes))
	each(len(k.outcomes), func(i int) {
		switch o := k.outcomes[i]; {
		case o.refusal != nil:
			k.judgeRefusal(ctx, i)
		case o.Anew && o.Before != nil && o.Stage != Manifest && !c.Rules.MayHoldData(kube.IDOf(o.Want).GroupKind):
			k.checkDeletion(ctx, o.Before)
		case o.Passing && !c.ReadOnly && !k.may(ctx, "delete", kube.RefOf(o.Want)):
			k.addProblems(lacksPermission(kube.RefOf(o.Want), "delete", errHookIsDeleted))
		}
		pods[i] = k.checkPods(ctx, i)
	})
	deletes := slices.Concat(c.Uninstalled, c.Deletes)
	each(len(deletes), func(i int) { k.checkDeletion(ctx, deletes[i]) })
	k.reportUnreadable()
	k.checkQuotas(ctx, pods)
	for _, o := range k.outcomes {
		if !o.idle && !o.Record {
			k.report.Writes++
		}
	}
	k.report.Deletions = len(deletes) + len(c.Unreadable)
	k.report.HookMayHelp = k.hookThatMayHelp()
	k.report.sort()
	return k.report, context.Cause(ctx)
}

func each(count int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(parallel)
	for i := range count {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait()
}

func (k *check) add(edit func(*Report)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	edit(&k.report)
}

func (k *check) addProblems(problems ...Problem) {
	k.add(func(r *Report) { r.Problems = append(r.Problems, problems...) })
}

func (k *check) addUnchecked(object kube.Ref, why string) {
	k.add(func(r *Report) { r.Unchecked = append(r.Unchecked, Unchecked{Object: object, Why: why}) })
}

func (k *check) rehearse(ctx context.Context, w Write) outcome {
	o := outcome{Write: w}
	var live *unstructured.Unstructured
	if w.Anew || w.OnlyIfMissing {
		// If this fails, so does the dry run.
		live, _ = k.Applier.Cluster.Live(ctx, kube.RefOf(w.Want))
	}
	if going := append(slices.Clone(k.Uninstalled), live); w.Anew || len(k.Uninstalled) > 0 {
		w.Want = apply.WithoutAddressesOf(w.Want, going...)
	}
	var err error
	switch {
	case w.OnlyIfMissing && live != nil:
		o.Result, o.idle = apply.Result{Before: live, After: live}, true
	case w.Record:
		// Helm prunes the history first, which may make room.
		if o.Result, err = k.Applier.Create(ctx, w.Object); apply.ExceedsQuota(err) {
			err = nil
		}
	case w.Anew || w.OnlyIfMissing:
		o.Result, err = k.Applier.Create(ctx, w.Object)
		if o.Before = live; live != nil && apply.ExceedsQuota(err) {
			// It takes the live one's share.
			err = nil
		}
	default:
		o.Result, err = k.Applier.Apply(ctx, w.Object)
		o.idle = err == nil && !o.Changed()
	}
	o.refusal, _ = errors.AsType[*apply.Refusal](err)
	return o
}

// judgeRefusal reports the refusal of a write, unless the change itself would clear it away.
func (k *check) judgeRefusal(ctx context.Context, i int) {
	o := k.outcomes[i]
	ref := o.refusal.Object
	if why := k.excuse(ctx, i); why != "" {
		k.addUnchecked(ref, why)
		// Unknown fields are found before anything else is looked at.
		if !k.schemaChanges(i) {
			k.addProblems(problemsOf(o.refusal, k.Rules, apply.UnknownField)...)
		}
		return
	}
	problems := problemsOf(o.refusal, k.Rules)
	if verb := k.missingPermission(ctx, o); verb != "" {
		problems = append(problemsOf(o.refusal, k.Rules, apply.UnknownField), lacksPermission(ref, verb, o.refusal))
	} else if o.refusal.Recreatable {
		switch asked, obstacle := k.MayRecreate(ctx, o.Before); {
		case obstacle != nil:
			for n := range problems {
				problems[n].Fix = recreateFix(ref, k.Rules, asked, obstacle)
			}
		case asked:
			k.add(func(r *Report) { r.Recreated = append(r.Recreated, ref) })
			k.checkDeletion(ctx, o.Before)
			return
		}
	}
	k.addProblems(problems...)
}

func (k *check) checkDeletion(ctx context.Context, live *unstructured.Unstructured) {
	ref := kube.RefOf(live)
	err := k.Applier.Cluster.Client.Delete(ctx, ref.Stub(), client.DryRunAll)
	unauthorized := apierrors.IsForbidden(err) && !k.may(ctx, "delete", ref)
	switch {
	case err == nil || kube.Missing(err):
	case apply.RefusesDryRun(err):
		k.addUnchecked(ref, takesNoDryRun)
	case unauthorized && k.ReadOnly:
		k.addUnchecked(ref, "this preview may not delete it")
	case unauthorized:
		k.addProblems(lacksPermission(ref, "delete", err))
	case slices.ContainsFunc(k.outcomes, changesAdmission):
		k.addUnchecked(ref, "the release changes an admission rule before it is deleted")
	case apply.IsOutage(err):
		k.addProblems(Problem{Object: ref, Cause: k.Applier.Quote(err.Error(), live), Fix: seeToTheServer})
	default:
		k.addProblems(Problem{
			Object: ref,
			Cause:  "it can't be deleted: " + k.Applier.Quote(err.Error(), live),
			Fix:    "Have its deletion allowed, or annotate it with helm.sh/resource-policy: keep",
		})
	}
}

func (k *check) reportUnreadable() {
	for ref, err := range k.Unreadable {
		switch {
		case k.ReadOnly:
			k.addUnchecked(ref, "this preview can't read it")
		case apierrors.IsForbidden(err):
			k.addProblems(lacksPermission(ref, "get and delete", err))
		default:
			k.addProblems(Problem{Object: ref, Cause: err.Error(), Fix: seeToTheServer})
		}
	}
}

// hookThatMayHelp returns a hook that runs before the objects that have problems are written, a Job if there is one.
func (k *check) hookThatMayHelp() *kube.Ref {
	later := func(o outcome) bool {
		isThis := func(p Problem) bool { return p.Object == kube.RefOf(o.Want) }
		return o.Stage > PreHook && slices.ContainsFunc(k.report.Problems, isThis)
	}
	if !slices.ContainsFunc(k.outcomes, later) {
		return nil
	}
	var hook *kube.Ref
	for _, o := range k.outcomes {
		if o.Stage == PreHook && (hook == nil || podTemplateOf(o.Want) != nil) {
			hook = new(kube.RefOf(o.Want))
		}
	}
	return hook
}
