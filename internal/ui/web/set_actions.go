package web

import (
	"slices"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/ui/request"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

func reconcileSet(v *visit) (string, error) {
	return v.askOfSet("reconcile", func(set sets.Set) error {
		_, err := set.Reconcile(v.ctx, request.Extras{})
		return err
	})
}

func suspendSet(v *visit) (string, error) {
	return v.askOfSet("suspend", func(set sets.Set) error {
		terms, err := v.suspendOptions()
		if err != nil {
			return err
		}
		return set.Suspend(v.ctx, terms)
	})
}

func resumeSet(v *visit) (string, error) {
	return v.askOfSet("resume", func(set sets.Set) error {
		if err := v.checkHoldWasShown(set.Annotations[v1alpha1.HoldAnnotation], backToSet(set)); err != nil {
			return err
		}
		_, err := set.Resume(v.ctx)
		return err
	})
}

func (v *visit) askOfSet(notice string, ask func(sets.Set) error) (string, error) {
	set, err := v.set()
	if err != nil {
		return "", err
	}
	return withQuery(setURL(set.Namespace, set.Name), noticeField, notice), ask(set)
}

func backToSet(set sets.Set) link { return link{"Back to the set", setURL(set.Namespace, set.Name)} }

// setRollback is the choice of one of a set's revisions, and the clusters that going back to it would change.
type setRollback struct {
	*setPage
	// From is the revision that the set had when To was chosen.
	From     string
	To       *v1alpha1.Revision
	Changing []clusterView
	Moved    bool
}

func showSetRollback(v *visit) (view, error) {
	page, err := v.setPage()
	if err != nil {
		return view{}, err
	}
	r := setRollback{setPage: page, From: v.query("from")}
	chosen := slices.IndexFunc(page.History, func(r v1alpha1.Revision) bool { return r.Revision == v.query("to") })
	if r.Moved = chosen >= 0 && r.From != page.Revision; chosen >= 0 && !r.Moved {
		r.To = &page.History[chosen]
		for _, wave := range page.Grid {
			for _, cluster := range wave.Clusters {
				if cluster.URL != "" && cluster.Revision != r.To.Revision {
					r.Changing = append(r.Changing, cluster)
				}
			}
		}
	}
	return view{Template: "set-rollback", Title: "Roll back " + v.key().String(), Body: r}, nil
}

func rollBackSet(v *visit) (string, error) {
	return v.askOfSet("rollback", func(set sets.Set) error {
		if v.field("to") == "" {
			return badRequest("Choose the revision to roll back to.")
		} else if v.field("from") != set.Status.Revision {
			return outdated("The set has moved on to "+releaseset.Label(set.HelmReleaseSet)+
				" since you saw what would change.", backToSet(set))
		}
		_, err := set.AskForRollback(v.ctx, v.field("to"))
		return err
	})
}
