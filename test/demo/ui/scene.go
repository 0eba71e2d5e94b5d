package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v3/pkg/chart/loader"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

const (
	fillTimeout = 10 * time.Minute
	repository  = "/demo-ui"
)

// scene is three namespaces of the sandbox. In the YAML that its stories take, $IMAGE stands for an image that pods
// can run, and $SHOP and $PLATFORM for those namespaces.
type scene struct {
	box                  *sandbox.Sandbox
	shop, platform, edge *rig.Space
}

func newScene(box *sandbox.Sandbox, cluster *kube.Cluster, prefix string) *scene {
	space := func(name string) *rig.Space { return &rig.Space{Cluster: cluster, Name: prefix + name} }
	return &scene{box: box, shop: space("shop"), platform: space("platform"), edge: space("edge")}
}

func (s *scene) spaces() []*rig.Space { return []*rig.Space{s.shop, s.platform, s.edge} }

func (s *scene) expand(text string) string {
	return strings.NewReplacer("$IMAGE", s.box.Image, "$SHOP", s.shop.Name, "$PLATFORM", s.platform.Name).Replace(text)
}

// fill replaces whatever an earlier run has left.
func (s *scene) fill(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fillTimeout)
	defer cancel()
	if err := s.clear(ctx); err != nil {
		return err
	}
	for _, space := range s.spaces() {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: space.Name}}
		if err := space.Create(ctx, namespace, space.Repository(s.box.Registry+repository)); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, told := range s.stories() {
		group.Go(func() error {
			for _, step := range told.steps {
				if err := step(ctx, told); err != nil {
					return fmt.Errorf("%s/%s: %w", told.space.Name, told.name, err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *scene) clear(ctx context.Context) error {
	// The set goes first, or it would make its HelmReleases again.
	set := &v1alpha1.HelmReleaseSet{ObjectMeta: metav1.ObjectMeta{Namespace: s.edge.Name, Name: setName}}
	if err := deleteAndWait(ctx, s.edge.Client, set); err != nil {
		return err
	}
	group, removing := errgroup.WithContext(ctx)
	for _, space := range s.spaces() {
		group.Go(func() error {
			if err := space.Remove(removing); err != nil {
				return err
			}
			return space.AwaitGone(removing)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: s.expand(volumeName)}}
	return deleteAndWait(ctx, s.edge.Client, volume)
}

func deleteAndWait(ctx context.Context, c client.Client, object client.Object) error {
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		err := c.Delete(ctx, object)
		return err != nil, client.IgnoreNotFound(err)
	})
}

// push publishes the one chart under a name and a version.
func (s *scene) push(name, version string) error {
	root, err := toolbox.Root()
	if err != nil {
		return err
	}
	chart, err := loader.LoadDir(filepath.Join(root, "test", "demo", "ui", "chart"))
	if err != nil {
		return err
	}
	chart.Metadata.Name, chart.Metadata.Version = name, version
	return rig.Push(chart, s.box.Registry+repository)
}

// clusterSecret makes the sandbox a cluster of the set, under another name.
func (s *scene) clusterSecret(name, wave string) step {
	return func(ctx context.Context, told story) error {
		kubeconfig, err := os.ReadFile(s.box.Kubeconfig)
		if err != nil {
			return err
		}
		return told.space.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: told.space.Name,
				Name:      name,
				Labels:    map[string]string{v1alpha1.ClusterLabel: name, "wave": wave},
			},
			Data: map[string][]byte{"value": kubeconfig},
		})
	}
}
