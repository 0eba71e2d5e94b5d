package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chart/loader"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/test/internal/rig"
)

// As examples/hello has them.
const (
	name        = "hello"
	exampleFile = "examples/hello/release.yaml"
	chartFolder = "examples/hello/chart"
	repository  = "/examples"
)

const (
	upgrade = `{"spec":{"values":{"greeting":"Hello again"}}}`
	// sceneTimeout is longer than Helm's, whose own failure says more.
	sceneTimeout = 7 * time.Minute
)

// stage is a cluster to play the demo on, with what differs between one that runs pods and one that doesn't.
type stage struct {
	*terminal
	space    *rig.Space
	registry string
	// file is the YAML to apply.
	file string
	// follow shows the steps of the run that is about to start, until it ends.
	follow func(context.Context) error
	// answer shows what the release now says. It should be greeting.
	answer   func(ctx context.Context, greeting string) error
	farewell func(context.Context)
	close    func()
}

func (s *stage) play(ctx context.Context) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	s.scene("Apply a HelmRelease, and a run installs it")
	if err := s.change(ctx, "apply", "-f", s.file); err != nil {
		return err
	}
	s.scene("The outcome is on the HelmRelease")
	if err := s.run(ctx, helmrun, "status", name, "-n", s.space.Name); err != nil {
		return err
	}
	if err := s.ask(ctx); err != nil {
		return err
	}
	s.scene("Change a value, and a run shows the diff and upgrades")
	if err := s.change(ctx, "patch", "helmrelease", name, "--type=merge", "-p", upgrade); err != nil {
		return err
	}
	if err := s.ask(ctx); err != nil {
		return err
	}
	s.farewell(ctx)
	return nil
}

// prepare removes the last demo's release, and nothing else that is in its namespace, and pushes the chart.
func (s *stage) prepare(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sceneTimeout)
	defer cancel()
	c, namespace := s.space.Client, &corev1.Namespace{}
	if c.Get(ctx, client.ObjectKey{Name: s.space.Name}, namespace) == nil && namespace.DeletionTimestamp != nil {
		if err := s.space.AwaitGone(ctx); err != nil {
			return err
		}
	}
	err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.space.Name}})
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating namespace %s: %w", s.space.Name, err)
	}
	leftover := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: s.space.Name, Name: name}}
	if err := c.Delete(ctx, leftover); err == nil {
		s.Printf("Uninstalling the last demo's release first.")
	} else if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the last demo's HelmRelease: %w", err)
	}
	if _, err := s.space.Await(ctx, func(releases rig.Releases) bool { return releases[name] == nil }); err != nil {
		return err
	}
	chart, err := loader.LoadDir(filepath.Join(s.dir, chartFolder))
	if err != nil {
		return fmt.Errorf("reading %s: %w", chartFolder, err)
	}
	if err := rig.Push(chart, s.registry+repository); err != nil {
		return err
	}
	s.Printf("Pushed %s to oci://%s%s.", chartFolder, s.registry, repository)
	return nil
}

// change runs kubectl, and follows the run that comes of it.
func (s *stage) change(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, sceneTimeout)
	defer cancel()
	if err := s.run(ctx, kubectl, append(args, "-n", s.space.Name)...); err != nil {
		return err
	}
	if err := s.follow(ctx); err != nil {
		return err
	}
	return s.awaitReady(ctx)
}

// awaitReady waits for the verdict on the present spec, and fails unless that is Ready.
func (s *stage) awaitReady(ctx context.Context) error {
	releases, err := s.space.Await(ctx, func(releases rig.Releases) bool {
		hr := releases[name]
		return hr != nil && status.Ready(hr).ObservedGeneration == hr.Generation &&
			status.Ready(hr).Status != metav1.ConditionUnknown
	})
	if err == nil && !rig.Ready(releases[name]) {
		return fmt.Errorf("HelmRelease %s/%s is not Ready: %s",
			s.space.Name, name, status.Ready(releases[name]).Message)
	}
	return err
}

func (s *stage) ask(ctx context.Context) error {
	var hr helmv2.HelmRelease
	if err := s.space.Client.Get(ctx, client.ObjectKey{Namespace: s.space.Name, Name: name}, &hr); err != nil {
		return err
	}
	return s.answer(ctx, fmt.Sprint(hr.GetValues()["greeting"]))
}
