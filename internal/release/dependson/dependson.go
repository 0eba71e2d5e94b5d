// Package dependson holds releases to what they depend on: the releases of spec.dependsOn, on the way in and in
// reverse on the way out, and the objects of the annotation helmrun.dev/depends-on.
package dependson

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/cel"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
)

// ReleaseError says that a release which another depends on is not ready.
type ReleaseError struct {
	Key client.ObjectKey
	// Why goes on from the release's name.
	Why string
	// UntilChanged says that nothing but a change of that HelmRelease, or of the dependent, can end the wait.
	UntilChanged bool
	// ForWindow says that the release only waits for a DeployWindow, its own or a dependency's.
	ForWindow bool
}

func (e *ReleaseError) Error() string { return fmt.Sprintf("dependency '%s' %s", e.Key, e.Why) }

func notReady(e ReleaseError) error { return failure.New(failure.DependencyNotReady, "%w", &e) }

// Check returns nil if the releases that hr depends on let it go ahead. A cycle or a bad expression is a stall;
// anything else passes with time. The objects that it depends on are left to CheckObjects.
func Check(ctx context.Context, releases client.Reader, hr *helmv2.HelmRelease, operator policy.Policy) error {
	rules, err := compile(ctx, releases, hr, operator)
	if err != nil {
		return err
	}
	for i, dependency := range Releases(hr) {
		if rules[i] == nil {
			continue
		}
		dep, err := dependency.find(ctx, releases)
		if err != nil {
			return err
		}
		if why := objection(evaluate(ctx, rules[i], hr, dep)); why != "" {
			return notReady(ReleaseError{Key: client.ObjectKeyFromObject(dep), Why: why, UntilChanged: true})
		}
	}
	return Each(ctx, releases, hr, func(*helmv2.HelmRelease) string { return "" })
}

// Validate is the part of Check that can find a stall. It does not ask whether any release is ready.
func Validate(ctx context.Context, releases client.Reader, hr *helmv2.HelmRelease, operator policy.Policy) error {
	_, err := compile(ctx, releases, hr, operator)
	return err
}

// compile refuses a cycle, and returns the readyExpr of each of hr's Releases, or nil for one that has none.
func compile(
	ctx context.Context, releases client.Reader, hr *helmv2.HelmRelease, operator policy.Policy,
) ([]*cel.Bool, error) {
	if err := operator.CheckExpressions(hr); err != nil {
		return nil, err
	}
	dependencies := Releases(hr)
	rules := make([]*cel.Bool, len(dependencies))
	for i, dependency := range dependencies {
		if dependency.ReadyExpr == "" {
			continue
		}
		var err error
		if rules[i], err = cel.Compile(dependency.ReadyExpr, "self", "dep"); err != nil {
			return nil, failure.Stall(failure.InvalidCEL, "%s.readyExpr: %w", dependency.Field, err)
		}
	}
	cycle, err := Path(ctx, releases, hr, client.ObjectKeyFromObject(hr))
	if err != nil {
		return nil, failure.New(failure.DependencyNotReady, "reading the dependencies: %w", err)
	}
	if cycle != nil {
		return nil, failure.Stall(failure.DependencyNotReady, "%s", DescribeCycle(hr, cycle))
	}
	return rules, nil
}

// DescribeCycle words a chain of dependencies that leads from hr back to hr.
func DescribeCycle(hr *helmv2.HelmRelease, cycle []string) string {
	source := "spec.dependsOn"
	if len(hr.Spec.DependsOn) == 0 {
		source = "annotation " + Annotation
	}
	return fmt.Sprintf("%s makes a cycle: %s. Remove one of these dependencies", source, strings.Join(cycle, " -> "))
}

