package action_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// Versions of the fixture's chart with a mistake that only the API server finds.
const (
	badObject = "9.0.0"
	badTest   = "8.0.0"
	// These fail before and after the objects are written.
	badPreHook  = "7.0.0"
	badPostHook = "6.0.0"
	// badNumbered is like badObject, and has an object that is named after the revision.
	badNumbered = "5.0.0"
)

// fixture is the release app, in a namespace of its own.
type fixture struct {
	*releasetest.Rig
	helm action.Release
}

func newFixture(t *testing.T, spec string) *fixture {
	t.Helper()
	r := releasetest.Connect(t, releasetest.Cluster{Config: testenv.Shared(t).Config}).NewNamespace()
	hr := &helmv2.HelmRelease{}
	hr.Namespace, hr.Name, hr.UID = r.Namespace, "app", "first-uid"
	r.Must(yaml.UnmarshalStrict([]byte(spec), &hr.Spec))
	cluster, err := kube.New(r.Config)
	r.Must(err)
	return &fixture{r, action.Release{
		Cluster: cluster, Object: hr, Target: releaseref.TargetOf(hr), Log: quiet{}, Began: time.Now(),
	}}
}

func configMap(name, hookEvents string) string {
	annotations := ""
	if hookEvents != "" {
		annotations = fmt.Sprintf("helm.sh/hook: %q", hookEvents)
	}
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, annotations: {%s} }\n", name, annotations)
}

// input is a chart with one object that all versions have, one that only this version has, a hook and two tests.
func (f *fixture) input(version string) action.Input {
	files := map[string]string{
		"templates/own.yaml":   configMap("only-"+version, ""),
		"templates/hook.yaml":  configMap("hook", "post-install,pre-upgrade,pre-rollback,pre-delete"),
		"templates/quick.yaml": configMap("quick", "test"),
		"templates/slow.yaml":  configMap("slow", "test"),
	}
	switch version {
	case badObject:
		files["templates/zz.yaml"] = configMap("Not_A_Name", "")
	case badTest:
		files["templates/zz.yaml"] = configMap("Not_A_Name", "test")
	case badNumbered:
		files["templates/numbered.yaml"] = configMap("'job-{{ .Release.Revision }}'", "")
		files["templates/zz.yaml"] = configMap("Not_A_Name", "")
	case badPreHook:
		files["templates/zz.yaml"] = configMap("Not_A_Name", "pre-upgrade")
	case badPostHook:
		files["templates/zz.yaml"] = configMap("Not_A_Name", "post-upgrade")
	}
	return action.Input{
		Archive: testserver.Chart{Name: "app", Version: version, Files: files}.Archive(f.T),
		Want:    decide.Desired{Chart: artifact.Chart{Name: "app", Version: version}, Values: values.Digest(nil)},
	}
}

func (f *fixture) history() decide.History {
	f.T.Helper()
	history, err := f.helm.Revisions(f.T.Context())
	f.Must(err)
	return history
}

// next returns what a run would do to bring the release to a version.
func (f *fixture) next(version string) decide.ActionType {
	f.T.Helper()
	in := f.input(version)
	history, err := f.helm.History(f.T.Context(), f.Client, &in)
	f.Must(err)
	return decide.Next(decide.Input{Release: f.helm.Object, Want: in.Want, History: history, Now: time.Now()}).Type
}

func (f *fixture) install(version string) status.ActionResult {
	return f.helm.Install(f.T.Context(), f.input(version), f.history())
}

func (f *fixture) upgrade(version string) status.ActionResult {
	return f.helm.Upgrade(f.T.Context(), f.input(version), f.history())
}

func (f *fixture) rollbackToFirst() status.ActionResult {
	return f.helm.Rollback(f.T.Context(), f.history(), 1, decide.Hold{})
}

func (f *fixture) test() status.ActionResult { return f.helm.Test(f.T.Context(), f.history().Last()) }

func (f *fixture) repair() status.ActionResult {
	return f.helm.Repair(f.T.Context(), f.history().Last())
}

func (f *fixture) uninstall() status.ActionResult {
	result, _ := f.helm.Uninstall(f.T.Context(), decide.Uninstall, f.history())
	return result
}

func (f *fixture) succeeds(result status.ActionResult) {
	f.T.Helper()
	if result.Failed() {
		f.T.Fatal(result.Message())
	}
}

