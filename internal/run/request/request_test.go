package request

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/webhooktest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// rig runs the step as the account that helmrun ships for it, under its admission policy.
type rig struct {
	*testing.T
	admin     client.Client
	account   *kube.Cluster
	namespace string
	// watch sees each line of the log as it is written.
	watch func(step.Entry)
}

func newRig(t *testing.T) *rig {
	t.Helper()
	admin := webhooktest.InstallRights(t)
	return &rig{
		T: t, admin: admin.Client, account: webhooktest.As(t, webhooktest.Requests.Namespace, "helmrun-requester"),
		namespace: testenv.Namespace(t, admin.Config), watch: func(step.Entry) {},
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) create(kind, name, spec string) {
	r.Helper()
	group := "source.toolkit.fluxcd.io/v1"
	if kind == helmv2.HelmReleaseKind {
		group = helmv2.GroupVersion.String()
	}
	object := &unstructured.Unstructured{}
	r.must(
		yaml.Unmarshal(
			fmt.Appendf(nil,
				"{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}, spec: {interval: 1h, %s}}", group,
				kind, r.namespace, name, spec),
			object,
		),
	)
	r.must(r.admin.Create(r.Context(), object))
}

func (r *rig) release(name, kind, source, chart string) {
	r.Helper()
	r.create("HelmRelease", name,
		fmt.Sprintf("chart: {spec: {chart: %s, sourceRef: {kind: %s, name: %s}}}", chart, kind, source))
}

func (r *rig) get(name string) *helmv2.HelmRelease {
	r.Helper()
	hr := &helmv2.HelmRelease{}
	r.must(r.admin.Get(r.Context(), client.ObjectKey{Namespace: r.namespace, Name: name}, hr))
	return hr
}

func merge(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }

func (r *rig) run(o Options) (count int, log string, err error) {
	r.Helper()
	var out bytes.Buffer
	o.CountFile = filepath.Join(r.TempDir(), "count")
	sink := func(e step.Entry) { step.TextSink(&out)(e); r.watch(e) }
	err = step.Env{
		Work:    workdir.InMemory(),
		Sink:    sink,
		Home:    r.account,
		Objects: r.account.Client,
	}.Run(r.Context(), "request", o.Run)
	written, failed := os.ReadFile(o.CountFile)
	r.must(failed)
	count, failed = strconv.Atoi(string(written))
	r.must(failed)
	return count, out.String(), err
}

// expect runs the step, which must succeed.
func (r *rig) expect(o Options, want int, text string) {
	r.Helper()
	if count, log, err := r.run(o); err != nil || count != want || !strings.Contains(log, text) {
		r.Errorf("%+v: got %d, %v; want %d and %q in the log:\n%s", o, count, err, want, text, log)
	}
}

func (r *rig) requests() map[string]string {
	r.Helper()
	var list helmv2.HelmReleaseList
	r.must(r.admin.List(r.Context(), &list))
	requests := map[string]string{}
	for _, hr := range list.Items {
		requests[hr.Namespace+"/"+hr.Name] = hr.Annotations[fluxmeta.ReconcileRequestAnnotation]
	}
	return requests
}

func TestAPushAsksForTheReleasesOfItsRepository(t *testing.T) {
	r, other := newRig(t), newRig(t)
	r.create("GitRepository", "ssh", `url: "ssh://git@git.example.com:2222/Shop/charts"`)
	r.create("GitRepository", "https", `url: "https://bot:s3cret@git.example.com/shop/charts.git"`)
	r.create("GitRepository", "similar", `url: "https://git.example.com/shop/charts-old.git"`)
	r.create("GitRepository", "outer",
		`url: "https://git.example.com/outer", include: [{repository: {name: missing}}, {repository: {name: middle}}]`)
	r.create("GitRepository", "middle",
		`url: "https://git.example.com/middle", include: [{repository: {name: outer}}, {repository: {name: ssh}}]`)
	r.create("HelmRepository", "registry", `type: oci, url: "oci://registry.example.com/charts/"`)
	r.create("HelmRepository", "https", `url: "https://charts.example.com/stable"`)
	r.create("OCIRepository", "web", `url: "oci://registry.example.com:443/charts/web"`)
	r.create("HelmChart", "web", `chart: web, sourceRef: {kind: HelmRepository, name: registry}`)
	for _, name := range []string{"ssh", "https", "similar", "outer", "missing"} {
		r.release("git-"+name, "GitRepository", name, "./web")
	}
	r.release("index", "HelmRepository", "https", "web")
	r.release("registry-web", "HelmRepository", "registry", "web")
	r.release("registry-api", "HelmRepository", "registry", "api")
	r.release("bucket", "Bucket", "https", "web")
	r.create("HelmRelease", "by-oci", "chartRef: {kind: OCIRepository, name: web}")
	r.create("HelmRelease", "by-chart", "chartRef: {kind: HelmChart, name: web}")
	r.create("HelmRelease", "suspended", "suspend: true, chartRef: {kind: OCIRepository, name: web}")
	other.create("HelmRelease", "across", "chartRef: {kind: HelmChart, name: web, namespace: "+r.namespace+"}")
	other.create("HelmRelease", "same-name", "chartRef: {kind: OCIRepository, name: web}")

	for _, c := range []struct {
		Options
		want []string
		log  string
	}{
		{Options{URLs: "https://git.example.com/shop/charts.git git@git.example.com:shop/charts.git"},
			[]string{"git-https", "git-outer", "git-ssh"}, "git.example.com/shop/charts\n"},
		{Options{URLs: "https://git.example.com/middle"}, []string{"git-outer"}, "/git-outer to be reconciled"},
		{Options{URLs: "oci://registry.example.com/charts/web:1.2.0"},
			[]string{"across", "by-chart", "by-oci", "registry-web"}, "/suspended is suspended"},
		{Options{URLs: "oci://registry.example.com/charts/web", Namespace: r.namespace},
			[]string{"by-chart", "by-oci", "registry-web"}, ""},
		{Options{URLs: "oci://registry.example.com/charts/api:2\n https://user:s3cret@charts.example.com/stable/"},
			[]string{"index", "registry-api"}, ""},
		{Options{URLs: "oci://registry.example.com/charts https://registry.example.com/charts/web"}, nil,
			"no HelmRelease takes its chart from there"},
		{Options{HelmRelease: r.namespace + "/bucket"}, []string{"bucket"}, ""},
	} {
		before := r.requests()
		count, log, err := r.run(c.Options)
		var asked []string
		for key, request := range r.requests() {
			if request != before[key] {
				asked = append(asked, filepath.Base(key))
			}
		}
		slices.Sort(asked)
		if err != nil || count != len(c.want) || !cmp.Equal(asked, c.want) || !strings.Contains(log, c.log) ||
			strings.Contains(log, "s3cret") {
			t.Errorf("%+v: asked for %v, counted %d, %v; want %v and %q in the log:\n%s",
				c.Options, asked, count, err, c.want, c.log, log)
		}
	}
}

func TestAnOpenForceIsNotCancelledAndHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	r.create("GitRepository", "charts", `url: "https://force.example.com/charts"`)
	r.release("forced", "GitRepository", "charts", "./web")
	r.release("plain", "GitRepository", "charts", "./web")
	r.must(r.admin.Patch(
		t.Context(),
		r.get("forced"),
		merge(
			`{"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": "a", `+
				`"reconcile.fluxcd.io/forceAt": "a"}}}`,
		),
	))
	push := Options{URLs: "https://force.example.com/charts"}

	r.expect(push, 1, "/forced has an open request to force or reset")
	if got := r.get("forced").Annotations[fluxmeta.ReconcileRequestAnnotation]; got != "a" {
		t.Errorf("the request became %q, which cancels the force", got)
	}

	r.watch = func(e step.Entry) {
		if strings.Contains(e.Message, "/plain") {
			r.must(
				r.admin.Status().Patch(t.Context(), r.get("forced"), merge(`{"status": {"lastHandledForceAt": "a"}}`)),
			)
		}
	}
	push.Patience = time.Minute
	r.expect(push, 2, "/forced to be reconciled")
}

