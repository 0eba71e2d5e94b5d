package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox/internal/node"
)

const (
	argoNamespace  = "argo"
	argoController = "workflow-controller"
	argoExecutor   = "argoexec"
)

// argoManifests are patterns under the module's manifests/. The full CRDs would add megabytes to the OpenAPI
// document, which every Helm action downloads.
var argoManifests = []string{
	"base/crds/minimal/argoproj.io_*.yaml",
	"cluster-install-no-crds/workflow-controller-rbac/workflow-*.yaml",
	"base/workflow-controller/workflow-*.yaml",
}

// installArgo leaves the executor as it comes, with no securityContext, to show that helmrun's templates need none.
func (c *cluster) installArgo(ctx context.Context) error {
	refs := map[string]string{}
	for _, command := range []string{argoController, argoExecutor} {
		binary, err := toolbox.Path(ctx, toolbox.Argo(command))
		if err != nil {
			return err
		}
		spec := images.Spec{
			Layers: [][]images.File{{images.Executable("/bin/"+command, binary)}},
			Env:    []string{"PATH=/bin"},
		}
		if refs[command], err = push(ctx, node.Registry+"/argo/"+command+":v"+toolbox.ArgoVersion, spec); err != nil {
			return err
		}
	}
	objects, err := argoObjects(ctx)
	if err != nil {
		return err
	}
	manifests := fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", argoNamespace)
	for _, object := range objects {
		if err := placeArgo(object, refs); err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
		text, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		manifests += "\n---\n" + string(text)
	}
	if err := c.applyOnce(ctx, argoNamespace, manifests); err != nil {
		return err
	}
	return c.await(ctx, c.rolledOut(argoNamespace, argoController))
}

func argoObjects(ctx context.Context) ([]*unstructured.Unstructured, error) {
	source, err := toolbox.ArgoSource(ctx)
	if err != nil {
		return nil, err
	}
	var manifests strings.Builder
	for _, pattern := range argoManifests {
		paths, err := filepath.Glob(filepath.Join(source, "manifests", pattern))
		if len(paths) == 0 {
			return nil, errors.Join(fmt.Errorf("%s has no manifests/%s", source, pattern), err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&manifests, "\n---\n%s", text)
		}
	}
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests.String())); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}

// placeArgo fills in what Argo's manifests leave to Kustomize: the namespace and the images.
func placeArgo(object *unstructured.Unstructured, refs map[string]string) error {
	// The client drops it from an object that has none.
	object.SetNamespace(argoNamespace)
	subjects, _ := object.Object["subjects"].([]any)
	for _, subject := range subjects {
		if fields, ok := subject.(map[string]any); ok {
			fields["namespace"] = argoNamespace
		}
	}
	if object.GetKind() != "Deployment" {
		return nil
	}
	return unstructured.SetNestedSlice(object.Object, []any{map[string]any{
		"name":    argoController,
		"image":   refs[argoController],
		"command": []any{argoController, "--executor-image=" + refs[argoExecutor]},
		"env": []any{
			// On a busy machine the one replica would lose its Lease.
			map[string]any{"name": "LEADER_ELECTION_DISABLE", "value": "true"},
			// Argo was released with a client-go that lists before it watches.
			map[string]any{"name": "KUBE_FEATURE_WatchListClient", "value": "false"},
			// By default each change in a pod waits 10 s to be noticed.
			map[string]any{"name": "DEFAULT_REQUEUE_TIME", "value": "1s"},
		},
	}}, "spec", "template", "spec", "containers")
}
