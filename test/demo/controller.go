package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/go-logr/logr/funcr"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/controller/helmrelease"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine/local"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/test/internal/rig"
)

const (
	// backlog is far more lines than a run of the example logs.
	backlog  = 1000
	lastStep = "status"
)

// embedded is the controller, in this process. It has no pod for helmrun logs to read, so the demo shows its log.
type embedded struct {
	entries chan step.Entry
	// ended is closed when the controller has stopped, and err says why.
	ended  chan struct{}
	err    error
	cancel context.CancelFunc
}

func startController(ctx context.Context, cluster *kube.Cluster) (*embedded, error) {
	home := rig.Space{Cluster: cluster, Name: names.Namespace}
	err := home.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home.Name}}, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: home.Name, Name: names.PolicyConfigMap},
		// A bare API server has neither helmrun's chart nor the controller that aggregates roles.
		Data: map[string]string{policy.Key: "namespaceRole: cluster-admin"},
	})
	if err != nil {
		return nil, err
	}
	var opts helmrelease.Options
	opts.AddFlags(pflag.NewFlagSet("", pflag.ContinueOnError))
	opts.Engines, opts.HealthAddr, opts.MetricsAddr = []string{names.LocalEngine}, "0", "0"

	e := &embedded{entries: make(chan step.Entry, backlog), ended: make(chan struct{})}
	ctx, e.cancel = context.WithCancel(ctx)
	go func() {
		defer close(e.ended)
		e.err = helmrelease.Run(ctx, cluster, opts, funcr.NewJSON(e.collect, funcr.Options{}))
	}()
	return e, nil
}

func (e *embedded) stop() {
	e.cancel()
	<-e.ended
}

// collect keeps the lines that are a run's log. It never blocks, as nobody reads them once the story is told.
func (e *embedded) collect(line string) {
	var fields map[string]any
	_ = json.Unmarshal([]byte(line), &fields)
	text := func(key string) string {
		value, _ := fields[key].(string)
		return value
	}
	entry := step.Entry{
		Step:    text(local.StepKey),
		Level:   step.Level(text(local.KindKey)),
		Topic:   text(local.TopicKey),
		Message: text("msg"),
	}
	if entry.Step != "" {
		select {
		case e.entries <- entry:
		default:
		}
	}
}

// follow shows a run's log up to its last step, or until outcome fails, as it may with no run at all.
func (e *embedded) follow(ctx context.Context, out *console.Console, outcome func(context.Context) error) error {
	defer out.Close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		if err := outcome(ctx); err != nil {
			cancel(err)
		}
	}()
	out.Printf("\nFrom the controller's log:")
	for {
		select {
		case entry := <-e.entries:
			if out.Entry(entry); entry.Step == lastStep {
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-e.ended:
			return fmt.Errorf("the controller has stopped: %w", cmp.Or(e.err, context.Canceled))
		}
	}
}
