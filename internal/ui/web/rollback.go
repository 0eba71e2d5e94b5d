package web

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/helmrun/helmrun/internal/ui/describe"
	"github.com/helmrun/helmrun/internal/ui/request"
)

// rollback is the choice of a revision, and what going back to it would change.
// From is the revision that the release had when the choice was made.
type rollback struct {
	*revisions
	Choices []rollbackChoice
	// Moved, if it is set, leads to the same choice for the revision that the release has come to since.
	Moved string
	// Ready says that there is something to confirm.
	Ready bool
}

type rollbackChoice struct {
	revisionRow
	URL              string
	Chosen, LastGood bool
}

func (r *revisions) current() int {
	if len(r.Rows) == 0 {
		return 0
	}
	return r.Rows[0].Number
}

func (r *revisions) has(number int) bool {
	return slices.ContainsFunc(r.Rows, func(row revisionRow) bool { return row.Number == number })
}

// rollbackURL names both revisions, so that a refresh never shows another change above the same button.
func (r *revisions) rollbackURL(to int) string {
	return withQuery(r.URL+"/rollback", "from", strconv.Itoa(r.current()), "to", strconv.Itoa(to))
}

func showRollback(v *visit) (view, error) {
	r, err := v.revisions("rollback")
	if err != nil {
		return view{}, err
	}
	lastGood := 0
	if r.records != nil {
		lastGood = r.records.LastGood()
	}
	r.From, r.To = v.number("from"), v.number("to")
	switch {
	case r.To > 0 && r.From == 0 && r.current() > 0:
		return view{}, redirect(r.rollbackURL(r.To))
	case r.To == 0 && lastGood > 0:
		return view{}, redirect(r.rollbackURL(lastGood))
	}
	page := rollback{revisions: r}
	for _, row := range r.Rows {
		page.Choices = append(page.Choices, rollbackChoice{
			revisionRow: row,
			URL:         r.rollbackURL(row.Number),
			Chosen:      row.Number == r.To && r.From == r.current(),
			LastGood:    row.Number == lastGood,
		})
	}
	switch {
	case r.To == 0:
	case r.From != r.current():
		page.Moved = r.rollbackURL(r.To)
	case !r.has(r.To) && r.records == nil:
		r.Problem = fmt.Sprintf("Revision %d is not in the release's history. Choose one that is listed.", r.To)
	default:
		err = r.compare(v, func() (describe.Comparison, error) {
			return r.records.PreviewRollback(v.ctx, r.To, v.server.HelmrunNamespace)
		})
		// In an emergency, a diff that can't be made must not stand in the way.
		page.Ready = r.has(r.To) || r.Comparison != nil
	}
	return r.view(page), err
}

func rollBackRelease(v *visit) (string, error) {
	r, err := v.revisions("rollback")
	if err != nil {
		return "", err
	}
	to, err := strconv.Atoi(v.field("to"))
	switch {
	case err != nil || to < 1:
		return "", badRequest("Choose the revision to roll back to.")
	case !r.hr.DeletionTimestamp.IsZero():
		return "", outdated("The release is being deleted, so it can't be rolled back.", backTo(r.hr))
	case v.field("from") != strconv.Itoa(r.current()):
		return "", outdated(
			fmt.Sprintf("The release has moved on to revision %d since you saw what would change.", r.current()),
			link{"See what would change now", r.rollbackURL(to)},
		)
	}
	return withQuery(r.URL, noticeField, "rollback"), request.AskForRollback(v.ctx, v.client(), r.hr, to)
}
