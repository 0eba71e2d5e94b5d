package triggers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/test/sandbox"
)

// requireTriggers uses the cluster's Tekton Triggers, or installs it until the test ends. Triggers is an optional peer,
// so without it the test is skipped even with CI=true.
func requireTriggers(r *rig, box *sandbox.Sandbox) {
	_, err := r.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: "triggers.tekton.dev", Kind: "EventListener"})
	if !meta.IsNoMatchError(err) {
		r.Must(err)
		return
	}
	bin, config := os.Getenv("TRIGGERS_BIN"), os.Getenv("TRIGGERS_CONFIG")
	if bin == "" || config == "" {
		r.T.Skip(
			"the cluster has no Tekton Triggers: " +
				"set TRIGGERS_BIN and TRIGGERS_CONFIG to the folders of its binaries and its manifests",
		)
	}
	var references []string
	for _, command := range []string{"controller", "webhook", "eventlistenersink", "interceptors"} {
		path := "/ko-app/" + command
		image, err := images.Builder{}.Build(images.Spec{
			Layers: [][]images.File{{images.Executable(path, filepath.Join(bin, command))}}, Entrypoint: []string{path},
		})
		r.Must(err)
		pushed, err := images.Push(r.T.Context(), image, box.Registry+"/tekton-triggers/"+command+":test")
		r.Must(err)
		references = append(references, "ko://github.com/tektoncd/triggers/cmd/"+command, pushed)
	}
	r.T.Cleanup(func() { removeLeases(r) })
	for _, folder := range []string{config, filepath.Join(config, "interceptors")} {
		r.Install(readManifests(r.T, folder, strings.NewReplacer(references...)))
	}
	for _, name := range []string{"controller", "webhook", "core-interceptors"} {
		awaitDeployment(r.In("tekton-pipelines"), "tekton-triggers-"+name)
	}
	// A ready webhook is not yet in force, and a Trigger that has missed its defaults is never served.
	eventually(r, func() error {
		probe := parse(r,
			`{apiVersion: triggers.tekton.dev/v1beta1, kind: Trigger, metadata: {namespace: default, name: probe},
  spec: {interceptors: [{ref: {name: cel}}], template: {ref: none}}}`)[0]
		err := r.Client.Create(r.T.Context(), probe, client.DryRunAll)
		if err != nil || !strings.Contains(fmt.Sprint(probe.Object), "ClusterInterceptor") {
			return fmt.Errorf("the webhook of Triggers sets no defaults: %w", err)
		}
		return nil
	})
}

func readManifests(t testing.TB, folder string, images *strings.Replacer) (objects []*unstructured.Unstructured) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	if len(paths) == 0 {
		t.Fatalf("%s holds no manifests: %v", folder, err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		found, err := manifest.Objects(images.Replace(string(text)))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		objects = append(objects, found...)
	}
	return objects
}

func parse(r *rig, text string) []*unstructured.Unstructured {
	r.T.Helper()
	objects, err := manifest.Objects("#\n" + text)
	r.Must(err)
	return objects
}

func eventually(r *rig, check func() error) {
	r.T.Helper()
	testenv.Eventually(r.T, 2*releasetest.Patience, check)
}

// removeLeases deletes those of Triggers' leader elections, which are in no manifest.
func removeLeases(r *rig) {
	for _, lease := range list(r.In("tekton-pipelines"), "coordination.k8s.io/v1", "Lease") {
		holder, _, _ := unstructured.NestedString(lease.Object, "spec", "holderIdentity")
		if strings.Contains(lease.GetName()+holder, "triggers") {
			r.Uninstall([]*unstructured.Unstructured{&lease})
		}
	}
}

func list(r *rig, apiVersion, kind string, options ...client.ListOption) []unstructured.Unstructured {
	r.T.Helper()
	var found unstructured.UnstructuredList
	found.SetAPIVersion(apiVersion)
	found.SetKind(kind + "List")
	r.Must(
		r.Client.List(
			context.WithoutCancel(r.T.Context()),
			&found,
			append(options, client.InNamespace(r.Namespace))...),
	)
	return found.Items
}

func awaitDeployment(r *rig, name string) {
	r.T.Helper()
	ref := "apps/v1/Deployment/" + name
	eventually(r, func() error {
		if r.Object(ref) == nil {
			return fmt.Errorf("%s has no Deployment %s", r.Namespace, name)
		}
		if r.Field(ref, "status", "availableReplicas") == nil {
			return fmt.Errorf("%s of %s is not available: %v", ref, r.Namespace, r.Field(ref, "status"))
		}
		return nil
	})
}
