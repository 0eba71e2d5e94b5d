package releaseset

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// SpecError is what keeps a set from being accepted.
type SpecError struct {
	// Reason is that of the Accepted condition.
	Reason string
	// Field is a path such as spec.targets[1].overrides.
	Field   string
	Message string
}

func (e *SpecError) Error() string { return e.Field + ": " + e.Message }

// Invalid returns a mistake in the spec itself.
func Invalid(field, format string, args ...any) error {
	return &SpecError{v1alpha1.InvalidSpecReason, field, fmt.Sprintf(format, args...)}
}

// Refused returns the mistake that a check of a field's HelmRelease has found, with that check's reason.
func Refused(field string, err error) error {
	mistake := &SpecError{v1alpha1.InvalidSpecReason, field, err.Error()}
	if reason := failure.Of(err, "").Reason; reason == failure.AccessDenied || reason == failure.Unsupported {
		mistake.Reason = string(reason)
	}
	return mistake
}

// TargetField returns the path of a target.
func TargetField(i int) string { return fmt.Sprintf("spec.targets[%d]", i) }

// HoldsLaterWaves says whether the target at an index keeps other waves waiting while it has no clusters.
func HoldsLaterWaves(targets []v1alpha1.Target, i int) bool {
	isWave := func(target v1alpha1.Target) bool { return !target.Exclude }
	return isWave(targets[i]) && ptr.Deref(targets[i].RequireClusters, true) &&
		slices.ContainsFunc(targets[i+1:], isWave)
}

// matcher finds a cluster's target.
type matcher struct {
	targets   []v1alpha1.Target
	selectors []labels.Selector
}

func newMatcher(targets []v1alpha1.Target) (matcher, error) {
	m := matcher{targets, make([]labels.Selector, len(targets))}
	named := make(map[string]bool, len(targets))
	for i, target := range targets {
		if named[target.Name] {
			return m, Invalid(TargetField(i)+".name", "an earlier target is called %s too. Rename one of them",
				target.Name)
		}
		named[target.Name] = true
		if target.ClusterSelector == nil && !target.Local {
			return m, Invalid(TargetField(i),
				"target %s matches nothing. Give it a clusterSelector, which may be {} for every cluster, "+
					"or local: true",
				target.Name)
		}
		hasValues := target.Overrides != nil || target.ValuesExpr != ""
		hasGates := target.MaxUnavailable != nil || target.Soak != nil || target.RequireApproval ||
			ptr.Deref(target.RequireClusters, false)
		if target.Exclude && (hasValues || hasGates) {
			return m, Invalid(TargetField(i)+".exclude",
				"target %s releases nothing, so it takes only a clusterSelector or local. Remove the rest, or exclude",
				target.Name)
		}
		var err error
		if m.selectors[i], err = metav1.LabelSelectorAsSelector(target.ClusterSelector); err != nil {
			return m, Invalid(TargetField(i)+".clusterSelector", "%v", err)
		}
	}
	return m, nil
}

// find returns the index of the first target that matches, or -1 if there is none or it excludes the cluster.
func (m matcher) find(c Cluster) int {
	for i, selector := range m.selectors {
		if target := &m.targets[i]; c.Secret == "" && target.Local ||
			c.Secret != "" && selector.Matches(labels.Set(c.Labels)) {
			if target.Exclude {
				return -1
			}
			return i
		}
	}
	return -1
}

// Assign returns the clusters of each of a set's targets.
func Assign(set *v1alpha1.HelmReleaseSet, clusters []Cluster) ([][]Cluster, error) {
	m, err := newMatcher(set.Spec.Targets)
	if err != nil {
		return nil, err
	}
	assigned, taken := make([][]Cluster, len(m.targets)), make(map[string]Cluster, len(clusters))
	for _, c := range append(slices.Clip(clusters), localCluster()) {
		i := m.find(c)
		if i < 0 {
			continue
		}
		if first, twice := taken[c.Name]; twice {
			other := "Secret " + c.Secret
			if c.Secret == "" {
				other = "local: true"
			}
			return nil, &SpecError{
				v1alpha1.DuplicateClusterReason,
				TargetField(i),
				fmt.Sprintf("Secret %s and %s both name the cluster %s. Remove one of them, or change its label %s",
					first.Secret, other, c.Name, v1alpha1.ClusterLabel),
			}
		}
		assigned[i], taken[c.Name] = append(assigned[i], c), c
	}
	if len(taken) > v1alpha1.MaxClusters {
		return nil, Invalid("spec.targets",
			"they match %d clusters, and a set can have %d. Divide them among several sets",
			len(taken), v1alpha1.MaxClusters)
	}
	return assigned, nil
}
