package argo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const patience = 3 * time.Minute

var web = types.NamespacedName{Namespace: "shop", Name: "web"}

func TestMain(m *testing.M) { testenv.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func request(name string) engine.Request {
	return engine.Request{Name: name, Release: web, Pipeline: "helm-release", Timeout: time.Hour}
}

// write plays Argo's controller, which test/e2e has for real.
func write(t *testing.T, e *Engine, name, patch string) {
	t.Helper()
	run := newWorkflow()
	run.SetNamespace(e.Namespace)
	run.SetName(name)
	check(
		t,
		e.Client.Patch(t.Context(), run, client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON([]byte(patch))))),
	)
}

// The server has Argo's CRDs, but only once the engine has started without them.
func TestEngine(t *testing.T) {
	server := testenv.Shared(t)
	source, err := toolbox.ArgoSource(t.Context())
	testenv.Require(t, err)
	woken := make(chan types.NamespacedName, 100)
	e := must(
		New(
			must(kube.New(server.Config)),
			testenv.Namespace(t, server.Config),
			func(release types.NamespacedName) { woken <- release },
		),
	)
	go func(ctx context.Context) { _ = e.Start(ctx) }(t.Context())

	err = e.Submit(t.Context(), request("early"))
	if err == nil || !strings.Contains(err.Error(), "this cluster has no Argo Workflows") {
		t.Errorf("without Argo: %v", err)
	}
	if runs, run := must(e.Runs(t.Context(), web)), must(e.Find(t.Context(), web, "early")); runs != nil || run != nil {
		t.Errorf("without Argo, there are %v and %v", runs, run)
	}
	install := func(crd string) {
		paths := []string{filepath.Join(source, "manifests/base/crds", crd)}
		must(
			envtest.InstallCRDs(
				server.Config,
				envtest.CRDInstallOptions{Paths: paths, ErrorIfPathMissing: true, MaxTime: patience},
			),
		)
	}
	install("minimal/argoproj.io_workflows.yaml")

	t.Run("a run's life", func(t *testing.T) { followARun(t, e, woken) })
	t.Run("braces are refused", func(t *testing.T) {
		pinned := request("braces")
		pinned.Pin = "v{{=1+1}}@sha1:abc"
		err := e.Submit(t.Context(), pinned)
		if err == nil || !strings.Contains(err.Error(), "source-revision") ||
			must(e.Find(t.Context(), web, "braces")) != nil {
			t.Errorf("got %v", err)
		}
	})
	t.Run("no deadline, and the defaults undone", func(t *testing.T) {
		bare := request("bare")
		bare.Timeout = 0
		check(t, bare.Placement.Set("{allowAnyOS: true, allowSidecarInjection: true, allowEviction: true}"))
		check(t, e.Submit(t.Context(), bare))
		spec := field[map[string]any](must(e.Get(t.Context(), web, "bare")), "spec")
		got := fmt.Sprint(spec["activeDeadlineSeconds"], spec["nodeSelector"], spec["podMetadata"])
		if got != "<nil> <nil> map[labels:map[helmrun.dev/name:web helmrun.dev/namespace:shop]]" {
			t.Errorf("its deadline, nodeSelector and podMetadata are %s", got)
		}
	})
	t.Run("causes", func(t *testing.T) { nameCauses(t, e) })
	// Each full CRD costs the server seconds, and this one has a Workflow's spec too.
	install("full/argoproj.io_workflowtemplates.yaml")
	t.Run("the schema admits what we make", func(t *testing.T) { validate(t, e) })
}

