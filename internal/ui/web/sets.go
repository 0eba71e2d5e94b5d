package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/ui/describe"
	"github.com/helmrun/helmrun/internal/ui/sets"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

type setList struct{ Rows []setRow }

type setRow struct {
	sets.Brief
	State *state
	Waves []waveView
}

// setPage is the grid of a set's waves and clusters.
type setPage struct {
	sets.Detail
	URL     string
	Answer  answer
	Grid    []waveView
	Actions actions
	Left    string

	set sets.Set
}

type waveView struct {
	v1alpha1.WaveStatus
	Badge badge
	// Soak is how long the wave soaks, if it does. Soaked is the percentage of that which has passed.
	Soak     string
	Soaked   int
	Clusters []clusterView
	// ReviewURL is set if the wave takes an approval.
	ReviewURL string
}

type clusterView struct {
	sets.Cluster
	Badge badge
	// URL is empty for a cluster that has no release yet.
	URL string
}

func listSets(v *visit) (view, error) {
	visible, err := v.sight(watches.Sets)
	if err != nil {
		return view{}, err
	}
	var list setList
	for _, set := range allObjects[*v1alpha1.HelmReleaseSet](visible) {
		row := setRow{Brief: sets.BriefOf(set)}
		row.State = setState(row.Brief)
		for _, wave := range set.Status.Waves {
			row.Waves = append(row.Waves, viewOfWave(set, wave))
		}
		list.Rows = append(list.Rows, row)
	}
	slices.SortFunc(list.Rows, func(a, b setRow) int {
		return cmp.Or(slices.Index(states, a.State)-slices.Index(states, b.State),
			strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return view{Template: "sets", Title: "Sets", Body: list}, nil
}

func setState(brief sets.Brief) *state {
	switch {
	case brief.Reason == v1alpha1.AwaitingApprovalReason || brief.Reason == v1alpha1.RemovalPendingReason:
		return awaiting
	case brief.Reason == v1alpha1.WaveRejectedReason:
		return rejected
	case brief.Reason == v1alpha1.HeldReason:
		return held
	case brief.Reason == v1alpha1.DeletingReason:
		return deleting
	case brief.Ready == metav1.ConditionFalse:
		return failed
	case brief.Suspended:
		return suspended
	case brief.Ready == metav1.ConditionTrue:
		return ready
	}
	return progressing
}

var setExplanations = map[*state]explanation{
	awaiting:    {"The rollout is waiting for approval.", "Review it, and decide."},
	rejected:    {"A wave has been rejected, so the rollout has stopped.", "Push a fix, roll back, or approve it."},
	held:        {"The set was rolled back, and is held there.", "Push a fix, or resume to roll the spec out."},
	deleting:    {"The set is being deleted.", ""},
	failed:      {"The rollout has stopped.", "Fix what is named here, or roll back."},
	suspended:   {"The set is suspended, so no cluster is changed.", "Resume it when you are ready."},
	ready:       {"Every cluster is ready, and nothing needs attention.", ""},
	progressing: {"A rollout is under way.", ""},
}

// set reads the HelmReleaseSet that the path names.
func (v *visit) set() (sets.Set, error) {
	set := sets.Set{HelmReleaseSet: &v1alpha1.HelmReleaseSet{}, Client: v.client(), Mapper: v.Cluster.Mapper}
	err := v.get(set.HelmReleaseSet)
	if apierrors.IsForbidden(err) {
		err = v.forbidden("You may not see this set", v.permission("get", watches.Sets, ""))
	}
	return set, err
}

func showSet(v *visit) (view, error) {
	page, err := v.setPage()
	if err != nil {
		return view{}, err
	}
	// Events are an extra, which not every role may list.
	page.Events, _ = describe.Events(v.ctx, v.client(), page.set.HelmReleaseSet)
	slices.Reverse(page.Events)
	return view{Template: "set", Title: v.key().String(), Body: page}, nil
}

func (v *visit) setPage() (*setPage, error) {
	set, err := v.set()
	if err != nil {
		return nil, err
	}
	page := &setPage{set: set, URL: setURL(set.Namespace, set.Name)}
	if page.Detail, page.Left, err = set.Describe(v.ctx); err != nil {
		return nil, err
	}
	state := setState(page.Brief)
	why := setExplanations[state]
	page.Answer = answer{badge: state.badge, What: why.what, Advice: why.advice, Evidence: page.Message}
	if items := waitingIn(set.HelmReleaseSet); len(items) > 0 {
		page.Answer.Link = link{"Review the " + strings.ToLower(items[0].Kind), items[0].URL}
	}
	for _, wave := range page.Waves {
		known := v1alpha1.WaveStatus{Name: wave.Name, Phase: wave.Phase}
		if found := set.Wave(wave.Name); found != nil {
			known = *found
		}
		shown := viewOfWave(set.HelmReleaseSet, known)
		shown.Clusters = viewsOfClusters(set.Namespace, wave.Clusters)
		page.Grid = append(page.Grid, shown)
	}
	if len(page.Removing) > 0 {
		page.Grid = append(page.Grid, waveView{
			Badge: badgeOf(v1alpha1.ClusterRemoving), Clusters: viewsOfClusters(set.Namespace, page.Removing),
		})
	}
	page.Actions = actions{
		URL:         page.URL,
		Suspended:   set.Spec.Suspend,
		Hold:        set.Annotations[v1alpha1.HoldAnnotation],
		CanRollBack: len(page.History) > 0,
	}
	page.Actions.controls, err = v.controls(v.permission("patch", watches.Sets, ""))
	return page, err
}

func viewOfWave(set *v1alpha1.HelmReleaseSet, wave v1alpha1.WaveStatus) waveView {
	shown := waveView{WaveStatus: wave, Badge: badgeOf(wave.Phase)}
	if wave.Phase == v1alpha1.WaveAwaitingApproval && wave.Rejection != nil {
		shown.Badge = rejected.badge
	}
	for _, target := range set.Spec.Targets {
		if target.Name != wave.Name {
			continue
		}
		if target.RequireApproval && wave.Phase == v1alpha1.WaveAwaitingApproval {
			shown.ReviewURL = waveURL(set.Namespace, set.Name, wave.Name, set.Status.Revision)
		}
		if target.Soak != nil && target.Soak.Duration > 0 {
			shown.Soak = elapsed(target.Soak.Duration)
			if wave.SoakUntil != nil {
				shown.Soaked = 100 - int(100*max(time.Until(wave.SoakUntil.Time), 0)/target.Soak.Duration)
			}
		}
	}
	return shown
}

// viewsOfClusters keeps the clusters' order, so that one stays in its place while it changes.
func viewsOfClusters(namespace string, clusters []sets.Cluster) []clusterView {
	views := make([]clusterView, len(clusters))
	for i, cluster := range clusters {
		views[i] = clusterView{Cluster: cluster, Badge: badgeOf(cluster.State)}
		if cluster.HelmRelease != "" {
			views[i].URL = releaseURL(namespace, cluster.HelmRelease)
		}
	}
	return views
}
