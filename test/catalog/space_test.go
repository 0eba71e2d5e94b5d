package catalog

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox"
)

// space is a namespace that enforces the restricted Pod Security level, and has the roles of tasks/rbac.
type space struct {
	*releasetest.Rig
	box *sandbox.Sandbox
}

func newSpace(t *testing.T) *space {
	t.Helper()
	t.Parallel()
	box := sandbox.Require(t)
	s := &space{box: box, Rig: releasetest.New(t, releasetest.Cluster{
		Config: box.Config, Kubeconfig: box.Kubeconfig, Host: box.Host, Image: box.Image, Engine: names.LocalEngine,
	})}
	s.Apply(
		"{apiVersion: v1, kind: Namespace, " +
			"metadata: {name: $NS, labels: {pod-security.kubernetes.io/enforce: restricted}}}",
	)
	for _, role := range []string{"helm-deployer", "helm-viewer"} {
		s.Apply(s.read("tasks/rbac/" + role + ".yaml"))
	}
	s.AwaitObject("v1/ServiceAccount/default")
	return s
}

func (s *space) read(path string) string {
	s.T.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	s.Must(err)
	return string(data)
}

// sample starts catalog/KIND/NAME/samples/FILE.yaml, given as "KIND/NAME/FILE". Pairs of texts replace what it says of
// the world, such as addresses.
func (s *space) sample(name string, replace ...string) *run {
	s.T.Helper()
	text := s.read(filepath.Join("catalog", filepath.Dir(name), "samples", filepath.Base(name)+".yaml"))
	for pair := range slices.Chunk(replace, 2) {
		if !strings.Contains(text, pair[0]) {
			s.T.Fatalf("the sample %s does not say %q", name, pair[0])
		}
	}
	return s.start(strings.NewReplacer(replace...).Replace(text))
}

// start creates objects, the last of which is a TaskRun or a PipelineRun.
func (s *space) start(objects string) *run {
	s.T.Helper()
	parsed, err := manifest.Objects("#\n" + s.Expand(objects))
	s.Must(err)
	last := parsed[len(parsed)-1]
	template, kind := []string{"spec", "podTemplate"}, strings.TrimSuffix(last.GetKind(), "Run")
	if kind == "Pipeline" {
		template = []string{"spec", "taskRunTemplate", "podTemplate"}
	}
	// OpenShift picks such a user. Unlike OpenShift, this also takes away the home that the image sets.
	s.Must(
		unstructured.SetNestedField(
			last.Object,
			map[string]any{"runAsUser": int64(1000680000), "runAsGroup": int64(0)},
			append(template, "securityContext")...),
	)
	s.Must(
		unstructured.SetNestedField(
			last.Object,
			[]any{map[string]any{"name": "HOME", "value": "/"}},
			append(template, "env")...),
	)
	if name, _, _ := unstructured.NestedString(last.Object, "spec", strings.ToLower(kind)+"Ref", "name"); name != "" {
		s.install(kind, name)
	}
	for _, object := range parsed {
		object.SetNamespace(s.Namespace)
		s.Must(s.Client.Create(s.T.Context(), object))
	}
	s.T.Cleanup(func() {
		// The kubelet is spared the containers of a finished run at once.
		_ = s.Client.Delete(context.WithoutCancel(s.T.Context()), last)
	})
	return &run{space: s, kind: last.GetKind(), name: last.GetName()}
}

// install copies a Task, Pipeline or StepAction, with the sandbox's image in it, from helmrun's namespace.
func (s *space) install(kind, name string) {
	s.T.Helper()
	version := "tekton.dev/v1"
	if kind == "StepAction" {
		version += "beta1"
	}
	copied := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": version, "kind": kind, "metadata": map[string]any{"name": name, "namespace": s.Namespace},
		"spec": s.In(names.Namespace).Field(version+"/"+kind+"/"+name, "spec"),
	}}
	s.Must(client.IgnoreAlreadyExists(s.Client.Create(s.T.Context(), copied)))
}

// run is a TaskRun or a PipelineRun.
type run struct {
	*space
	kind, name string
}

// outcome is how a run ended.
type outcome struct {
	succeeded bool
	results   map[string]any
	// log has the run's own message, and the logs of all its steps.
	log string
}

func (r *run) await() outcome {
	r.T.Helper()
	ref := "tekton.dev/v1/" + r.kind + "/" + r.name
	var condition map[string]any
	testenv.Eventually(r.T, 4*releasetest.Patience, func() error {
		if conditions, _ := r.Field(ref, "status", "conditions").([]any); len(conditions) > 0 {
			condition, _ = conditions[0].(map[string]any)
		}
		if condition["status"] != "True" && condition["status"] != "False" {
			return fmt.Errorf("%s has not ended: %v", ref, condition)
		}
		return nil
	})
	ended := outcome{
		succeeded: condition["status"] == "True",
		results:   map[string]any{},
		log:       fmt.Sprintln(condition["message"]),
	}
	results, _ := r.Field(ref, "status", "results").([]any)
	for _, item := range results {
		result, _ := item.(map[string]any)
		ended.results[fmt.Sprint(result["name"])] = result["value"]
	}
	var pods corev1.PodList
	label := "tekton.dev/" + strings.ToLower(r.kind[:1]) + r.kind[1:]
	r.Must(r.Client.List(r.T.Context(), &pods, client.InNamespace(r.Namespace), client.MatchingLabels{label: r.name}))
	for _, pod := range pods.Items {
		ended.log += r.CLI(toolbox.Kubectl, "logs", pod.Name, "--all-containers", "--ignore-errors")
	}
	return ended
}

// expect waits for the run, and checks how it ended and what it said.
func (r *run) expect(succeeds bool, texts ...string) outcome {
	r.T.Helper()
	ended := r.await()
	if ended.succeeded != succeeds {
		r.T.Fatalf("success of %s is %t:\n%s", r.name, ended.succeeded, ended.log)
	}
	for _, text := range texts {
		if !strings.Contains(ended.log, r.Expand(text)) {
			r.T.Errorf("the log of %s lacks %q:\n%s", r.name, text, ended.log)
		}
	}
	return ended
}

// of returns some results, with spaces between them.
func (o outcome) of(names ...string) string {
	found := make([]string, len(names))
	for i, name := range names {
		found[i] = fmt.Sprint(o.results[name])
	}
	return strings.Join(found, " ")
}
