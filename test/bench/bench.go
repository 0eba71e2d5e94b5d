package main

import (
	"context"
	"errors"
	"path/filepath"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/toolbox"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

// bench measures the sandbox's controller.
type bench struct {
	cluster         *kube.Cluster
	core            corev1client.CoreV1Interface
	registry, image string
	charts          map[string]*chart.Chart
	// prefix begins the names of the rounds' namespaces.
	prefix string
}

func newBench(box *sandbox.Sandbox) (*bench, error) {
	root, err := toolbox.Root()
	if err != nil {
		return nil, err
	}
	b := &bench{registry: box.Registry, image: box.Image, prefix: "bench", charts: map[string]*chart.Chart{}}
	for _, name := range []string{"small", "four", "workload"} {
		if b.charts[name], err = loader.LoadDir(filepath.Join(root, "test", "bench", "charts", name)); err != nil {
			return nil, err
		}
	}
	if b.cluster, err = kube.New(box.Config); err != nil {
		return nil, err
	}
	b.core, err = corev1client.NewForConfig(box.Config)
	return b, err
}

// inSpace calls measure with a new namespace that has a repository of c.
// It returns once the cluster has nothing left to do for that namespace.
func (b *bench) inSpace(ctx context.Context, c *chart.Chart, measure func(context.Context, *rig.Space) error) (err error) {
	space, err := rig.NewSpace(ctx, b.cluster, b.prefix)
	if err != nil {
		return err
	}
	defer func() {
		removal := space.Remove(ctx)
		if removal == nil && ctx.Err() == nil {
			removal = space.AwaitGone(ctx)
		}
		err = errors.Join(err, removal)
	}()
	// A repository of the round's own, so that the controller has yet to poll it.
	repository := b.registry + "/" + space.Name
	if err := rig.Push(c, repository); err != nil {
		return err
	}
	if err := space.Create(ctx, space.Repository(repository)); err != nil {
		return err
	}
	return measure(ctx, space)
}