func validate(t *testing.T, e *Engine) {
	admit := func(template *unstructured.Unstructured) error {
		template.SetNamespace(e.Namespace)
		template.SetKind("WorkflowTemplate")
		return e.Client.Create(t.Context(), template, client.DryRunAll,
			client.FieldValidation(metav1.FieldValidationStrict))
	}
	files := must(filepath.Glob(filepath.Join(testenv.Root(), "catalog/argo/*/*.yaml")))
	if len(files) == 0 {
		t.Fatal("there are no templates")
	}
	for _, file := range files {
		template := &unstructured.Unstructured{}
		check(t, yaml.Unmarshal(must(os.ReadFile(file)), template))
		if err := admit(template); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}

	placed := request("valid")
	check(
		t,
		placed.Placement.Set(
			"{nodeSelector: {pool: ci}, tolerations: [{operator: Exists}], "+
				"affinity: {podAffinity: {}}, priorityClassName: low}",
		),
	)
	check(t, e.Submit(t.Context(), placed))
	run, spec := newWorkflow(), field[map[string]any](must(e.Get(t.Context(), web, "valid")), "spec")
	got := fmt.Sprint(spec["nodeSelector"], spec["tolerations"], spec["affinity"], spec["podPriorityClassName"])
	if got != "map[kubernetes.io/os:linux pool:ci] [map[operator:Exists]] map[podAffinity:map[]]low" {
		t.Errorf("its placement is %s", got)
	}
	run.SetName("valid")
	run.Object["spec"] = spec
	check(t, admit(run.DeepCopy()))
	spec["misspelt"] = true
	if admit(run) == nil {
		t.Error("the schema admits anything")
	}
}

func followARun(t *testing.T, e *Engine, woken <-chan types.NamespacedName) {
	ctx, asked := t.Context(), request("web-1")
	asked.Pin, asked.Shard = "1.2.3", "a"
	check(t, e.Submit(ctx, asked))
	check(t, e.Submit(ctx, asked))
	got := field[map[string]any](must(e.Get(ctx, web, "web-1")), "spec")
	if user := field[int64](got, "securityContext", "runAsUser"); user != int64(os.Getuid()) {
		t.Errorf("it runs as user %d", user)
	}
	delete(got, "securityContext")
	want := must(
		yaml.YAMLToJSON(
			[]byte(
				`{workflowTemplateRef: {name: helm-release},
  serviceAccountName: helmrun-runner, activeDeadlineSeconds: 3600,
arguments: {parameters: [{name: helmrelease, value: shop/web}, {name: source-revision, value: 1.2.3}]},
nodeSelector: {kubernetes.io/os: linux},
podMetadata: {
  labels: {helmrun.dev/namespace: shop, helmrun.dev/name: web, helmrun.dev/shard: a, sidecar.istio.io/inject: "false"},
  annotations: {linkerd.io/inject: disabled, karpenter.sh/do-not-disrupt: "true",
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}}`,
			),
		),
	)
	if diff := cmp.Diff(string(must(yaml.JSONToYAML(want))), string(must(yaml.Marshal(got)))); diff != "" {
		t.Errorf("the spec (-want +got):\n%s", diff)
	}
	if run := must(e.Find(ctx, types.NamespacedName{Namespace: "other", Name: "web"}, "web-1")); run != nil {
		t.Errorf("another release has %v", run)
	}

	write(t, e, "web-1", `status: {phase: Succeeded, finishedAt: "2030-01-02T03:04:05Z"}`)
	select {
	case release := <-woken:
		if release != web {
			t.Errorf("woke %v", release)
		}
	case <-time.After(patience):
		t.Fatal("the run's end woke nobody")
	}
	testenv.Eventually(t, patience, func() error {
		if finished := e.Finished(); len(finished) != 1 {
			return fmt.Errorf("finished: %v", finished)
		}
		return nil
	})
	done := e.Finished()[0]
	if done.Release != web || done.Shard != "a" || !done.Succeeded || done.Ended.Year() != 2030 {
		t.Errorf("finished: %+v", done)
	}
	ended := []engine.Run{{Name: "web-1", Done: true, Succeeded: true, Ended: done.Ended}}
	if diff := cmp.Diff(ended, must(e.Runs(ctx, web))); diff != "" {
		t.Errorf("runs (-want +got):\n%s", diff)
	}
	check(t, e.Delete(ctx, engine.Finished{Name: done.Name, UID: "of-an-earlier-run"}))
	if must(e.Find(ctx, web, "web-1")) == nil {
		t.Error("a namesake was deleted")
	}
	check(t, e.Delete(ctx, done))
	check(t, e.Abandon(ctx, done.Name))
	if run := must(e.Find(ctx, web, "web-1")); run != nil {
		t.Errorf("still there: %v", run)
	}
}

