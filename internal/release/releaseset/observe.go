package releaseset

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
)

// Monitor has what this process knows of HelmReleases beyond their status.
// A set and its HelmReleases are always in one shard.
type Monitor interface {
	// Checked says whether the Healthy condition has been confirmed since the process started.
	Checked(*helmv2.HelmRelease) bool
	// ObjectCounts returns false until the release's first check.
	ObjectCounts(*helmv2.HelmRelease) (v1alpha1.ObjectCounts, bool)
}

// Member is a cluster with its HelmRelease, which may be nil.
type Member struct {
	Cluster Cluster
	Child   *helmv2.HelmRelease
	Record  Record
	MemberStatus
}

// Wave is a target that excludes nothing, with its clusters.
type Wave struct {
	v1alpha1.Target
	Members []Member
}

// Observation is a set's clusters at one moment.
type Observation struct {
	Waves []Wave
	// Leavers have a HelmRelease, and are no longer targeted.
	Leavers []Member
}

// Members yields the members of every wave, and then the leavers.
func (o Observation) Members() iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		groups := make([][]Member, 0, len(o.Waves)+1)
		for _, wave := range o.Waves {
			groups = append(groups, wave.Members)
		}
		for _, group := range append(groups, o.Leavers) {
			for i := range group {
				if !yield(&group[i]) {
					return
				}
			}
		}
	}
}

// Owns says whether a HelmRelease is a set's. One with the set's label and no controller is its to adopt.
func Owns(set *v1alpha1.HelmReleaseSet, hr *helmv2.HelmRelease) bool {
	if owner := metav1.GetControllerOfNoCopy(hr); owner != nil && !isFormerSelf(set, *owner) {
		return owner.UID == set.UID
	}
	cluster := hr.Labels[v1alpha1.ClusterLabel]
	return set.DeletionTimestamp.IsZero() && hr.Labels[v1alpha1.SetLabel] == names.LabelValue(set.Name) &&
		hr.Name == ChildName(set.Name, cluster)
}

// isFormerSelf says whether an owner is the set under an earlier UID, as after a restore from a backup.
func isFormerSelf(set *v1alpha1.HelmReleaseSet, owner metav1.OwnerReference) bool {
	isSet := owner.APIVersion == v1alpha1.GroupVersion.String() && owner.Kind == v1alpha1.HelmReleaseSetKind
	return isSet && owner.Name == set.Name && owner.UID != set.UID
}

// Children returns those of a namespace's HelmReleases that are a set's, by name.
func Children(set *v1alpha1.HelmReleaseSet, releases []helmv2.HelmRelease) []Member {
	var children []Member
	records := indexRecords(set)
	for i := range releases {
		if hr := &releases[i]; Owns(set, hr) {
			record := records.of(hr)
			cluster := Cluster{Name: hr.Labels[v1alpha1.ClusterLabel]}
			state := statusOf(hr, record)
			// A set must not be Ready with a HelmRelease that its deletion would leave behind.
			if state.State == v1alpha1.ClusterReady && !metav1.IsControlledBy(hr, set) {
				state.State, state.Reason = v1alpha1.ClusterProgressing, v1alpha1.ProgressingReason
				state.Message = "Its HelmRelease is being adopted"
			}
			children = append(children, Member{cluster, hr, record, state})
		}
	}
	slices.SortFunc(children, func(a, b Member) int { return strings.Compare(a.Child.Name, b.Child.Name) })
	return children
}

// Observe matches a namespace's clusters and HelmReleases to a set's targets. It changes none of them.
// With a SpecError it returns what the HelmReleases alone tell.
func Observe(set *v1alpha1.HelmReleaseSet, clusters []Cluster, releases []helmv2.HelmRelease) (Observation, error) {
	assigned, err := Assign(set, clusters)
	if err != nil {
		return ObserveChildren(set, releases), err
	}
	children, taken := Children(set, releases), make(map[string]*Member, len(releases))
	for i := range releases {
		taken[releases[i].Name] = nil
	}
	for i := range children {
		taken[children[i].Child.Name] = &children[i]
	}
	var s Observation
	for i, target := range set.Spec.Targets {
		if target.Exclude {
			continue
		}
		wave := Wave{target, make([]Member, len(assigned[i]))}
		for j, c := range assigned[i] {
			name := ChildName(set.Name, c.Name)
			switch child, exists := taken[name]; {
			case !exists:
				wave.Members[j].MemberStatus = statusOf(nil, Record{})
			case child != nil:
				wave.Members[j] = *child
			default:
				return ObserveChildren(set, releases), &SpecError{
					v1alpha1.NameTakenReason,
					TargetField(i),
					fmt.Sprintf(
						"cluster %s needs the name of HelmRelease %s, which the set does not own. Remove that, "+
							"exclude the cluster, or hand it over: "+
							"kubectl label helmrelease %[2]s -n %s %s=%s %s=%[1]s",
						c.Name,
						name,
						set.Namespace,
						v1alpha1.SetLabel,
						names.LabelValue(set.Name),
						v1alpha1.ClusterLabel,
					),
				}
			}
			wave.Members[j].Cluster, taken[name] = c, nil
		}
		s.Waves = append(s.Waves, wave)
	}
	// An orphan that is not targeted is not adopted, only to be uninstalled.
	s.Leavers = slices.DeleteFunc(children, func(m Member) bool {
		return taken[m.Child.Name] == nil || !metav1.IsControlledBy(m.Child, set)
	})
	return s, nil
}