// Each returns an error for the nearest release that hr needs to be Ready, and that is not or that check objects to.
// That includes the dependencies of dependencies, since a release that needs no work stays Ready whatever its own do.
// Nothing is asked of one that has a readyExpr, nor of what lies behind such a one or a suspended one.
func Each(
	ctx context.Context,
	releases client.Reader,
	hr *helmv2.HelmRelease,
	check func(dep *helmv2.HelmRelease) (objection string),
) error {
	seen := map[Target]bool{}
	for queue := []*helmv2.HelmRelease{hr}; len(queue) > 0; queue = queue[1:] {
		for _, dependency := range Releases(queue[0]) {
			if seen[dependency.Target] || dependency.ReadyExpr != "" || dependency.asObject {
				continue
			}
			seen[dependency.Target] = true
			dep, err := dependency.find(ctx, releases)
			if err != nil {
				return err
			}
			key := client.ObjectKeyFromObject(dep)
			if status.OnlyAwaitsWindow(dep) && !dep.Spec.Suspend {
				const why = "waits for a DeployWindow"
				return notReady(ReleaseError{Key: key, Why: why, UntilChanged: true, ForWindow: true})
			}
			if !isReady(dep) {
				return notReady(ReleaseError{Key: key, Why: "is not ready", UntilChanged: true})
			}
			if why := check(dep); why != "" {
				return notReady(ReleaseError{Key: key, Why: why})
			}
			if !dep.Spec.Suspend {
				queue = append(queue, dep)
			}
		}
	}
	return nil
}

func isReady(hr *helmv2.HelmRelease) bool {
	return hr.Status.ObservedGeneration == hr.Generation &&
		meta.IsStatusConditionTrue(hr.Status.Conditions, fluxmeta.ReadyCondition)
}

// find is read for a HelmRelease that must exist.
func (t Target) find(ctx context.Context, releases client.Reader) (*helmv2.HelmRelease, error) {
	switch dep, err := t.read(ctx, releases); {
	case err != nil:
		return nil, notReady(ReleaseError{Key: t.Key, Why: "can't be read: " + err.Error()})
	case dep == nil:
		return nil, notReady(ReleaseError{Key: t.Key, Why: t.absence(), UntilChanged: true})
	default:
		return dep, nil
	}
}

// objection words the outcome of a readyExpr. It is "" if the expression holds.
func objection(ready bool, err error) string {
	switch {
	case err != nil:
		return "is not ready: its readyExpr gives an error: " + err.Error()
	case !ready:
		return "is not ready according to its readyExpr"
	}
	return ""
}

func evaluate(ctx context.Context, rule *cel.Bool, self, dep runtime.Object) (bool, error) {
	variables := map[string]any{}
	for name, object := range map[string]runtime.Object{"self": self, "dep": dep} {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return false, fmt.Errorf("converting %s: %w", name, err)
		}
		variables[name] = content
	}
	return rule.Eval(ctx, variables)
}

// Path returns a chain of dependencies that leads from hr to the release goal, both included, or nil.
func Path(
	ctx context.Context,
	releases client.Reader,
	hr *helmv2.HelmRelease,
	goal client.ObjectKey,
) ([]string, error) {
	seen := map[Target]bool{}
	// Most walks find nothing, so the names are collected on the way back.
	var walk func(from *helmv2.HelmRelease) ([]string, error)
	walk = func(from *helmv2.HelmRelease) ([]string, error) {
		for _, dependency := range Releases(from) {
			if seen[dependency.Target] {
				continue
			}
			seen[dependency.Target] = true
			next, err := dependency.read(ctx, releases)
			switch {
			case err != nil:
				return nil, err
			case next == nil:
				continue
			case client.ObjectKeyFromObject(next) == goal:
				return []string{client.ObjectKeyFromObject(from).String(), goal.String()}, nil
			}
			if rest, err := walk(next); err != nil {
				return nil, err
			} else if rest != nil {
				return slices.Insert(rest, 0, client.ObjectKeyFromObject(from).String()), nil
			}
		}
		return nil, nil
	}
	return walk(hr)
}

// Leaving returns those of hr's dependents that must be gone before hr goes: the ones that are being deleted too,
// unless hr depends on them in turn.
func Leaving(
	ctx context.Context,
	releases client.Reader,
	hr *helmv2.HelmRelease,
	dependents []helmv2.HelmRelease,
) ([]string, error) {
	var leaving []string
	for i := range dependents {
		if dependents[i].DeletionTimestamp.IsZero() || !slices.Contains(dependents[i].Finalizers, names.Finalizer) {
			continue
		}
		key := client.ObjectKeyFromObject(&dependents[i])
		cycle, err := Path(ctx, releases, hr, key)
		if err != nil {
			return nil, err
		}
		if cycle == nil {
			leaving = append(leaving, key.String())
		}
	}
	slices.Sort(leaving)
	return leaving, nil
}
