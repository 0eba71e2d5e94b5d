package logs

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine/local"
	"github.com/helmrun/helmrun/internal/run/step"
)

// As helmrun's chart makes the controller's pods.
const (
	controllerSelector  = "app.kubernetes.io/name=helmrun,app.kubernetes.io/component=controller"
	controllerContainer = "controller"
)

// showLocal picks a run's lines out of the controllers' logs. It polls rather than streams,
// since nothing in a log says that a run has ended, and any replica may be the one that has it.
func (v *viewer) showLocal(ctx context.Context, name string) error {
	core, err := corev1client.NewForConfigAndClient(v.cluster.Config, v.cluster.HTTP)
	if err != nil {
		return err
	}
	pods := core.Pods(v.Namespace)
	picker := &picker{
		viewer: v,
		run:    name,
		shown:  map[string]bool{},
		read:   map[types.UID]time.Time{},
	}
	for wasOpen := false; ; {
		hr, err := v.helmRelease(ctx)
		if err != nil {
			return err
		}
		last := status.LastRun(hr)
		open := last.Name == name && last.Phase.Open()
		if err := picker.poll(ctx, pods); err != nil {
			return err
		}
		// A run's last lines come just after its outcome, so they get one more poll.
		if !v.Follow || !open && !wasOpen {
			return picker.conclude(last, open)
		}
		wasOpen = open
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// picker shows each line of one run once.
type picker struct {
	*viewer
	run   string
	shown map[string]bool
	// read holds the time of the last line that was read from each pod.
	read map[types.UID]time.Time
}

func (p *picker) poll(ctx context.Context, pods corev1client.PodInterface) error {
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: controllerSelector})
	if err != nil {
		return fmt.Errorf("listing the controller's pods: %w", err)
	}
	if len(list.Items) == 0 && len(p.shown) == 0 {
		return fmt.Errorf(
			"%w: run %s was inside the controller, which has no pod in namespace %s",
			ErrNoLog, p.run, p.Namespace,
		)
	}
	for _, pod := range list.Items {
		since, known := p.read[pod.UID]
		requests := []*corev1.PodLogOptions{{Container: controllerContainer}}
		if !since.IsZero() {
			requests[0].SinceTime = &metav1.Time{Time: since}
		}
		if states := pod.Status.ContainerStatuses; !known && len(states) > 0 && states[0].RestartCount > 0 {
			requests = []*corev1.PodLogOptions{{Container: controllerContainer, Previous: true}, requests[0]}
		}
		for _, request := range requests {
			stream, err := pods.GetLogs(pod.Name, request).Stream(ctx)
			if apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) {
				// The container has not started, or is gone.
				continue
			} else if err == nil {
				p.read[pod.UID], err = p.pick(stream, since)
				_ = stream.Close()
			}
			if err != nil {
				return fmt.Errorf("reading the log of pod %s: %w", pod.Name, err)
			}
		}
	}
	return nil
}

// pick shows the run's lines of a controller's log, and returns the time of the log's last line, or else since.
func (p *picker) pick(log io.Reader, since time.Time) (time.Time, error) {
	var last []byte
	for reader := bufio.NewReader(log); ; {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return since, err
		}
		if last = line; !bytes.Contains(line, []byte(p.run)) || p.shown[string(line)] {
			continue
		}
		text := fieldsOf(line)
		if text(local.RunKey) == p.run && text(local.ReleaseKey) == p.Release.String() && text(local.StepKey) != "" {
			if len(p.shown) == 0 {
				p.out.Heading("Run %s, inside the controller", p.run)
			}
			p.shown[string(line)] = true
			p.entry(
				step.Entry{
					Step:    text(local.StepKey),
					Level:   step.Level(text(local.KindKey)),
					Topic:   text(local.TopicKey),
					Message: text(slog.MessageKey),
				},
			)
		}
	}
	if at, err := time.Parse(time.RFC3339Nano, fieldsOf(last)(slog.TimeKey)); err == nil {
		since = at
	}
	return since, nil
}

// fieldsOf returns a getter of a JSON line's texts. A line that is not JSON has none.
func fieldsOf(line []byte) func(key string) string {
	var fields map[string]any
	_ = json.Unmarshal(line, &fields)
	return func(key string) string {
		text, _ := fields[key].(string)
		return text
	}
}

func (p *picker) conclude(last status.Run, open bool) error {
	switch {
	case open:
		p.out.Printf("Run %s is under way. Add -f to follow it", p.run)
	case len(p.shown) == 0:
		return fmt.Errorf(
			"%w: run %s is neither a PipelineRun nor in the controller's log, which is lost when its pod is replaced",
			ErrNoLog, p.run,
		)
	case last.Name == p.run && last.Phase == status.Succeeded:
		p.out.Printf("Run %s succeeded", p.run)
	case last.Name == p.run && last.Phase == status.Preempted:
		p.out.Printf("Run %s gave way to a newer state or a rollback", p.run)
	case last.Name == p.run:
		p.out.Printf("Run %s failed", p.run)
	}
	return nil
}
