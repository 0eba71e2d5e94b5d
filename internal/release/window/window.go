// Package window finds out whether DeployWindows let a release be changed now, and if not, when they will.
// The controller asks before it starts a run, and the run asks again once it holds the lock.
package window

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// maxSteps bounds the search for an opening, as windows may overlap for ever. It covers a week of single minutes.
const maxSteps = 7*24*60 + 1

// Input is everything that the answer rests on.
type Input struct {
	// Windows may include some that don't select the release.
	Windows []v1alpha1.DeployWindow
	// Home is helmrun's namespace, whose windows reach every other.
	Home    string
	Release metav1.Object
	// NamespaceLabels are those of the release's namespace.
	NamespaceLabels map[string]string
	Now             time.Time
}

// Evaluate returns what keeps the release from being changed now, or nil if nothing does.
func Evaluate(in Input) *Closure {
	var rules []rule
	for i := range in.Windows {
		if r := newRule(&in.Windows[i], in.Home, in.Now); r.selects(in.Release, in.NamespaceLabels) {
			rules = append(rules, r)
		}
	}
	// Of windows that are as good as each other, the same one is named every time.
	slices.SortFunc(rules, func(a, b rule) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	if i := slices.IndexFunc(rules, func(r rule) bool { return r.fault != nil }); i >= 0 {
		return closureBy(&rules[i], in.Release)
	}

	closing, until := closedAt(rules, in.Now)
	if closing == nil {
		return nil
	}
	closure := closureBy(closing, in.Release)
	if until.Before(never) {
		closure.Recheck, closure.Opens = until, firstOpening(rules, until)
	}
	return closure
}

func closureBy(r *rule, release metav1.Object) *Closure {
	return &Closure{
		Release: client.ObjectKey{Namespace: release.GetNamespace(), Name: release.GetName()},
		Window:  client.ObjectKeyFromObject(r.DeployWindow),
		Type:    r.Spec.Type,
		Reason:  r.Spec.Reason,
		Fault:   r.fault,
	}
}

// closedAt returns the rule that holds a release back at t, or nil, and a later time before which that goes on.
// Of Deny windows it is the one that ends last, and of Allow windows the one that begins first.
func closedAt(rules []rule, t time.Time) (closing *rule, until time.Time) {
	var deny, allow *rule
	var denyEnds, allowBegins time.Time
	allowed := false
	for i := range rules {
		r := &rules[i]
		switch inForce, changes := r.period.at(t); {
		case r.Spec.Type == v1alpha1.DenyWindow:
			if inForce && changes.After(denyEnds) {
				deny, denyEnds = r, changes
			}
		case inForce:
			allowed = true
		case allow == nil || changes.Before(allowBegins):
			allow, allowBegins = r, changes
		}
	}
	if deny != nil || allowed {
		return deny, denyEnds
	}
	return allow, allowBegins
}

// firstOpening returns the first time from t on at which the release may be changed, or zero if none is in sight.
func firstOpening(rules []rule, t time.Time) time.Time {
	for step := 0; step < maxSteps && t.Before(never); step++ {
		closing, until := closedAt(rules, t)
		if closing == nil {
			return t
		}
		t = until
	}
	return time.Time{}
}
