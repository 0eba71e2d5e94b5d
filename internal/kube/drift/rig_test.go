package drift_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const canary = "canary-51d0c7e2"

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	testenv.Main(m)
}

// rig has one release, called web, which helmrun's steps install and upgrade.
type rig struct {
	*releasetest.Rig
	hr      *helmv2.HelmRelease
	cluster *kube.Cluster

	mu sync.Mutex
	// writes are the requests other than GET that were sent through cluster.
	writes []string
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	server := testenv.Shared(t)
	r := &rig{Rig: releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})}
	config := rest.CopyConfig(server.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet {
				r.mu.Lock()
				r.writes = append(r.writes, request.Method+" "+request.URL.String())
				r.mu.Unlock()
			}
			return next.RoundTrip(request)
		})
	})
	var err error
	r.cluster, err = kube.New(config)
	r.Must(err)
	return r
}

// deploy installs or upgrades the release, with further fields of its spec and these objects beside its ConfigMap.
func (r *rig) deploy(spec string, objects ...string) {
	r.T.Helper()
	r.hr = &helmv2.HelmRelease{}
	r.Must(
		yaml.Unmarshal(
			[]byte(
				r.Expand(
					`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: $NS},
		spec: {interval: 1h, chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}},
		install: {disableWait: true, disableOpenAPIValidation: true}, upgrade: {disableWait: true}}}`,
				),
			),
			r.hr,
		),
	)
	r.Must(yaml.Unmarshal([]byte("spec: {"+spec+"}"), r.hr))
	values, templates := r.hr.GetValues(), map[string]string{}
	for i, object := range objects {
		// The comment keeps flow-style YAML from being taken for JSON.
		templates[fmt.Sprint(i)] = "#\n" + r.Expand(object)
	}
	if values == nil {
		values = map[string]any{}
	}
	values["objects"] = templates
	r.Must(json.Unmarshal(r.encode(map[string]any{"values": values}), &r.hr.Spec))
	var out strings.Builder
	streams := cli.Streams{In: strings.NewReader(string(r.encode(r.hr))), Out: &out, Err: &out}
	if cli.Run(r.T.Context(), []string{"apply", "-f", "-", "--kubeconfig", r.Kubeconfig}, streams) != 0 {
		r.T.Fatal(out.String())
	}
}

func (r *rig) encode(value any) []byte {
	data, err := json.Marshal(value)
	r.Must(err)
	return data
}

// edit patches an object as the manager given: by a JSON patch if the patch is a list, or else by a merge patch.
func (r *rig) edit(manager, ref, patch string) {
	r.T.Helper()
	data, err := yaml.YAMLToJSON([]byte(r.Expand(patch)))
	r.Must(err)
	kind := types.MergePatchType
	if data[0] == '[' {
		kind = types.JSONPatchType
	}
	r.Field(ref)
	r.Must(r.Client.Patch(r.T.Context(), r.Object(ref), client.RawPatch(kind, data), client.FieldOwner(manager)))
}

// restrict makes later checks those of a user who may read Helm's records, and has these further rules.
func (r *rig) restrict(rules string) {
	r.T.Helper()
	r.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant},
		rules: [{apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list]}, ` + rules + `]}`)
	r.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant},
		subjects: [{kind: User, name: tenant}]}`)
	var err error
	r.cluster, err = r.cluster.With(func(config *rest.Config) { config.Impersonate.UserName = "tenant" })
	r.Must(err)
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		_, err := r.helm().History(r.T.Context(), r.Client, nil)
		return err
	})
}

func (r *rig) helm() action.Release {
	return action.Release{Cluster: r.cluster, Object: r.hr, Target: releaseref.TargetOf(r.hr)}
}

func (r *rig) history() decide.History {
	r.T.Helper()
	history, err := r.helm().History(r.T.Context(), r.Client, nil)
	r.Must(err)
	return history
}

// detect also checks that nothing is written, and that no secret shows. It leaves its dry runs in writes.
func (r *rig) detect() (drift.Report, error) {
	r.T.Helper()
	r.writes = nil
	report, err := r.helm().Drift(r.T.Context(), r.history())
	for _, write := range r.writes {
		if !strings.Contains(write, "dryRun=All") {
			r.T.Errorf("the check sent %s", write)
		}
	}
	r.discreet(report, err)
	return report, err
}

