package gc

import (
	"cmp"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// RunGrace is how long the runs of a deleted HelmRelease stay after they end,
// for whoever is reading its uninstall's log.
const RunGrace = 30 * time.Second

// Retention says which finished runs a shard keeps.
type Retention struct {
	// Succeeded and Failed are how many to keep for each release. A negative number keeps all.
	Succeeded, Failed int
	Selector          labels.Selector
}

// Surplus returns those of one release's finished runs that are to go. hr is nil if it has been deleted.
func (r Retention) Surplus(hr *helmv2.HelmRelease, runs []engine.Finished, now time.Time) []engine.Finished {
	if hr != nil && (!r.Selector.Matches(labels.Set(hr.Labels)) || hr.Annotations[names.KeepRunsAnnotation] == "true") {
		return nil
	}
	attempt := func(run engine.Finished) int {
		if hr == nil {
			return 0
		}
		return engine.Attempt(hr, run.Name)
	}
	runs = slices.SortedFunc(slices.Values(runs), func(a, b engine.Finished) int {
		return cmp.Compare(attempt(b), attempt(a))
	})
	room := map[bool]int{true: r.Succeeded, false: r.Failed}
	var surplus []engine.Finished
	for i, run := range runs {
		switch {
		case !run.Submitted() || room[run.Succeeded] < 0:
		case attempt(run) == 0:
			// Its HelmRelease is gone, though another may have taken the name. Only the run can say whose it was.
			if now.Sub(run.Ended) >= RunGrace && run.Shard == Shard(r.Selector) {
				surplus = append(surplus, run)
			}
		case room[run.Succeeded] > 0:
			room[run.Succeeded]--
		// The newest run's outcome may still have to be read.
		case i > 0:
			surplus = append(surplus, run)
		}
	}
	return surplus
}