func TestAReleaseThatChangesMeanwhileIsJudgedAgain(t *testing.T) {
	r := newRig(t)
	r.create("GitRepository", "charts", `url: "https://race.example.com/charts"`)
	for _, name := range []string{"a-first", "deleted", "edited", "suspended"} {
		r.release(name, "GitRepository", "charts", "./web")
	}
	r.watch = func(e step.Entry) {
		if strings.Contains(e.Message, "/a-first") {
			r.must(r.admin.Delete(t.Context(), r.get("deleted")))
			r.must(r.admin.Patch(t.Context(), r.get("edited"), merge(`{"spec": {"values": {"a": 1}}}`)))
			r.must(r.admin.Patch(t.Context(), r.get("suspended"), merge(`{"spec": {"suspend": true}}`)))
		}
	}
	r.expect(Options{URLs: "https://race.example.com/charts"}, 2, "/deleted is gone")
	if hr := r.get("edited"); hr.Annotations[fluxmeta.ReconcileRequestAnnotation] == "" || hr.Spec.Values == nil {
		t.Errorf("the request or the edit is lost: %+v", hr)
	}
}

func TestARepeatedRollbackGoesNoFurtherBack(t *testing.T) {
	r := newRig(t)
	r.create("HelmRelease", "web", "suspend: true, chartRef: {kind: OCIRepository, name: none}")
	ask := func(revision string, count int, text, want string) {
		t.Helper()
		r.expect(Options{HelmRelease: r.namespace + "/web", Rollback: revision}, count, text)
		if got := r.get("web").Annotations[names.RollbackAnnotation]; got != want {
			t.Errorf("after asking for %s, the annotation is %q, want %q", revision, got, want)
		}
	}
	ask("previous", 1, "to its last good revision", "previous")

	r.must(
		r.admin.Patch(t.Context(), r.get("web"),
			merge(`{"metadata": {"annotations": {"helmrun.dev/rollback": "3@run"}}}`)),
	)
	ask("previous", 0, "is being rolled back already", "3@run")

	r.must(r.admin.Patch(t.Context(), r.get("web"), merge(`{"metadata": {"annotations": null}}`)))
	r.must(r.admin.Status().Patch(t.Context(), r.get("web"), merge(
		`{"status": {"conditions": [{"type": "Stalled", "status": "True", "reason": "Held", `+
			`"message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`,
	)))
	ask("previous", 0, "name a revision", "")
	ask("2", 1, "to revision 2", "2")
}

