package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

// refusalLife is how long a refused rollback is told of above the timeline.
const refusalLife = 5 * time.Minute

type timeline struct {
	*releaseHead
	// Runs and Events have the newest first.
	Runs   []runView
	Events []describe.Event
	// Refusal is why a recent request to roll back was refused.
	Refusal string
	// Gone says that the URL names a run that is no longer kept.
	Gone bool
	Left []string
}

type runView struct {
	*v1alpha1.ReleaseRun
	Badge badge
	// Open says that the run's details are shown at first.
	Open  bool
	URL   string
	Title string
	// Revision is the one that the run set out to make.
	Revision int
	Began    time.Time
	Took     string
	Steps    []stepView
	Log      []logLine
	Plots    []plot
	PlanURL  string
}

// stepView is a bar on the time that the run has taken. Start and Length are percentages.
type stepView struct {
	Name, Took    string
	Badge         badge
	Start, Length float64
}

type logLine struct {
	v1alpha1.LogEntry
	// After is the time since the run began.
	After string
	// Dropped counts the entries that are missing before this one.
	Dropped int
}

func showTimeline(v *visit) (view, error) {
	head, err := v.releaseHead("timeline")
	if err != nil {
		return view{}, err
	}
	runs, runsErr := releaserun.List(v.ctx, v.client(), head.hr)
	events, eventsErr := describe.Events(v.ctx, v.client(), head.hr)
	t := timeline{releaseHead: head, Events: events}
	t.Left = slices.DeleteFunc([]string{omission("Runs are", runsErr), omission("Events are", eventsErr)},
		func(text string) bool { return text == "" })
	slices.Reverse(t.Events)

	chosen := v.query("run")
	for i := range slices.Backward(runs) {
		run := viewOfRun(&runs[i])
		run.Open = run.Name == chosen || chosen == "" && len(t.Runs) == 0
		t.Runs = append(t.Runs, run)
	}
	t.Gone = chosen != "" && runsErr == nil && !slices.ContainsFunc(t.Runs, func(r runView) bool { return r.Open })
	t.Refusal = recentRefusal(t.Events, head.Deployed)
	return head.view(t), nil
}

func recentRefusal(events []describe.Event, deployed time.Time) string {
	for _, event := range events {
		recent := time.Since(event.Time.Time) < refusalLife && !event.Time.Time.Before(deployed)
		if event.Reason == status.RollbackRefusedReason && recent {
			return event.Message
		}
	}
	return ""
}

func runURL(run *v1alpha1.ReleaseRun) string {
	return withQuery(releaseURL(run.Namespace, run.Spec.HelmRelease), "run", run.Name) + "#run-" + run.Name
}

func viewOfRun(run *v1alpha1.ReleaseRun) runView {
	view := runView{
		ReleaseRun: run,
		Badge:      badgeOf(run.Status.Phase),
		URL:        runURL(run),
		Title:      capitalize(cmp.Or(run.Status.Action, "run")),
		Began:      run.CreationTimestamp.Time,
		Plots:      plotsOf(run.Status.Checks),
	}
	if len(run.Status.Results) > 0 {
		view.Revision = run.Status.Results[0].Revision
	}
	if run.Status.StartTime != nil {
		view.Began = run.Status.StartTime.Time
	}
	ended := view.Began
	switch last := cmp.Or(run.Status.CompletionTime, run.Status.LastUpdateTime); {
	case run.Status.Phase.Open() && run.Status.Phase != v1alpha1.RunPlanned:
		ended = time.Now()
	case last != nil:
		ended = last.Time
	}
	view.Took = elapsed(ended.Sub(view.Began))
	if approval := run.Status.Approval; approval != nil && approval.Decision == "" && run.Status.Phase.Open() {
		view.PlanURL = planURL(run.Namespace, run.Spec.HelmRelease, approval.Plan)
	}
	view.Steps, view.Log = stepsOf(run, view.Began, ended), logOf(run, view.Began)
	return view
}

func stepsOf(run *v1alpha1.ReleaseRun, began, ended time.Time) []stepView {
	// The shortest step must still be seen.
	const shortest = 0.6
	percent := func(t time.Time) float64 {
		return min(max(100*t.Sub(began).Seconds()/max(ended.Sub(began).Seconds(), 0.001), 0), 100-shortest)
	}
	var steps []stepView
	for _, s := range run.Status.Steps {
		view, end := stepView{Name: s.Name, Badge: badgeOf(v1alpha1.RunSucceeded)}, ended
		switch {
		case s.Failed:
			view.Badge = failed.badge
		case wasSkipped(run, s):
			view.Badge = badge{"Skipped", "dot", quiet}
		case s.CompletionTime == nil && run.Status.Phase.Open():
			view.Badge = badgeOf(v1alpha1.RunRunning)
		case s.CompletionTime == nil:
			view.Badge = badgeOf(v1alpha1.RunAborted)
		}
		if s.CompletionTime != nil {
			end = s.CompletionTime.Time
		}
		view.Took, view.Start = elapsed(end.Sub(s.StartTime.Time)), percent(s.StartTime.Time)
		view.Length = max(percent(end)-view.Start, shortest)
		steps = append(steps, view)
	}
	return steps
}

func wasSkipped(run *v1alpha1.ReleaseRun, s v1alpha1.RunStep) bool {
	return s.CompletionTime != nil && slices.ContainsFunc(run.Status.Log, func(entry v1alpha1.LogEntry) bool {
		during := !entry.Time.Before(&s.StartTime) && !s.CompletionTime.Before(&entry.Time)
		return during && entry.Step == s.Name && entry.Topic == "skipped"
	})
}

func logOf(run *v1alpha1.ReleaseRun, began time.Time) []logLine {
	var lines []logLine
	previous := 0
	for _, entry := range run.Status.Log {
		line := logLine{LogEntry: entry, After: elapsed(entry.Time.Sub(began)), Dropped: entry.Number - previous - 1}
		if entry.Level == releaserun.DiffLevel {
			line.Level, line.Topic, line.Message = string(step.Info), "", "(the diff is above)"
		}
		lines, previous = append(lines, line), entry.Number
	}
	return lines
}
