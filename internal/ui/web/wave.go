package web

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

// wavePage is about letting the one revision that is in the URL into a wave.
type wavePage struct {
	*setPage
	Wave    waveView
	Earlier []waveView
	// Successor, if it is set, is the URL for the revision that has taken this one's place.
	Successor string
	// Sample is the run that brought the revision to a cluster of an earlier wave, which is SampleCluster.
	Sample        *runView
	SampleCluster string
	Decision      decisionForm
}

func showWave(v *visit) (view, error) {
	set, err := v.setPage()
	if err != nil {
		return view{}, err
	}
	name, revision := v.request.PathValue("wave"), v.query("revision")
	at := slices.IndexFunc(set.Grid, func(wave waveView) bool { return wave.Name == name })
	current := waveURL(set.Namespace, set.Name, name, set.Revision)
	if at < 0 || set.Revision == "" {
		return view{}, errNoSuchPage
	} else if revision == "" {
		return view{}, redirect(current)
	}
	page := &wavePage{setPage: set, Wave: set.Grid[at], Earlier: set.Grid[:at]}
	shown := view{Template: "wave", Title: "Wave " + name + " of " + v.key().String(), Body: page}
	if revision != set.Revision {
		page.Successor = current
		return shown, nil
	}
	page.addSample(v)
	open := page.Wave.ReviewURL != "" && page.Wave.Approval == nil
	page.Decision = decisionForm{
		URL: waveURL(set.Namespace, set.Name, name, ""), Subject: revision,
		CanApprove: open, CanReject: open && page.Wave.Rejection == nil,
	}
	page.Decision.controls, err = v.controls(v.permission("patch", watches.Sets, "status"))
	return shown, err
}

// addSample looks at the first cluster that is ready in the nearest earlier wave.
// A wave's own releases are not rendered before it is approved.
func (p *wavePage) addSample(v *visit) {
	for _, wave := range slices.Backward(p.Earlier) {
		at := slices.IndexFunc(wave.Clusters, func(c clusterView) bool { return c.State == v1alpha1.ClusterReady })
		if at < 0 {
			continue
		}
		hr, key := &helmv2.HelmRelease{}, client.ObjectKey{Namespace: p.Namespace, Name: wave.Clusters[at].HelmRelease}
		if v.client().Get(v.ctx, key, hr) != nil || hr.Status.History.Latest() == nil {
			return
		}
		// The page says so if there is no sample.
		runs, _ := releaserun.List(v.ctx, v.client(), hr)
		given := p.givenAt(hr.Name)
		for i, run := range runs {
			// A revision that changes only later waves makes no run here, and an older run's diff is not its own.
			since := given != nil && !run.CreationTimestamp.Before(given)
			if since && run.Status.Revision == hr.Status.History.Latest().Version && run.Status.Diff != "" {
				p.Sample, p.SampleCluster = new(viewOfRun(&runs[i])), wave.Clusters[at].Name
				return
			}
		}
	}
}

// givenAt returns when the set last wrote its present revision to a HelmRelease, or nil.
func (p *wavePage) givenAt(name string) *metav1.Time {
	if members := p.set.Status.Members; members != nil {
		for _, group := range members.Groups {
			for _, written := range group.HelmReleases {
				if written.Name == name && group.Revision == p.Revision {
					return &written.ChangedAt
				}
			}
		}
	}
	return nil
}

func decideWave(v *visit) (string, error) {
	decision, revision, err := v.decision()
	if err != nil {
		return "", err
	}
	set, err := v.set()
	if err != nil {
		return "", err
	}
	name, decide := v.request.PathValue("wave"), set.Approve
	if decision.Decision == v1alpha1.PlanRejected {
		decide = set.Reject
	}
	// Both read the set again, and check the revision under optimistic concurrency.
	err = decide(v.ctx, name, revision, decision.Reason)
	if err != nil && revision != set.Status.Revision {
		return "", outdated("The set has moved on from the revision that you read, so your decision was not recorded.",
			link{"Review the current revision", waveURL(set.Namespace, set.Name, name, "")})
	}
	return waveURL(set.Namespace, set.Name, name, revision), err
}

// removalPage is about the one removal whose ID is in the URL.
type removalPage struct {
	Namespace, Name string
	// Removal is nil if the set has no such removal. Successor then leads to the one that it has, if any.
	Removal   *v1alpha1.Removal
	Successor string
	Decision  decisionForm
}

func showRemoval(v *visit) (view, error) {
	set, err := v.set()
	if err != nil {
		return view{}, err
	}
	page, id := &removalPage{Namespace: set.Namespace, Name: set.Name}, v.query("id")
	switch removal := set.Status.PendingRemoval; {
	case removal != nil && id == "":
		return view{}, redirect(removalURL(set.Namespace, set.Name, removal.ID))
	case removal != nil && id != removal.ID:
		page.Successor = removalURL(set.Namespace, set.Name, removal.ID)
	case removal != nil:
		page.Removal = removal
		page.Decision = decisionForm{
			URL: removalURL(set.Namespace, set.Name, ""), Subject: id, CanApprove: removal.Approval == nil,
		}
		page.Decision.controls, err = v.controls(v.permission("patch", watches.Sets, "status"))
	}
	return view{Template: "removal", Title: "Removal from " + v.key().String(), Body: page}, err
}

func approveRemoval(v *visit) (string, error) {
	decision, id, err := v.decision()
	if err != nil {
		return "", err
	} else if decision.Decision != v1alpha1.PlanApproved {
		return "", badRequest("A removal can only be approved. To keep the releases, undo the edit of the set.")
	}
	set, err := v.set()
	if err != nil {
		return "", err
	}
	if _, err := set.PendingRemoval(id); err != nil {
		return "", outdated("The list that you read has changed, so your approval was not recorded.",
			link{"Review the current list", removalURL(set.Namespace, set.Name, "")})
	}
	return setURL(set.Namespace, set.Name), set.ApproveRemoval(v.ctx, id, decision.Reason)
}
