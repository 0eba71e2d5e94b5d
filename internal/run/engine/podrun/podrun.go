// Package podrun is what the tekton and argo engines share: runs that are objects in helmrun's namespace, and that
// another controller carries out in pods.
package podrun

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// Kind describes an engine's runs.
type Kind struct {
	// Name is the objects' kind, and Product is what must be installed for it to exist.
	Name, Product string
	New           func() client.Object
	NewList       func() client.ObjectList
	State         func(client.Object) State
	// Slim drops from a run what State doesn't read.
	Slim func(client.Object)
}

// State is what a run's own object tells.
type State struct {
	engine.Run
	Release types.NamespacedName
}

// Store keeps the runs in one namespace. It has all of engine.Engine but Submit and Find.
type Store struct {
	Client    client.WithWatch
	Namespace string
	kind      Kind
	informer  cache.SharedIndexInformer
}

// NewStore returns a store that works before the cluster has the kind. wake is not called until Start.
func NewStore(c client.WithWatch, namespace string, kind Kind, wake engine.Wake) (*Store, error) {
	s := &Store{Client: c, Namespace: namespace, kind: kind}
	return s, s.newInformer(wake)
}

// Start implements engine.Engine.
func (s *Store) Start(ctx context.Context) error {
	s.informer.RunWithContext(ctx)
	return nil
}

func releaseLabels(release types.NamespacedName) map[string]string {
	return map[string]string{
		names.RunNamespaceLabel: release.Namespace,
		names.RunNameLabel:      names.LabelValue(release.Name),
	}
}

// Labels returns the labels of the run for a request, and of its pods.
func Labels(request engine.Request) map[string]string {
	set := releaseLabels(request.Release)
	if request.Shard != "" {
		set[names.ShardLabel] = request.Shard
	}
	return set
}

// Param is one of a run's parameters.
type Param struct{ Name, Value string }

// Params returns the parameters of the run for a request.
func Params(request engine.Request) []Param {
	params := []Param{{names.HelmReleaseParam, request.Release.String()}}
	if request.Pin != "" {
		params = append(params, Param{names.SourceRevisionParam, request.Pin})
	}
	if request.Revision > 0 {
		params = append(params, Param{names.RevisionParam, strconv.Itoa(request.Revision)})
	}
	return params
}

// ParseRelease reads the parameter helmrelease.
func ParseRelease(param string) types.NamespacedName {
	namespace, name, _ := strings.Cut(param, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// Create gives run the request's name, adds the request's labels, and creates it.
func (s *Store) Create(ctx context.Context, request engine.Request, run client.Object) error {
	run.SetNamespace(s.Namespace)
	run.SetName(request.Name)
	run.SetLabels(labels.Merge(run.GetLabels(), Labels(request)))
	err := s.Client.Create(ctx, run)
	if kube.Missing(err) {
		return fmt.Errorf(
			"this cluster has no %s. Install it, or set the annotation %s: %s",
			s.kind.Product, names.EngineAnnotation, names.LocalEngine,
		)
	}
	return client.IgnoreAlreadyExists(err)
}

// Get returns one of a release's runs from the API server, or nil.
func (s *Store) Get(ctx context.Context, release types.NamespacedName, name string) (client.Object, error) {
	run := s.kind.New()
	err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, run)
	if kube.Missing(err) || err == nil && s.kind.State(run).Release != release {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", s.kind.Name, name, err)
	}
	return run, nil
}

// Runs implements engine.Engine.
func (s *Store) Runs(ctx context.Context, release types.NamespacedName) ([]engine.Run, error) {
	var runs []engine.Run
	if s.informer.HasSynced() {
		cached, err := s.informer.GetIndexer().ByIndex(releaseIndex, release.String())
		for _, item := range cached {
			runs = append(runs, s.stateOf(item).Run)
		}
		return runs, err
	}
	listed, err := s.list(ctx, client.MatchingLabels(releaseLabels(release)))
	for _, run := range listed {
		runs = append(runs, s.kind.State(run).Run)
	}
	return runs, err
}

func (s *Store) list(ctx context.Context, selector client.ListOption) ([]client.Object, error) {
	list := s.kind.NewList()
	if err := s.Client.List(ctx, list, client.InNamespace(s.Namespace), selector); err != nil && !kube.Missing(err) {
		return nil, fmt.Errorf("listing %ss: %w", s.kind.Name, err)
	}
	var runs []client.Object
	err := meta.EachListItem(list, func(item runtime.Object) error {
		runs = append(runs, s.asRun(item))
		return nil
	})
	return runs, err
}

// Abandon implements engine.Engine. It deletes the run, since cancelling one needs the engine's controller.
func (s *Store) Abandon(ctx context.Context, name string) error {
	return client.IgnoreNotFound(s.Client.Delete(ctx, s.named(name)))
}

func (s *Store) named(name string) client.Object {
	run := s.kind.New()
	run.SetNamespace(s.Namespace)
	run.SetName(name)
	return run
}

// Unscheduled gives the scheduler's words on a pod that it can't place, or "".
func Unscheduled(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return fmt.Sprintf("pod %s is unschedulable: %s", pod.Name, condition.Message)
		}
	}
	return ""
}
