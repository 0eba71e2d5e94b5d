package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/test/internal/rig"
)

// milestones are the times at which a run's pod was first seen to exist, to be prepared, and to be let start.
type milestones struct{ created, prepared, released time.Time }

// span is a part of a run, which begins where the one before has ended.
type span struct {
	name  string
	ended time.Time
}

// timeline shows where the seconds of a run on Tekton go, for each link of a chain.
func (b *bench) timeline(ctx context.Context, _ options, out io.Writer) error {
	chain, err := findLoad("chain")
	if err != nil {
		return err
	}
	chain.shape = names.SeparateShape
	return b.inSpace(ctx, b.charts[chain.chart], func(ctx context.Context, space *rig.Space) error {
		ctx, cancel := context.WithTimeout(ctx, roundTimeout)
		defer cancel()
		ours := metav1.ListOptions{LabelSelector: names.RunNamespaceLabel + "=" + space.Name}
		stop, err := b.watchPods(ctx, ours)
		if err != nil {
			return err
		}
		releases, began := b.releasesOf(chain, space, names.TektonEngine), time.Now()
		if _, err = timeToReady(ctx, space, releases, names.TektonEngine); err == nil {
			err = space.AwaitRuns(ctx)
		}
		seen := stop()
		if err != nil {
			return err
		}
		var links [][]span
		for _, hr := range releases {
			pods, err := b.core.Pods(names.Namespace).
				List(ctx, metav1.ListOptions{LabelSelector: ours.LabelSelector + "," + names.RunNameLabel + "=" +
					hr.GetName()})
			if err != nil || len(pods.Items) != 1 {
				return errors.Join(
					fmt.Errorf("looking for the one pod of HelmRelease %s/%s", space.Name, hr.GetName()),
					err,
				)
			}
			spans, err := b.spansOf(ctx, &pods.Items[0], seen[pods.Items[0].Name])
			if err != nil {
				return err
			}
			links = append(links, spans)
		}
		writeTimeline(out, began, links)
		return nil
	})
}

// watchPods notes milestones until stop is called. Kubernetes keeps its own times only to the second.
func (b *bench) watchPods(
	ctx context.Context,
	which metav1.ListOptions,
) (stop func() map[string]milestones, err error) {
	changes, err := b.core.Pods(names.Namespace).Watch(ctx, which)
	if err != nil {
		return nil, err
	}
	seen, done := map[string]milestones{}, make(chan struct{})
	note := func(at *time.Time, reached bool) {
		if reached && at.IsZero() {
			*at = time.Now()
		}
	}
	go func() {
		defer close(done)
		for event := range changes.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				m, inits := seen[pod.Name], pod.Status.InitContainerStatuses
				note(&m.created, true)
				note(&m.prepared, len(inits) > 0 && inits[len(inits)-1].State.Terminated != nil)
				note(&m.released, !m.prepared.IsZero() && pod.Annotations["tekton.dev/ready"] != "")
				seen[pod.Name] = m
			}
		}
	}()
	return func() map[string]milestones { changes.Stop(); <-done; return seen }, nil
}

func (b *bench) spansOf(ctx context.Context, pod *corev1.Pod, m milestones) ([]span, error) {
	spans := []span{
		{"helmrun and Tekton, until there is a pod", m.created},
		{"kubelet, until it reports Tekton's init container done", m.prepared},
	}
	spans = append(spans, span{"kubelet and Tekton, until the pod is marked ready", m.released})
	for _, container := range pod.Spec.Containers {
		log, err := b.core.Pods(pod.Namespace).
			GetLogs(pod.Name,
				&corev1.PodLogOptions{Container: container.Name, Timestamps: true, TailLines: new(int64(1))}).
			DoRaw(ctx)
		stamp, _, _ := bytes.Cut(log, []byte(" "))
		ended, badStamp := time.Parse(time.RFC3339Nano, string(stamp))
		started, badMessage := startOf(pod, container.Name)
		if err := errors.Join(err, badStamp, badMessage); err != nil {
			return nil, fmt.Errorf("reading when container %s of pod %s ran: %w", container.Name, pod.Name, err)
		}
		step := strings.TrimPrefix(container.Name, "step-")
		spans = append(spans, span{"Tekton's hand-over to " + step, started}, span{"  " + step, ended})
	}
	return spans, nil
}

// startOf reads when Tekton's entrypoint started a step, from the message that it leaves.
func startOf(pod *corev1.Pod, container string) (time.Time, error) {
	var entries []struct{ Key, Value string }
	for _, state := range pod.Status.ContainerStatuses {
		if ended := state.State.Terminated; state.Name == container && ended != nil {
			if err := json.Unmarshal([]byte(ended.Message), &entries); err != nil {
				return time.Time{}, err
			}
		}
	}
	for _, entry := range entries {
		if entry.Key == "StartedAt" {
			return time.Parse(time.RFC3339Nano, entry.Value)
		}
	}
	return time.Time{}, errors.New("its termination message has no StartedAt")
}

func writeTimeline(out io.Writer, began time.Time, links [][]span) {
	fmt.Fprint(out, "Seconds of each link of a chain on Tekton. A step ends with the last line of its log.\n\n")
	rows, totals := make([]string, len(links[0])), ""
	for _, spans := range links {
		at := began
		for i, s := range spans {
			rows[i] += fmt.Sprintf("\t%5.2f", s.ended.Sub(at).Seconds())
			at = s.ended
		}
		totals += fmt.Sprintf("\t%5.2f", at.Sub(began).Seconds())
		began = at
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, row := range rows {
		fmt.Fprintln(table, links[0][i].name+row)
	}
	fmt.Fprintln(table, "the whole link"+totals)
	table.Flush()
}
