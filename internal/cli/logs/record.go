package logs

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
)

// showRecord prints the log in a ReleaseRun.
func (v *viewer) showRecord(ctx context.Context, run *v1alpha1.ReleaseRun) error {
	key := client.ObjectKeyFromObject(run)
	v.out.Heading("%s", heading(run))
	for shown := 0; ; {
		shown = v.printAfter(run, shown)
		if goesOn(run) && shown == 0 {
			v.tellWhyNotStarted(ctx)
		}
		if !v.Follow || !goesOn(run) {
			v.out.Printf("Run %s %s", run.Name, outcome(run.Status))
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
		run = &v1alpha1.ReleaseRun{}
		if err := v.cluster.Client.Get(ctx, key, run); apierrors.IsNotFound(err) {
			v.out.Printf("Run %s is gone, with its HelmRelease or as it is no longer kept", key.Name)
			return nil
		} else if err != nil {
			return fmt.Errorf("reading ReleaseRun %s: %w", key, err)
		}
	}
}

// goesOn says whether more of a run's log is to be expected. A run by hand may be meant only to plan, and then nothing
// closes its record. One that waits for approval in a pod keeps writing.
func goesOn(run *v1alpha1.ReleaseRun) bool {
	if heard := run.Status.LastUpdateTime; run.Status.Phase == v1alpha1.RunPlanned && run.Spec.Attempt == 0 {
		return heard != nil && time.Since(heard.Time) < releaserun.Heartbeat
	}
	return run.Status.Phase.Open()
}

func heading(run *v1alpha1.ReleaseRun) string {
	text := "Run " + run.Name
	if run.Spec.Engine != "" {
		text += " on " + run.Spec.Engine
	}
	if cause := run.Spec.Cause; cause.Message != "" {
		text += ", as " + cause.Message
	}
	if by := run.Spec.Cause.By; by != "" {
		text += " (" + by + ")"
	}
	return text
}

// printAfter prints the entries that come after the one numbered shown, and returns the number of the last.
func (v *viewer) printAfter(run *v1alpha1.ReleaseRun, shown int) int {
	for _, stored := range run.Status.Log {
		if stored.Number <= shown {
			continue
		}
		if dropped := stored.Number - shown - 1; dropped > 0 {
			v.out.Printf("... %d entries were dropped, as the log is too long for a ReleaseRun", dropped)
		}
		entry := step.Entry{
			Time:    stored.Time.Time,
			Step:    stored.Step,
			Level:   step.Level(stored.Level),
			Topic:   stored.Topic,
			Message: stored.Message,
		}
		if stored.Level == releaserun.DiffLevel {
			entry.Level, entry.Message = step.Text, run.Status.Diff
		}
		v.entry(entry)
		shown = stored.Number
	}
	return shown
}

// tellWhyNotStarted passes on what the controller knows of a run that has printed nothing, such as a pod's trouble.
func (v *viewer) tellWhyNotStarted(ctx context.Context) {
	if hr, err := v.helmRelease(ctx); err == nil && status.Ready(hr).Reason == string(status.RunNotStarted) {
		v.waiting(status.Ready(hr).Message)
	}
}

func outcome(run v1alpha1.ReleaseRunStatus) string {
	switch {
	case run.Phase == v1alpha1.RunSucceeded:
		return "succeeded"
	case run.Phase == v1alpha1.RunPreempted:
		return "gave way to a newer state or a rollback"
	case run.Phase == v1alpha1.RunPlanned:
		return "has planned its change, and has not applied it"
	case run.Phase.Open():
		return "is under way. Add -f to follow it"
	case run.Message != "":
		return "failed: " + run.Message
	}
	return "failed"
}
