package web

import (
	"cmp"
	"slices"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

// revisions are a release's, with what differs between two of them.
type revisions struct {
	*releaseHead
	// Rows have the newest first.
	Rows     []revisionRow
	From, To int
	// Comparison is for those who may read Helm's records. Others get Stored, and NoRecords says why.
	Comparison *describe.Comparison
	Stored     []storedDiff
	NoRecords  string
	// Problem is why the two can't be compared.
	Problem string

	records *describe.Records
}

type revisionRow struct {
	describe.Revision
	Number int
	Badge  badge
	RunURL string
}

// storedDiff is what the run that made a revision has recorded. Run is nil if that is no longer kept.
type storedDiff struct {
	Revision int
	Run      *v1alpha1.ReleaseRun
	// Undid says that the revision is the run's rollback of its own failed change.
	Undid bool
}

func showRevisions(v *visit) (view, error) {
	r, err := v.revisions("revisions")
	if err != nil {
		return view{}, err
	}
	if len(r.Rows) > 1 {
		r.From, r.To = cmp.Or(v.number("from"), r.Rows[1].Number), cmp.Or(v.number("to"), r.Rows[0].Number)
		err = r.compare(v, func() (describe.Comparison, error) { return r.records.Compare(v.ctx, r.From, r.To) })
	}
	return r.view(r), err
}

func (v *visit) revisions(tab string) (*revisions, error) {
	head, err := v.releaseHead(tab)
	if err != nil {
		return nil, err
	}
	history, err := describe.HistoryOf(v.ctx, v.Cluster, head.hr)
	if err != nil {
		return nil, err
	}
	r := &revisions{releaseHead: head}
	for _, revision := range slices.Backward(history.Revisions) {
		row := revisionRow{Revision: revision, Number: revision.Revision, Badge: badgeOf(revision.Status)}
		if revision.Run != "" {
			row.RunURL = withQuery(head.URL, "run", revision.Run) + "#run-" + revision.Run
		}
		r.Rows = append(r.Rows, row)
	}
	if history.From == describe.FromStatus {
		r.NoRecords = history.Obstacle.Error()
		return r, nil
	}
	r.records, err = describe.OpenRecords(v.ctx, v.Cluster, head.hr)
	return r, err
}

// compare uses fromRecords if the visitor may read Helm's records, and otherwise the diffs of the runs in between.
func (r *revisions) compare(v *visit, fromRecords func() (describe.Comparison, error)) error {
	if r.records != nil {
		if comparison, err := fromRecords(); err != nil {
			r.Problem = err.Error()
		} else {
			r.Comparison = &comparison
		}
		return v.ctx.Err()
	}
	runs, err := releaserun.List(v.ctx, v.client(), r.hr)
	if err != nil {
		r.Problem = err.Error()
		return v.ctx.Err()
	}
	for i, row := range r.Rows {
		if row.Number <= min(r.From, r.To) || row.Number > max(r.From, r.To) {
			continue
		}
		stored := storedDiff{Revision: row.Number}
		if at := slices.IndexFunc(runs, func(run v1alpha1.ReleaseRun) bool { return run.Name == row.Run }); at >= 0 {
			stored.Run = &runs[at]
			stored.Undid = i+1 < len(r.Rows) && r.Rows[i+1].Run == row.Run
		}
		r.Stored = append(r.Stored, stored)
	}
	return nil
}
