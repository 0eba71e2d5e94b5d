package main

import (
	"context"
	"errors"
	"path/filepath"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

// bench measures the sandbox's controller.
type bench struct {
	box             *sandbox.Sandbox
	root            string
	cluster         *kube.Cluster
	core            corev1client.CoreV1Interface
	registry, image string
	charts          map[string]*chart.Chart
	// prefix begins the names of the rounds' namespaces.
	prefix string
	// fluxPIDs are Flux's processes, while they run.
	fluxPIDs []int
}

func newBench(box *sandbox.Sandbox) (*bench, error) {
	root, err := toolbox.Root()
	if err != nil {
		return nil, err
	}
	b := &bench{
		box:      box,
		root:     root,
		registry: box.Registry,
		image:    box.Image,
		prefix:   "bench",
		charts:   map[string]*chart.Chart{},
	}
	for _, name := range []string{"small", "four", "pod", "workload"} {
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
func (b *bench) inSpace(ctx context.Context, c *chart.Chart, measure func(context.Context, *rig.Space) error) error {
	var used litter
	space, err := b.newSpace(ctx, &used, c)
	if err == nil {
		err = measure(ctx, space)
	}
	return errors.Join(err, used.clear(ctx))
}

// newSpace adds a namespace to used. It has a repository of its own, which no controller has polled yet.
func (b *bench) newSpace(ctx context.Context, used *litter, charts ...*chart.Chart) (*rig.Space, error) {
	space, err := rig.NewSpace(ctx, b.cluster, b.prefix)
	if err != nil {
		return nil, err
	}
	*used = append(*used, space)
	repository := b.registry + "/" + space.Name
	for _, c := range charts {
		if err := rig.Push(c, repository); err != nil {
			return nil, err
		}
	}
	source := space.Repository(repository)
	source.Labels = benchLabels()
	return space, space.Create(ctx, source)
}
