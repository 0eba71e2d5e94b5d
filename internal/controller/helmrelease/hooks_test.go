package helmrelease_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// hook is an object of the core group with a hook's annotations, and no delete policy if that is empty.
func hook(kind, name, events, deletePolicy string) string {
	return asHook("{apiVersion: v1, kind: "+kind+", metadata: {name: "+name+"}}", events, deletePolicy)
}

func asHook(object, events, deletePolicy string) string {
	annotations := fmt.Sprintf("helm.sh/hook: %q", events)
	if deletePolicy != "" {
		annotations += fmt.Sprintf(", helm.sh/hook-delete-policy: %q", deletePolicy)
	}
	return strings.Replace(object, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
}

func job(metadata, image string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {` + metadata + `},
		spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: ` + image + `}]}}}}`
}

// finishJob stands in for the Job controller, and returns the name of the Job that it has completed.
func finishJob(r *rig) (name string) {
	r.T.Helper()
	const complete = `{"status": {"startTime": "2020-01-01T00:00:00Z", "completionTime": "2020-01-01T00:00:01Z",
		"succeeded": 1, "conditions": [{"type": "SuccessCriteriaMet", "status": "True"},
			{"type": "Complete", "status": "True"}]}}`
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		var jobs unstructured.UnstructuredList
		jobs.SetGroupVersionKind(batchv1.SchemeGroupVersion.WithKind("JobList"))
		r.Must(r.Client.List(r.T.Context(), &jobs, client.InNamespace(r.Namespace)))
		for _, job := range jobs.Items {
			if _, done, _ := unstructured.NestedInt64(job.Object, "status", "succeeded"); !done {
				name = job.GetName()
				return r.Client.Status().
					Patch(r.T.Context(), &job, client.RawPatch(types.MergePatchType, []byte(complete)))
			}
		}
		return errors.New("no Job is running")
	})
	return name
}

func TestAnObjectThatBecomesAHook(t *testing.T) {
	testenv.Slow(t)
	for name, test := range map[string]struct {
		events, policy string
		stays          bool
	}{
		"before the upgrade":          {"pre-install,pre-upgrade", "", true},
		"that is never deleted":       {"pre-upgrade", "hook-failed", true},
		"after the upgrade":           {"post-upgrade", "", true},
		"of the install alone":        {"pre-install", "", true},
		"that is deleted once it ran": {"pre-upgrade", "hook-succeeded", false},
		"of the uninstall":            {"pre-delete", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := deployed(t, "driftDetection: {mode: warn}", having(configMap("moved", "data: {old: a},")))
			r.Edit("web", having(asHook(configMap("moved", "data: {new: b},"), test.events, test.policy)))
			r.AwaitRevision("web", 2)
			if r.Equal("it stays", r.Object("v1/ConfigMap/moved") != nil, test.stays); test.stays {
				r.Equal("its data", r.Field("v1/ConfigMap/moved", "data"), "map[new:b]")
			}
			r.Await("web", "Drifted=False", "revision 2")
		})
	}
}

func TestAHookThatBecomesAnObject(t *testing.T) {
	for method, spec := range map[string]string{"server-side": "{}", "client-side": clientSide} {
		t.Run(method, func(t *testing.T) {
			r := newRig(t)
			start(r)
			r.Create(
				"web",
				noWait,
				spec,
				"upgrade: {disableTakeOwnership: true}",
				having(
					asHook(configMap("moved", "data: {old: a},"), "pre-install", ""),
					asHook(job("name: once", "old"), "pre-install", ""),
				),
			)
			finishJob(r)
			r.AwaitRevision("web", 1)
			// The revision that had the hooks is no longer the deployed one.
			r.Edit("web", having())
			r.AwaitRevision("web", 2)
			r.Edit("web", having(configMap("moved", "data: {new: b},"), job("name: once", "new")))
			r.AwaitRevision("web", 3)
			r.Equal("its data", r.Field("v1/ConfigMap/moved", "data"), "map[new:b]")
			r.Equal("its hook annotation", r.Field("v1/ConfigMap/moved", "metadata", "annotations", "helm.sh/hook"),
				nil)
			r.Equal("the Job's image", get(r, "job/once", "{..image}"), "new")
			r.Delete("web")
			r.AwaitGone("v1/ConfigMap/moved")
		})
	}
}

func TestWhatAHookMayBe(t *testing.T) {
	t.Run("a Job with a generated name", func(t *testing.T) {
		r := deployed(t)
		r.Edit(
			"web",
			having(asHook(job("generateName: migrate-", "a"), "pre-upgrade", "before-hook-creation,hook-succeeded")),
		)
		name := finishJob(r)
		r.AwaitRevision("web", 2)
		r.Equal("its name is generated", strings.HasPrefix(name, "migrate-"), true)
		r.AwaitGone("batch/v1/Job/" + name)
	})
	t.Run("a Job that no policy deletes", func(t *testing.T) {
		r := deployed(t)
		for revision := 2; revision <= 3; revision++ {
			r.Edit("web", having(asHook(job("name: migrate", fmt.Sprint("v", revision)), "pre-upgrade", "hook-failed")))
			finishJob(r)
			r.AwaitRevision("web", revision)
		}
		r.Equal("its image", get(r, "job/migrate", "{..image}"), "v3")
	})
	t.Run("a List", func(t *testing.T) {
		items := configMap("a", "") + ", " + configMap("b", "")
		list := asHook("{apiVersion: v1, kind: List, metadata: {name: all}, items: ["+items+"]}",
			"pre-install,pre-upgrade", "")
		r := deployed(t, having(list))
		first := r.Object("v1/ConfigMap/b").GetUID()
		r.Edit("web", "values: {message: again}")
		r.AwaitRevision("web", 2)
		r.Equal("it has run again", r.Object("v1/ConfigMap/b").GetUID() != first, true)
	})
	t.Run("a CRD that the release needs, and that changes", func(t *testing.T) {
		crd := func(properties string) string {
			return asHook(widgetsCRD("Cluster", properties, servedV1), "pre-install,pre-upgrade", "")
		}
		r := deployed(t, having(crd(sizeField), widget("v1", "size: 1")))
		r.Edit("web", having(crd(sizeField+", colour: {type: string}"), widget("v1", "colour: red")))
		r.AwaitRevision("web", 2)
		r.Equal("the widget", get(r, "widgets.$NS.test/w", "{.spec}"), `{"colour":"red"}`)
	})
	t.Run("but not another release's hook", func(t *testing.T) {
		r := deployed(t)
		r.Apply(asHook(configMap("theirs", "data: {a: b},"), "pre-install", "hook-failed"))
		r.Edit("web", having(hook("ConfigMap", "theirs", "pre-upgrade", "hook-failed")))
		r.Await("web", "Ready=False", "ConfigMap $NS/theirs", "already exists")
		r.Equal("its data", r.Field("v1/ConfigMap/theirs", "data"), "map[a:b]")
	})
	t.Run("but not a stranger's object", func(t *testing.T) {
		r := deployed(t)
		r.Apply(configMap("theirs", "data: {a: b},"))
		r.Edit("web", having(hook("ConfigMap", "theirs", "pre-upgrade", "hook-failed")))
		r.Await("web", "Ready=False", "ConfigMap $NS/theirs", "already exists")
		r.Equal("its data", r.Field("v1/ConfigMap/theirs", "data"), "map[a:b]")
	})
}
