package install

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/run/step"
)

const pollInterval = 200 * time.Millisecond

// work is what an install and an uninstall share.
type work struct {
	*ClusterState
	log *journal
}

// journal says what is being done, and keeps the warnings for the result.
type journal struct {
	sink     step.Sink
	warnings []string
}

func newJournal(sink step.Sink) *journal { return &journal{sink: sink, warnings: []string{}} }

func (j *journal) Infof(topic, format string, args ...any) {
	j.sink(step.Entry{Level: step.Info, Topic: topic, Message: fmt.Sprintf(format, args...)})
}

func (j *journal) Warnf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	j.warnings = append(j.warnings, message)
	j.sink(step.Entry{Level: step.Warning, Topic: "warning", Message: message})
}

// await calls try until it fails, or no longer says what it is waiting for.
func (w work) await(ctx context.Context, timeout time.Duration, try func() (pending string, err error)) error {
	for deadline := time.Now().Add(timeout); ; {
		pending, err := try()
		if pending == "" || err != nil {
			return err
		} else if time.Now().After(deadline) {
			return fmt.Errorf("after %s, %s", timeout, pending)
		}
		w.log.sink(step.Entry{Level: step.Progress, Topic: "waiting", Message: pending})
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while %s", context.Cause(ctx), pending)
		case <-time.After(pollInterval):
		}
	}
}

func (w work) delete(ctx context.Context, object *unstructured.Unstructured) error {
	err := w.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}
