package rig

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine/tekton"
)

const (
	removalTimeout = 5 * time.Minute
	runPoll        = 200 * time.Millisecond
)

// Space is a namespace of HelmReleases.
type Space struct {
	*kube.Cluster
	Name string
}

// Releases holds the HelmReleases of a Space, by name.
type Releases map[string]*helmv2.HelmRelease

// NewSpace creates a namespace whose name begins with prefix.
func NewSpace(ctx context.Context, cluster *kube.Cluster, prefix string) (*Space, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix + "-"}}
	if err := cluster.Client.Create(ctx, namespace); err != nil {
		return nil, fmt.Errorf("creating a namespace: %w", err)
	}
	return &Space{Cluster: cluster, Name: namespace.Name}, nil
}

// Create creates objects in order.
func (s *Space) Create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := s.Client.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %T %s: %w", object, client.ObjectKeyFromObject(object), err)
		}
	}
	return nil
}

// Await watches the HelmReleases until done accepts them. If ctx ends first, the error says where each one stands.
func (s *Space) Await(ctx context.Context, done func(Releases) bool) (Releases, error) {
	releases := Releases{}
	for {
		finished, err := s.follow(ctx, releases, done)
		switch {
		case finished:
			return releases, nil
		case ctx.Err() != nil:
			return releases, fmt.Errorf("waiting for the HelmReleases of namespace %s: %w%s",
				s.Name, context.Cause(ctx), releases)
		case err != nil:
			return releases, fmt.Errorf("watching the HelmReleases of namespace %s: %w", s.Name, err)
		}
	}
}

// follow keeps releases up to date for as long as one watch lasts.
func (s *Space) follow(ctx context.Context, releases Releases, done func(Releases) bool) (bool, error) {
	var list helmv2.HelmReleaseList
	if err := s.Client.List(ctx, &list, client.InNamespace(s.Name)); err != nil {
		return false, err
	}
	clear(releases)
	for i := range list.Items {
		releases[list.Items[i].Name] = &list.Items[i]
	}
	changes, err := s.Client.Watch(ctx, &list, &client.ListOptions{
		Namespace: s.Name, Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion},
	})
	if err != nil {
		return false, err
	}
	defer changes.Stop()
	for !done(releases) {
		event := <-changes.ResultChan()
		hr, ok := event.Object.(*helmv2.HelmRelease)
		switch {
		case !ok:
			return false, nil
		case event.Type == watch.Deleted:
			delete(releases, hr.Name)
		default:
			releases[hr.Name] = hr
		}
	}
	return true, nil
}

// String gives each release's Ready condition, on an indented line of its own.
func (r Releases) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(r)) {
		ready := status.Ready(r[name])
		if ready.Message == "" {
			ready.Message = "no controller has looked at it. Is helmrun running?"
		}
		fmt.Fprintf(&text, "\n  %s: Ready=%s: %s", name, ready.Status, ready.Message)
	}
	return text.String()
}

// Ready says whether hr is Ready with its present spec.
func Ready(hr *helmv2.HelmRelease) bool {
	ready := status.Ready(hr)
	return ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == hr.Generation
}

// Remove deletes the HelmReleases, waits until they are gone and their runs have ended, and deletes those runs and the
// namespace. It does so even if ctx has ended. A Space that does not exist counts as removed.
func (s *Space) Remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTimeout)
	defer cancel()
	if err := s.Client.DeleteAllOf(ctx, &helmv2.HelmRelease{}, client.InNamespace(s.Name)); err != nil {
		return fmt.Errorf("deleting the HelmReleases of namespace %s: %w", s.Name, err)
	}
	if _, err := s.Await(ctx, func(left Releases) bool { return len(left) == 0 }); err != nil {
		return err
	}
	if err := s.removeRuns(ctx); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("removing the PipelineRuns of namespace %s: %w", s.Name, err)
	}
	err := s.Client.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting namespace %s: %w", s.Name, err)
	}
	return nil
}

// Runs returns the PipelineRuns that the controller started for the Space.
func (s *Space) Runs(ctx context.Context) ([]tektonv1.PipelineRun, error) {
	c, err := tekton.NewClient(s.Cluster)
	if err != nil {
		return nil, err
	}
	var list tektonv1.PipelineRunList
	err = c.List(
		ctx, &list, client.InNamespace(names.Namespace), client.MatchingLabels{names.RunNamespaceLabel: s.Name},
	)
	return list.Items, err
}

// AwaitRuns returns when none of Runs is live. A run ends a moment after it has written its outcome.
func (s *Space) AwaitRuns(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, runPoll, true, func(ctx context.Context) (bool, error) {
		runs, err := s.Runs(ctx)
		return !slices.ContainsFunc(runs, func(run tektonv1.PipelineRun) bool { return !run.IsDone() }), err
	})
}

func (s *Space) removeRuns(ctx context.Context) error {
	if err := s.AwaitRuns(ctx); err != nil {
		return err
	}
	c, err := tekton.NewClient(s.Cluster)
	if err != nil {
		return err
	}
	return c.DeleteAllOf(ctx, &tektonv1.PipelineRun{},
		client.InNamespace(names.Namespace), client.MatchingLabels{names.RunNamespaceLabel: s.Name})
}

// AwaitGone returns when the namespace no longer exists, which takes Kubernetes some seconds after Remove.
func (s *Space) AwaitGone(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	err := wait.PollUntilContextCancel(ctx, runPoll, true, func(ctx context.Context) (bool, error) {
		err := s.Client.Get(ctx, client.ObjectKey{Name: s.Name}, &corev1.Namespace{})
		return err != nil, client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("waiting for namespace %s to go: %w", s.Name, err)
	}
	return nil
}