func (f *fixture) fails(result status.ActionResult, text string) {
	f.T.Helper()
	if !result.Failed() || !strings.Contains(result.Error, text) {
		f.T.Fatalf("want a failure with %q, but got: %s", text, result.Message())
	}
}

// storage is Helm's own driver, as the Helm CLI uses it.
func (f *fixture) storage() *driver.Secrets {
	core, err := corev1client.NewForConfigAndClient(f.helm.Cluster.Config, f.helm.Cluster.HTTP)
	f.Must(err)
	return driver.NewSecrets(core.Secrets(f.Namespace))
}

// stored returns the records by their revisions.
func (f *fixture) stored() map[int]*helmrelease.Release {
	f.T.Helper()
	records, err := f.storage().List(func(*helmrelease.Release) bool { return true })
	f.Must(err)
	byRevision := map[int]*helmrelease.Release{}
	for _, record := range records {
		byRevision[record.Version] = record
	}
	return byRevision
}

// objects describes the release's live objects, as objectsOf does a version's.
func (f *fixture) objects() string {
	f.T.Helper()
	var list corev1.ConfigMapList
	f.Must(f.Client.List(f.T.Context(), &list, client.InNamespace(f.Namespace)))
	var found []string
	for _, item := range list.Items {
		if !ownership.IsHook(&item) {
			found = append(found, item.Name+item.Data["version"])
		}
	}
	slices.Sort(found)
	return strings.Join(found, " ")
}

func objectsOf(version string) string { return "app-app" + version + " only-" + version }

var errStorage = errors.New("the storage is out of order")

// failingDriver notes each call, and fails those from number first to number last, counting from 1.
type failingDriver struct {
	driver.Driver
	first, last int
	calls       []string
}

// through returns the fixture with its actions going through the driver.
func (f *fixture) through(d *failingDriver) *fixture {
	return &fixture{f.Rig, f.helm.WithDriver(func(next driver.Driver) driver.Driver {
		d.Driver = next
		return d
	})}
}

func (d *failingDriver) call(name string) error {
	d.calls = append(d.calls, name)
	if n := len(d.calls); n >= d.first && n <= d.last {
		return errStorage
	}
	return nil
}

func (d *failingDriver) Get(key string) (*helmrelease.Release, error) {
	if err := d.call("get"); err != nil {
		return nil, err
	}
	return d.Driver.Get(key)
}

func (d *failingDriver) Query(labels map[string]string) ([]*helmrelease.Release, error) {
	if err := d.call("query"); err != nil {
		return nil, err
	}
	return d.Driver.Query(labels)
}

func (d *failingDriver) Create(key string, record *helmrelease.Release) error {
	if err := d.call("create"); err != nil {
		return err
	}
	return d.Driver.Create(key, record)
}

func (d *failingDriver) Update(key string, record *helmrelease.Release) error {
	if err := d.call(fmt.Sprintf("update %d to %s", record.Version, record.Info.Status)); err != nil {
		return err
	}
	return d.Driver.Update(key, record)
}

func (d *failingDriver) Delete(key string) (*helmrelease.Release, error) {
	if err := d.call("delete"); err != nil {
		return nil, err
	}
	return d.Driver.Delete(key)
}

// snapshot returns the release's records and objects.
func (f *fixture) snapshot() []unstructured.Unstructured {
	f.T.Helper()
	var all []unstructured.Unstructured
	for _, kind := range []string{"SecretList", "ConfigMapList"} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
		f.Must(f.Client.List(f.T.Context(), &list, client.InNamespace(f.Namespace)))
		all = append(all, list.Items...)
	}
	return all
}

// restore puts a snapshot back, which is quicker than the actions that led to it, and returns the fixture of a subtest.
func (f *fixture) restore(t *testing.T, snapshot []unstructured.Unstructured) *fixture {
	t.Helper()
	r := *f.Rig
	r.T = t
	for _, kind := range []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}} {
		r.Must(r.Client.DeleteAllOf(t.Context(), kind, client.InNamespace(r.Namespace)))
	}
	for _, saved := range snapshot {
		object := saved.DeepCopy()
		object.SetResourceVersion("")
		r.Must(r.Client.Create(t.Context(), object))
	}
	return &fixture{&r, f.helm}
}
