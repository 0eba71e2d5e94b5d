package logs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine/argo"
	"github.com/helmrun/helmrun/internal/run/engine/podrun"
	"github.com/helmrun/helmrun/internal/run/engine/tekton"
	"github.com/helmrun/helmrun/internal/run/step"
)

func podReaders(cluster *kube.Cluster, namespace string) (map[string]*podrun.Logs, error) {
	pipelineRuns, tektonErr := tekton.NewLogs(cluster, namespace)
	workflows, argoErr := argo.NewLogs(cluster, namespace)
	readers := map[string]*podrun.Logs{names.TektonEngine: pipelineRuns, names.ArgoEngine: workflows}
	return readers, errors.Join(tektonErr, argoErr)
}

// runsInPods returns the release's runs in helmrun's namespace, oldest first. Most users may not see any.
func (v *viewer) runsInPods(ctx context.Context) []candidate {
	var all []candidate
	for _, reader := range v.readers {
		runs, _ := reader.Runs(ctx, v.Release)
		for _, run := range runs {
			all = append(all, candidate{
				name:       run.Name,
				started:    run.At,
				live:       !run.Done,
				pods:       reader,
				engineName: run.Name,
			})
		}
	}
	// Within one second, the controller's names end in a rising number.
	slices.SortFunc(all, func(a, b candidate) int {
		return cmp.Or(a.started.Compare(b.started), cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
	return all
}

// hasPods says whether the user may read the run's pods, and it has some or may yet get some.
func (v *viewer) hasPods(ctx context.Context, run candidate) bool {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: v.Namespace, Verb: "get", Resource: "pods", Subresource: "log",
	}
	if v.cluster.Client.Create(ctx, review) != nil || !review.Status.Allowed {
		return false
	}
	pods, err := run.pods.Pods(ctx, run.engineName)
	return err == nil && (len(pods) > 0 || run.live)
}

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
	if inner, rest, found := step.CutPrefix(text); found && name == names.CompactStep {
		s.entry(step.Entry{Step: inner, Level: step.Text, Message: rest})
		return
	}
	var entry step.Entry
	// The steps may have been set to log JSON.
	if !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &entry) != nil || entry.Step == "" ||
		entry.Level == "" {
		entry = step.Entry{Step: name, Level: step.Text, Message: text}
	}
	s.entry(entry)
}

func (s *podSink) Waiting(why string) { s.waiting(why) }