func nameCauses(t *testing.T, e *Engine) {
	withNode := func(phase, node string) string {
		return fmt.Sprintf(
			`status: {phase: %s, nodes: {root: {id: root, name: w, type: DAG, phase: %[1]s}, `+
				`n1: {id: n1, name: w.release, %s}}}`,
			phase,
			node,
		)
	}
	for name, test := range map[string]struct{ patch, podStatus, obstacle, message string }{
		"ignored":   {patch: "{}", obstacle: "Argo Workflows has not taken it up"},
		"postponed": {patch: "status: {phase: Pending, message: too many}", obstacle: "too many"},
		"quota": {patch: withNode(running, "type: Pod, phase: Pending, message: exceeded quota"),
			obstacle: "task release: exceeded quota"},
		"suspended": {patch: withNode(running, "type: Suspend, phase: Running")},
		"slow": {
			patch:     withNode(running, "type: Pod, phase: Pending, message: PodInitializing"),
			podStatus: "containerStatuses: [{name: fetch, state: {waiting: {reason: PodInitializing}}}]",
		},
		"executor": {
			patch: withNode(running, "type: Pod, phase: Pending, message: PodInitializing"),
			podStatus: "initContainerStatuses: [{name: init, " +
				"state: {waiting: {reason: CreateContainerConfigError, message: runs as root}}}]",
			obstacle: "task release: pod executor is in CreateContainerConfigError: runs as root",
		},
		"killed": {
			patch: withNode(failed, `type: Pod, phase: Failed, message: "main: Error (exit code 64)"`),
			podStatus: `containerStatuses: [{name: main, state: {terminated: {exitCode: 64, reason: Error}}},
  {name: fetch, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]`,
			message: "task release: step fetch exited with code 137 (OOMKilled)",
		},
		"deleted": {patch: withNode(errored, "type: Pod, phase: Error, message: pod deleted"),
			message: "task release: pod deleted"},
		"invalid":   {patch: "status: {phase: Error, message: no such template}", message: "no such template"},
		"cancelled": {patch: "{spec: {shutdown: Stop}, status: {phase: Failed}}", message: "it was cancelled"},
	} {
		check(t, e.Submit(t.Context(), request(name)))
		write(t, e, name, test.patch)
		if test.podStatus != "" {
			pod := &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{
					Namespace:   e.Namespace,
					Name:        name,
					Labels:      map[string]string{runLabel: name},
					Annotations: map[string]string{nodeIDAnnotation: "n1"},
				},
				Spec: corev1.PodSpec{
					InitContainers: []corev1.Container{{Name: "init", Image: "x"}},
					Containers: []corev1.Container{
						{Name: "wait", Image: "x"},
						{Name: "fetch", Image: "x"},
						{Name: "main", Image: "x"},
					},
				},
			}
			check(t, e.Client.Create(t.Context(), pod))
			check(t, yaml.Unmarshal([]byte(test.podStatus), &pod.Status))
			check(t, e.Client.Status().Update(t.Context(), pod))
		}
		run := must(e.Find(t.Context(), web, name))
		begins := func(got, want string) bool { return strings.HasPrefix(got, want) && (got == "") == (want == "") }
		if !begins(run.Obstacle, test.obstacle) || !begins(run.Message, test.message) ||
			run.Done != (test.message != "") {
			t.Errorf("%s: got %+v", name, run)
		}
	}
}
