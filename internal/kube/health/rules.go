package health

import (
	"context"
	"fmt"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/platform/cel"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Rules are a HelmRelease's healthCheckExprs. They take the place of kstatus for the kinds that they name.
type Rules struct {
	// byKind has an empty Kind for a rule that covers a whole group.
	byKind map[schema.GroupKind]rule
}

// rule is a list of tests, of which the first that holds decides.
type rule []test

type test struct {
	field     string
	condition *cel.Bool
	status    status.Status
}

// NewRules compiles spec.healthCheckExprs. A bad one stalls the release.
func NewRules(spec helmv2.HelmReleaseSpec) (*Rules, error) {
	rules := &Rules{byKind: map[schema.GroupKind]rule{}}
	for i, check := range spec.HealthCheckExprs {
		field := fmt.Sprintf("spec.healthCheckExprs[%d]", i)
		version, err := schema.ParseGroupVersion(check.APIVersion)
		if err != nil || version.Empty() {
			return nil, failure.Stall(failure.InvalidCEL, "%s.apiVersion must be like example.com/v1, not %q",
				field, check.APIVersion)
		}
		kind := schema.GroupKind{Group: version.Group, Kind: check.Kind}
		if rules.byKind[kind] != nil {
			return nil, failure.Stall(failure.InvalidCEL,
				"%s has the same group and kind as an earlier entry: keep one of them",
				field)
		}
		for _, part := range []struct {
			name, source string
			status       status.Status
		}{
			{"inProgress", check.InProgress, status.InProgressStatus},
			{"failed", check.Failed, status.FailedStatus},
			{"current", check.Current, status.CurrentStatus},
		} {
			if part.source == "" && part.status != status.CurrentStatus {
				continue
			}
			condition, err := cel.Compile(part.source)
			if err != nil {
				return nil, failure.Stall(failure.InvalidCEL, "%s.%s is not valid CEL: %w", field, part.name, err)
			}
			rules.byKind[kind] = append(rules.byKind[kind], test{field + "." + part.name, condition, part.status})
		}
	}
	return rules, nil
}

func (r *Rules) find(kind schema.GroupKind) rule {
	if r == nil {
		return nil
	}
	if found := r.byKind[kind]; found != nil {
		return found
	}
	return r.byKind[schema.GroupKind{Group: kind.Group}]
}

func (r rule) judge(ctx context.Context, object *unstructured.Unstructured) verdict {
	if unobserved(object) {
		return notObserved
	}
	for _, t := range r {
		holds, err := t.condition.Eval(ctx, object.Object)
		switch {
		case err != nil && object.GroupVersionKind().GroupKind() == secretKind: // The error may quote its data.
			return verdict{status.UnknownStatus, "can't be judged by " + t.field}
		case err != nil: // Most often the field is not there yet, so this is no failure.
			return verdict{status.UnknownStatus, fmt.Sprintf("can't be judged by %s: %v", t.field, err)}
		case !holds:
		case t.status == status.CurrentStatus:
			return ready
		case t.status == status.FailedStatus:
			return verdict{t.status, "failed: " + t.field + " is true"}
		default:
			return verdict{t.status, "is not ready: " + t.field + " is true"}
		}
	}
	return verdict{status.InProgressStatus, "is not ready: " + r[len(r)-1].field + " is false"}
}