func TestBadInputIsNamed(t *testing.T) {
	r := newRig(t)
	refused := func(o Options, text string) {
		t.Helper()
		count, log, err := r.run(o)
		if err == nil || count != 0 || !strings.Contains(log, text) || strings.Contains(log, "s3cret") {
			t.Errorf("%+v: got %d, %v; want a failure with %q:\n%s", o, count, err, text, log)
		}
	}
	const url = "https://git.example.com/none"
	for o, text := range map[Options]string{
		{URLs: " \n"}:                             "exactly one of the parameters urls and helmrelease",
		{URLs: url, HelmRelease: "shop/web"}:      "exactly one of the parameters urls and helmrelease",
		{URLs: url, Rollback: "previous"}:         "a rollback is for one release",
		{URLs: url + " bot:s3cret@example.com"}:   "entry 2 of the parameter urls must look like",
		{HelmRelease: "web"}:                      `"web", but must be namespace/name`,
		{HelmRelease: "shop/web", Namespace: "a"}: "namespace goes with urls",
		{HelmRelease: "shop/web", Rollback: "-1"}: "must be a number from 1 up",
		{HelmRelease: "shop/web",
			Rollback: "2"}: `reading HelmRelease shop/web: helmreleases.helm.toolkit.fluxcd.io "web" not found`,
	} {
		refused(o, text)
	}
	r.account = webhooktest.As(t, r.namespace, "default")
	refused(Options{URLs: url}, "needs the ClusterRole helmrun-requester")
}

func TestAPushAsksForTheReleasesWithValuesFilesInItsRepository(t *testing.T) {
	r, other := newRig(t), newRig(t)
	r.create("GitRepository", "config", `url: "https://git.example.com/shop/values-files"`)
	other.release("web", "HelmRepository", "charts", "web")
	other.release("plain", "HelmRepository", "charts", "web")
	other.must(other.admin.Patch(t.Context(), other.get("web"), merge(`{"metadata": {"annotations": {`+
		`"helmrun.dev/values-from": "[{sourceRef: {kind: GitRepository, name: config, namespace: `+r.namespace+
		`}, path: web.yaml}]"}}}`)))
	r.expect(Options{URLs: "git@git.example.com:shop/values-files.git"}, 1, other.namespace+"/web")
}
