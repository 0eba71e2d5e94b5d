package describe

import (
	"cmp"
	"context"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Origin is where a history was read.
type Origin string

// The origins.
const (
	FromHelm   Origin = "helm"
	FromStatus Origin = "status"
)

// History is a release's revisions, oldest first.
type History struct {
	From      Origin     `json:"from"`
	Revisions []Revision `json:"revisions"`
	// Obstacle is what kept Helm's records from being read.
	Obstacle error `json:"-"`
	// RunsObstacle is what kept the ReleaseRuns from being read.
	RunsObstacle error `json:"-"`
}

// Revision is one of a release's.
type Revision struct {
	Revision int         `json:"revision"`
	Updated  metav1.Time `json:"updated"`
	Status   string      `json:"status"`
	// Action is empty for a revision that neither helmrun nor Flux describes.
	Action       string `json:"action"`
	Chart        string `json:"chart"`
	ChartVersion string `json:"chartVersion"`
	AppVersion   string `json:"appVersion"`
	// Run is the ReleaseRun that made the revision. It and what follows are empty if that is no longer kept.
	Run        string          `json:"run"`
	Cause      *v1alpha1.Cause `json:"cause"`
	ApprovedBy string          `json:"approvedBy"`
}

// HistoryOf reads Helm's records with the user's own permissions. Where those are not enough,
// or the release's cluster is out of the user's reach,
// it takes the shorter history in hr's status and ReleaseRuns.
func HistoryOf(ctx context.Context, home *kube.Cluster, hr *helmv2.HelmRelease) (History, error) {
	history := History{From: FromHelm, Revisions: []Revision{}}
	snapshots, err := records(ctx, home, hr)
	if apierrors.IsForbidden(err) || err != nil && hr.Spec.KubeConfig != nil {
		history.From, history.Obstacle, snapshots = FromStatus, err, hr.Status.History
	} else if err != nil {
		return history, err
	}
	for _, s := range snapshots {
		history.Revisions = append(history.Revisions, Revision{
			Revision:     s.Version,
			Updated:      s.LastDeployed,
			Status:       s.Status,
			Action:       string(cmp.Or(s.Action, recordedAction(hr, s))),
			Chart:        s.ChartName,
			ChartVersion: s.ChartVersion,
			AppVersion:   s.AppVersion,
		})
	}
	slices.SortFunc(history.Revisions, func(a, b Revision) int { return cmp.Compare(a.Revision, b.Revision) })
	runs, err := releaserun.List(ctx, home.Client, hr)
	history.RunsObstacle = err
	history.addRuns(runs, history.From == FromStatus)
	return history, nil
}

// recordedAction finds what Flux did, which it notes only in the status.
func recordedAction(hr *helmv2.HelmRelease, of *helmv2.Snapshot) helmv2.ReleaseAction {
	for _, s := range hr.Status.History {
		if s.Version == of.Version && s.LastDeployed.Equal(&of.LastDeployed) {
			return s.Action
		}
	}
	return ""
}

func records(ctx context.Context, home *kube.Cluster, hr *helmv2.HelmRelease) (helmv2.Snapshots, error) {
	helm, err := reach(ctx, home, hr)
	if err != nil {
		return nil, err
	}
	history, err := ownHistory(ctx, home, helm)
	if err != nil {
		return nil, err
	}
	var snapshots helmv2.Snapshots
	// One at a time, since an observation describes only as many revisions as a status holds.
	for revision := range slices.Chunk(history, 1) {
		observed, err := helm.Observe(ctx, revision, nil)
		if err != nil {
			return nil, err
		}
		snapshots = append(snapshots, observed.Snapshots...)
	}
	return snapshots, nil
}

// Print prints a row for each revision.
func (h History) Print(out *console.Console) {
	table := console.Table{
		Styles: styles,
		Header: []string{"REVISION", "UPDATED", "STATUS", "ACTION", "CHART", "APP VERSION", "RUN", "BY", "WHY"},
	}
	for _, r := range h.Revisions {
		table.Rows = append(table.Rows, []string{
			number(r.Revision),
			r.Updated.Local().Format(time.RFC3339),
			r.Status,
			r.Action,
			chart(r.Chart, r.ChartVersion),
			orDash(r.AppVersion),
			orDash(r.Run),
			orDash(r.who()),
			orDash(r.why()),
		})
	}
	out.Table(table)
}