// ObserveChildren is Observe for one who can't know the clusters.
// Each HelmRelease is in the wave that it was written for.
func ObserveChildren(set *v1alpha1.HelmReleaseSet, releases []helmv2.HelmRelease) Observation {
	var s Observation
	places := map[string]int{}
	for _, target := range set.Spec.Targets {
		if !target.Exclude {
			places[target.Name], s.Waves = len(s.Waves), append(s.Waves, Wave{Target: target})
		}
	}
	for _, child := range Children(set, releases) {
		if i, known := places[child.Record.Wave]; known && child.State != v1alpha1.ClusterRemoving {
			s.Waves[i].Members = append(s.Waves[i].Members, child)
		} else {
			s.Leavers = append(s.Leavers, child)
		}
	}
	return s
}

// Check returns the first SpecError that a revision has, for any of the clusters.
func (o Observation) Check(ctx context.Context, r *Revision) error {
	if err := r.Check(); err != nil {
		return err
	}
	for _, wave := range o.Waves {
		for _, m := range wave.Members {
			if _, err := r.For(ctx, wave.Name, m.Cluster); err != nil {
				return err
			}
		}
	}
	return nil
}

// ForPlanner returns the waves as the planner takes them. revisions has those that are stored, by ID.
func (o Observation) ForPlanner(
	ctx context.Context,
	set *v1alpha1.HelmReleaseSet,
	revisions map[string]*Revision,
	monitor Monitor,
) []rollout.Wave {
	known := waveStatuses(set)
	waves := make([]rollout.Wave, len(o.Waves))
	for i, wave := range o.Waves {
		w := rollout.Wave{
			Status: v1alpha1.WaveStatus{Name: wave.Name}, Budget: wave.budget(), RequireApproval: wave.RequireApproval,
			RequireClusters: o.requiresClusters(i), Clusters: make([]rollout.Cluster, len(wave.Members)),
		}
		if status := known[wave.Name]; status != nil {
			w.Status = *status
		}
		if wave.Soak != nil {
			w.Soak = wave.Soak.Duration
		}
		for j, m := range wave.Members {
			c := rollout.Cluster{
				Name:     m.Cluster.Name,
				State:    m.State,
				Revision: m.Record.Revision,
				Wave:     m.Record.Wave,
				Serving:  m.Serving,
				Since:    m.Since,
			}
			if m.Child != nil {
				c.Edited, c.Unconfirmed = m.Record.edited(m.Child), !monitor.Checked(m.Child)
			}
			// A revision that is lost, or can't be worked out for the cluster any more, leaves it as it is.
			if r := revisions[c.Revision]; r != nil {
				desired, err := r.For(ctx, c.Wave, m.Cluster)
				c.Stale = err == nil && desired.digest() != m.Record.Desired
			} else {
				c.Edited = false
			}
			w.Clusters[j] = c
		}
		waves[i] = w
	}
	return waves
}

// requiresClusters says whether the wave at an index can't pass while it is empty. By default the last wave can, as it
// holds up no other, but not while its former clusters are still installed, as they may come back.
func (o Observation) requiresClusters(i int) bool {
	wave := o.Waves[i]
	if wave.RequireClusters != nil {
		return *wave.RequireClusters
	}
	wasInWave := func(m Member) bool { return m.Record.Wave == wave.Name }
	return i < len(o.Waves)-1 || slices.ContainsFunc(o.Leavers, wasInWave)
}

func (w Wave) budget() int {
	if w.MaxUnavailable == nil {
		return max(1, len(w.Members))
	}
	// The schema admits only what this can read, and anything else gets the smallest budget.
	budget, _ := intstr.GetScaledValueFromIntOrPercent(w.MaxUnavailable, len(w.Members), false)
	return max(1, budget)
}

func waveStatuses(set *v1alpha1.HelmReleaseSet) map[string]*v1alpha1.WaveStatus {
	byName := make(map[string]*v1alpha1.WaveStatus, len(set.Status.Waves))
	for i := range set.Status.Waves {
		byName[set.Status.Waves[i].Name] = &set.Status.Waves[i]
	}
	return byName
}
