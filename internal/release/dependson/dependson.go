// Package dependson holds releases to their dependsOn: on the way in, and in reverse on the way out.
package dependson

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/cel"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Dependencies returns the HelmReleases that hr depends on, in the order of spec.dependsOn.
func Dependencies(hr *helmv2.HelmRelease) []client.ObjectKey {
	keys := make([]client.ObjectKey, len(hr.Spec.DependsOn))
	for i, ref := range hr.Spec.DependsOn {
		keys[i] = client.ObjectKey{Namespace: cmp.Or(ref.Namespace, hr.Namespace), Name: ref.Name}
	}
	return keys
}

// Check returns nil if hr may go ahead. A cycle or a bad expression is a stall; anything else passes with time.
func Check(ctx context.Context, releases client.Reader, hr *helmv2.HelmRelease, operator policy.Policy) error {
	if err := operator.CheckExpressions(hr); err != nil {
		return err
	}
	rules := make([]*cel.Bool, len(hr.Spec.DependsOn))
	for i, ref := range hr.Spec.DependsOn {
		if ref.ReadyExpr == "" {
			continue
		}
		var err error
		if rules[i], err = cel.Compile(ref.ReadyExpr, "self", "dep"); err != nil {
			return failure.Stall(failure.InvalidCEL, "spec.dependsOn[%d].readyExpr: %w", i, err)
		}
	}
	cycle, err := Path(ctx, releases, hr, client.ObjectKeyFromObject(hr))
	if err != nil {
		return failure.New(failure.DependencyNotReady, "reading the dependencies: %w", err)
	}
	if cycle != nil {
		return failure.Stall(failure.DependencyNotReady,
			"spec.dependsOn makes a cycle: %s. Remove one of these dependencies",
			strings.Join(cycle, " -> "))
	}
	for i, key := range Dependencies(hr) {
		if rules[i] == nil {
			continue
		}
		dep, why := read(ctx, releases, key)
		if why == "" {
			why = unmet(ctx, rules[i], hr, dep)
		}
		if why != "" {
			return notReady(key, why)
		}
	}
	return Each(ctx, releases, hr, func(*helmv2.HelmRelease) string { return "" })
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
	seen := map[client.ObjectKey]bool{}
	for queue := []*helmv2.HelmRelease{hr}; len(queue) > 0; queue = queue[1:] {
		for i, key := range Dependencies(queue[0]) {
			if seen[key] || queue[0].Spec.DependsOn[i].ReadyExpr != "" {
				continue
			}
			seen[key] = true
			dep, why := read(ctx, releases, key)
			switch {
			case why != "":
			case dep.Status.ObservedGeneration != dep.Generation ||
				!meta.IsStatusConditionTrue(dep.Status.Conditions, fluxmeta.ReadyCondition):
				why = "is not ready"
			default:
				why = check(dep)
			}
			if why != "" {
				return notReady(key, why)
			}
			if !dep.Spec.Suspend {
				queue = append(queue, dep)
			}
		}
	}
	return nil
}

func notReady(key client.ObjectKey, why string) error {
	return failure.New(failure.DependencyNotReady, "dependency '%s' %s", key, why)
}

func read(
	ctx context.Context,
	releases client.Reader,
	key client.ObjectKey,
) (dep *helmv2.HelmRelease, objection string) {
	dep = &helmv2.HelmRelease{}
	switch err := releases.Get(ctx, key, dep); {
	case kube.Missing(err):
		return nil, "does not exist. Create it, or correct spec.dependsOn"
	case err != nil:
		return nil, "can't be read: " + err.Error()
	}
	return dep, ""
}

func unmet(ctx context.Context, rule *cel.Bool, hr, dep *helmv2.HelmRelease) string {
	switch ready, err := evaluate(ctx, rule, hr, dep); {
	case err != nil:
		return "is not ready: its readyExpr gives an error: " + err.Error()
	case !ready:
		return "is not ready according to its readyExpr"
	}
	return ""
}

func evaluate(ctx context.Context, rule *cel.Bool, self, dep *helmv2.HelmRelease) (bool, error) {
	variables := map[string]any{}
	for name, hr := range map[string]*helmv2.HelmRelease{"self": self, "dep": dep} {
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(hr)
		if err != nil {
			return false, fmt.Errorf("converting %s: %w", name, err)
		}
		variables[name] = object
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
	seen := map[client.ObjectKey]bool{}
	var walk func(from *helmv2.HelmRelease, trail []string) ([]string, error)
	walk = func(from *helmv2.HelmRelease, trail []string) ([]string, error) {
		trail = append(slices.Clip(trail), client.ObjectKeyFromObject(from).String())
		for _, key := range Dependencies(from) {
			if key == goal {
				return append(trail, key.String()), nil
			}
			if seen[key] {
				continue
			}
			seen[key] = true
			var next helmv2.HelmRelease
			if err := releases.Get(ctx, key, &next); kube.Missing(err) {
				continue
			} else if err != nil {
				return nil, err
			}
			if found, err := walk(&next, trail); found != nil || err != nil {
				return found, err
			}
		}
		return nil, nil
	}
	return walk(hr, nil)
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
