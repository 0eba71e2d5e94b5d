package logs

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/helmrun/helmrun/internal/run/engine/podrun"
	"github.com/helmrun/helmrun/internal/run/step"
)

func (v *viewer) showPods(ctx context.Context, reader *podrun.Logs, name string) error {
	kind := reader.Kind()
	sink := &podSink{viewer: v, kind: kind, run: name}
	run, err := reader.Read(ctx, v.Release, name, v.Follow, sink)
	switch {
	case err != nil:
		return err
	case run == nil:
		return fmt.Errorf("%w: %s %s was deleted", ErrNoLog, kind, name)
	case run.Succeeded && !sink.hadPod:
		return fmt.Errorf("%w: %s %s succeeded, and its pods have been deleted", ErrNoLog, kind, name)
	case run.Succeeded:
		v.out.Printf("%s %s succeeded", kind, name)
	case run.Done:
		v.out.Printf("%s %s failed: %s", kind, name, run.Message)
	default:
		v.out.Printf("%s %s is under way. Add -f to follow it", kind, name)
	}
	return nil
}

// podSink implements podrun.LogSink.
type podSink struct {
	*viewer
	kind, run string
	hadPod    bool
}

func (s *podSink) Task(task string) {
	s.hadPod = true
	s.out.Heading("%s %s/%s, task %s", s.kind, s.Namespace, s.run, task)
}

func (s *podSink) Line(name, text string) {
	var entry step.Entry
	// The steps may have been set to log JSON.
	if !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &entry) != nil || entry.Step == "" ||
		entry.Level == "" {
		entry = step.Entry{Step: name, Level: step.Text, Message: text}
	}
	s.entry(entry)
}

func (s *podSink) Waiting(why string) {
	if s.Follow {
		s.waiting(why)
	} else {
		s.out.Printf("  %s", why)
	}
}

// entry keeps a step's progress on the screen, as part of the record.
func (v *viewer) entry(e step.Entry) {
	if e.Level == step.Progress {
		e.Level = step.Info
	}
	v.out.Entry(e)
}
