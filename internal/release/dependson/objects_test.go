package dependson_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type rig struct {
	*releasetest.Rig
	cluster *kube.Cluster
}

func newRig(t *testing.T) rig {
	t.Parallel()
	config := testenv.Shared(t).Config
	r := releasetest.Connect(t, releasetest.Cluster{Config: config}).NewNamespace()
	cluster, err := kube.New(config)
	r.Must(err)
	return rig{r, cluster}
}

func (r rig) check(entry string) error {
	hr := annotated(r.Expand("- {" + entry + "}"))
	hr.Namespace = r.Namespace
	return dependson.CheckObjects(r.T.Context(), hr, func() (*kube.Cluster, error) { return r.cluster, nil })
}

func TestWhatCountsAsReady(t *testing.T) {
	r := newRig(t)
	const pod = "{restartPolicy: Never, containers: [{name: a, image: registry.invalid/a}]}"
	r.Apply(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {for: web}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: open-sesame}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
---
{apiVersion: v1, kind: Pod, metadata: {name: crashed}, spec: ` + pod + `}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: running}, spec: {template: {spec: ` + pod + `}}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: paused},
 spec: {interval: 1h, suspend: true, chartRef: {kind: OCIRepository, name: app}}}`)
	r.PatchStatusOf("v1/Pod/crashed", `{"phase": "Failed"}`)
	r.PatchStatusOf("batch/v1/Job/running", `{"active": 1, "startTime": "2020-01-01T00:00:00Z"}`)
	r.PatchStatus("paused", "observedGeneration: 1")

	const settings = "apiVersion: v1, kind: ConfigMap, name: settings"
	const login = "apiVersion: v1, kind: Secret, name: login"
	for entry, want := range map[string]string{
		settings: "",
		settings + ", readyExpr: dep.data.for == self.metadata.name": "",
		settings + ", readyExpr: has(dep.data.go)":                   "is not ready according to its readyExpr",
		settings + ", readyExpr: dep.data.go == 'yes'":               "its readyExpr gives an error: no such key: go",
		login + ", readyExpr: has(dep.data.password)":                "",
		login + ", readyExpr: 'dep[dep.data.password]'":              "which is not shown as it may quote the Secret",
		"apiVersion: v1, kind: Namespace, name: $NS":                 "",
		"apiVersion: v1, kind: Namespace, name: absent":              "dependency Namespace absent does not exist",
		"apiVersion: v1, kind: Pod, name: crashed":                   "dependency Pod $NS/crashed failed",
		"apiVersion: batch/v1, kind: Job, name: running":             "Job $NS/running has not finished (1 active",
		"apiVersion: batch/v1, kind: Job, name: absent":              "Job $NS/absent does not exist",
		"apiVersion: batch/v1, kind: jobs, name: running":            "batch/v1 has no kind jobs. Write Job",
		"apiVersion: batch/v9, kind: Job, name: running":             "does not serve as batch/v9 yet",

		"apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: paused": "HelmRelease $NS/paused is not ready",
	} {
		got := ""
		if err := r.check(entry); err != nil {
			got = err.Error()
		}
		// The Secret's value, in base64.
		leaks := strings.Contains(got, "b3Blbi1zZXNhbWU")
		if (got == "") != (want == "") || !strings.Contains(got, r.Expand(want)) || leaks {
			t.Errorf("{%s} gives %q, want %q", entry, got, want)
		}
	}
}

// Nothing here polls: each step is announced by the watch, or the test times out.
func TestEachStepTowardsReadyIsWatched(t *testing.T) {
	r := newRig(t)
	const entry, database = "apiVersion: $NS.test/v1, kind: Database, name: db", "$NS.test/v1/Database/db"
	unready := func(want string) *dependson.ObjectError {
		t.Helper()
		err := r.check(entry)
		found, ok := errors.AsType[*dependson.ObjectError](err)
		if !ok || !strings.Contains(found.Why, want) {
			t.Fatalf("got %v, want %q", err, want)
		}
		return found
	}
	watch := func(e *dependson.ObjectError, change func()) {
		t.Helper()
		changed, err := e.Watch(t.Context(), r.cluster)
		r.Must(err)
		change()
		select {
		case <-changed:
		case <-time.After(releasetest.Patience):
			t.Fatalf("no change was seen after: %v", e)
		}
	}
	watch(unready("does not serve"), func() { r.Apply(releasetest.DatabaseCRD) })
	watch(unready("does not exist"),
		func() { r.Apply("{apiVersion: $NS.test/v1, kind: Database, metadata: {name: db}}") })

	// A change between the read and the watch is not lost.
	beforeStatus := unready("has no status yet")
	r.SetReady(database, false)
	watch(beforeStatus, func() {})

	watch(unready("is not ready"), func() { r.SetReady(database, true) })
	r.Must(r.check(entry))
}