func (r *rig) correct() (drift.Report, error) {
	r.T.Helper()
	before := r.Records("web")
	report, err := r.helm().CorrectDrift(r.T.Context(), r.history())
	r.Equal("the records after a correction", r.Records("web"), before)
	r.discreet(report, err)
	return report, err
}

func (r *rig) discreet(report drift.Report, err error) {
	r.T.Helper()
	text := fmt.Sprintln(string(r.encode(report)), err)
	if strings.Contains(text, canary) || strings.Contains(text, "Y2FuYXJ5") {
		r.T.Errorf("a secret shows in %s", text)
	}
}

// wantDrift checks the summary's lines, in which the namespace is left out.
func (r *rig) wantDrift(lines ...string) drift.Report {
	r.T.Helper()
	report, err := r.detect()
	r.Must(err)
	r.wantSummary(report, lines...)
	return report
}

func (r *rig) wantSummary(report drift.Report, lines ...string) {
	r.T.Helper()
	if len(lines) == 0 {
		lines = []string{"No drift"}
	}
	r.Equal("the drift", strings.ReplaceAll(report.Summary(), " "+r.Namespace+"/", " "), strings.Join(lines, "\n"))
}

// wantCorrected checks that there is this drift, that a correction reports it, and that none is left.
func (r *rig) wantCorrected(lines ...string) {
	r.T.Helper()
	r.wantDrift(lines...)
	corrected, err := r.correct()
	r.Must(err)
	r.wantSummary(corrected, lines...)
	r.wantDrift()
}

func (r *rig) wantError(err error, texts ...string) {
	r.T.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), r.Expand(text)) {
			r.T.Errorf("got the error %v, want one with %q", err, text)
		}
	}
}

// wantIn checks that an object's JSON has each text.
func (r *rig) wantIn(ref string, texts ...string) {
	r.T.Helper()
	object := r.Object(ref)
	object.SetManagedFields(nil)
	for _, text := range texts {
		if got := string(r.encode(object)); !strings.Contains(got, text) {
			r.T.Errorf("%s lacks %s: %s", ref, text, got)
		}
	}
}

const (
	web       = "apps/v1/Deployment/web"
	container = "/spec/template/spec/containers/0"
	inApp     = "spec.template.spec.containers[app]"
	newImage  = `[{op: replace, path: ` + container + `/image, value: other}]`
	imageEdit = "Deployment web is modified: " + inApp + ".image (by editor)"
)

// deployment has further fields of its spec, its pod's and its container's, each list of them ending in a comma.
func deployment(spec, pod, app string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {` + spec +
		` selector: {matchLabels: {app: web} },
  template: {metadata: {labels: {app: web} }, spec: {` + pod + ` containers: [{` + app +
		` name: app, image: app}] } } } }`
}

func configMap(name, metadata string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {` + metadata + ` name: ` + name + `}, data: {a: b} }`
}

// definition is the CRD of a kind, in a group named for the rig's namespace.
func definition(group, kind, schema string) string {
	plural := strings.ToLower(kind) + "s"
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + plural + `.` +
		group + `},
  spec: {group: ` + group + `, scope: Namespaced, names: {kind: ` + kind + `, plural: ` + plural + `},
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, ` + schema +
		` } } }] } }`
}

const anyFields = "x-kubernetes-preserve-unknown-fields: true"

// define creates a CRD, and waits until its kind is served.
func (r *rig) define(group, kind, schema string) {
	r.T.Helper()
	r.Apply(definition(group, kind, schema))
	r.awaitKind(group, kind)
}

func (r *rig) awaitKind(group, kind string) {
	r.T.Helper()
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		probe := r.Object("v1/Namespace/$NS")
		probe.SetAPIVersion(r.Expand(group) + "/v1alpha1")
		probe.SetKind(kind)
		_, err := r.Client.IsObjectNamespaced(probe)
		return err
	})
}
