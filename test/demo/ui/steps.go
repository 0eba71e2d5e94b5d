package main

import (
	"context"
	"fmt"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/test/internal/rig"
)

// A story brings one HelmRelease, or one set, into its state. Its chart has the same name.
type story struct {
	*scene
	space *rig.Space
	// kind is the start of the object's YAML.
	kind, name string
	steps      []step
}

type step func(context.Context, story) error

const (
	releaseKind = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease"
	setKind     = "apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet"
)

// object reads YAML, with a merge patch over it, and puts it in the story's namespace.
func (s story) object(text, patch string) (*unstructured.Unstructured, error) {
	base, err := yaml.YAMLToJSON([]byte(s.expand(text)))
	if err != nil {
		return nil, err
	}
	over, err := yaml.YAMLToJSON([]byte(s.expand(patch)))
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(base, over)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	err = object.UnmarshalJSON(merged)
	object.SetNamespace(s.space.Name)
	return object, err
}

func (s story) own() string { return fmt.Sprintf("{%s, metadata: {name: %s}}", s.kind, s.name) }

func create(text string) step {
	return func(ctx context.Context, s story) error {
		object, err := s.object(text, "{}")
		if err != nil {
			return err
		}
		return s.space.Create(ctx, object)
	}
}

// edit merges a patch into the object that text names.
func edit(text, patch string) step {
	return func(ctx context.Context, s story) error {
		object, err := s.object(text, patch)
		if err != nil {
			return err
		}
		data, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		return s.space.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, data),
			client.FieldOwner("kubectl-edit"))
	}
}

func change(patch string) step {
	return func(ctx context.Context, s story) error { return edit(s.own(), patch)(ctx, s) }
}

func publish(version string) step {
	return func(_ context.Context, s story) error { return s.push(s.name, version) }
}

// install publishes a version, and creates a HelmRelease of it on the local engine, with a patch over that.
func install(version, patch string) step {
	return func(ctx context.Context, s story) error {
		object, err := s.object(fmt.Sprintf(`{%s, metadata: {name: %s, annotations: {helmrun.dev/engine: local}},
			spec: {interval: 1h, chart: {spec: {chart: %[2]s, version: %s,
				sourceRef: {kind: HelmRepository, name: charts}}}}}`,
			s.kind, s.name, version), patch)
		if err == nil {
			err = s.push(s.name, version)
		}
		if err != nil {
			return err
		}
		return s.space.Create(ctx, object)
	}
}

// await waits for a condition of the object's present generation, given as Type=Status or Type/Reason.
func await(wanted string) step {
	return func(ctx context.Context, s story) error {
		object, err := s.object(s.own(), "{}")
		if err != nil {
			return err
		}
		var conditions []any
		err = wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			err := s.space.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
			conditions, _, _ = unstructured.NestedSlice(object.Object, "status", "conditions")
			for _, item := range conditions {
				c, _ := item.(map[string]any)
				byStatus, byReason := fmt.Sprint(c["type"], "=", c["status"]), fmt.Sprint(c["type"], "/", c["reason"])
				if c["observedGeneration"] == object.GetGeneration() && (wanted == byStatus || wanted == byReason) {
					return true, nil
				}
			}
			return false, client.IgnoreNotFound(err)
		})
		if err != nil {
			return fmt.Errorf("waiting for %s: %w. Its conditions are %v", wanted, err, conditions)
		}
		return nil
	}
}

// of runs a step for another release.
func of(space *rig.Space, name string, do step) step {
	return func(ctx context.Context, s story) error {
		s.space, s.name = space, name
		return do(ctx, s)
	}
}
