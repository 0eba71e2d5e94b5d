package action_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	testenv.Main(m)
}

const (
	defaultSeeds = 6
	upgrades     = 12
)

type object = map[string]any

// dice makes the parts of a chart.
type dice struct{ *rand.Rand }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

// some returns a few of the options, in any order.
func some[T any](d dice, options ...T) []T {
	options = slices.Clone(options)
	d.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	return options[:d.IntN(len(options)+1)]
}

func (d dice) entries() object {
	entries := object{}
	for _, key := range some(d, "a", "b", "c") {
		entries[key] = pick(d, "one", "two")
	}
	return entries
}

func (d dice) ports(field string) []object {
	all := []object{
		{"name": "dns-tcp", field: 53}, {"name": "dns-udp", field: 53, "protocol": "UDP"},
		{"name": "https", field: 443}, {"name": "quic", field: 443, "protocol": "UDP"},
	}
	return append(some(d, all...), object{"name": "http", field: pick(d, 80, 8080)})
}

func (d dice) deployment() object {
	var env, volumes, mounts []object
	for range d.IntN(5) {
		name := pick(d, "MODE", "PORT", "LEVEL")
		env = append(env, pick(d, object{"name": name, "value": pick(d, "a", "b")},
			object{"name": name, "valueFrom": object{"secretKeyRef": object{"name": "app", "key": "a"}}}))
	}
	for _, name := range some(d, "config", "cache") {
		volume := pick(
			d,
			object{"emptyDir": object{}},
			object{"configMap": object{"name": "app"}},
			object{"secret": object{"secretName": "app"}},
		)
		volume["name"] = name
		volumes, mounts = append(
			volumes,
			volume,
		), append(
			mounts,
			object{"name": name, "mountPath": pick(d, "/a/", "/b/") + name},
		)
	}
	container := object{
		"name":         "app",
		"image":        "app:1",
		"env":          env,
		"ports":        d.ports("containerPort"),
		"volumeMounts": mounts,
	}
	maps.Copy(container, pick(d, object{}, object{"livenessProbe": object{"tcpSocket": object{"port": 80}}},
		object{"livenessProbe": object{"httpGet": object{"port": 80}}}))
	pod := object{"containers": []object{container}, "volumes": volumes}
	maps.Copy(pod, pick(d, object{}, object{"serviceAccountName": "app"}))
	spec := object{
		"selector": object{"matchLabels": object{"app": "app"}},
		"template": object{"metadata": object{"labels": object{"app": "app"}, "annotations": d.entries()}, "spec": pod},
	}
	maps.Copy(spec, pick(d, object{}, object{"strategy": object{"type": "Recreate"}}))
	return object{"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}
}

func (d dice) secret() object {
	data, texts := object{}, object{}
	for key, value := range d.entries() {
		// The choice must not depend on the order of a map.
		if value == "one" {
			texts[key] = value
		} else {
			data[key] = base64.StdEncoding.EncodeToString([]byte(fmt.Sprint(value)))
		}
	}
	return object{"apiVersion": "v1", "kind": "Secret", "data": data, "stringData": texts}
}

// make returns a new version of the object with that name.
func (d dice) make(name string) object {
	var made object
	metadata := object{"name": name, "labels": d.entries()}
	switch name {
	case "deployment":
		made = d.deployment()
	case "service":
		made = object{"apiVersion": "v1", "kind": "Service", "spec": object{"ports": d.ports("port")}}
	case "secret":
		made = d.secret()
	case "gadget":
		spec := object{"settings": d.entries(), "ports": d.ports("port"), "tags": some(d, "x", "y", "z")}
		made = object{"apiVersion": "property.test/v1", "kind": "Gadget", "spec": spec}
	default:
		made = object{"apiVersion": "v1", "kind": "ConfigMap", "data": d.entries()}
		if events := pick(d, "", "pre-install,pre-upgrade", "post-install,post-upgrade"); events != "" {
			metadata["annotations"] = object{"helm.sh/hook": events}
		}
	}
	made["metadata"] = metadata
	return made
}

// next changes, adds or drops a few of a chart's objects.
func (d dice) next(objects map[string]object) {
	for _, name := range some(d, "deployment", "service", "secret", "gadget", "first", "second") {
		// What a dropped hook has left stays, so only other objects are dropped.
		if objects[name] = d.make(name); d.IntN(6) == 0 && objects[name]["kind"] != "ConfigMap" {
			delete(objects, name)
		}
	}
}

const gadgets = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
	metadata: {name: gadgets.property.test},
	spec: {group: property.test, scope: Namespaced,
		names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true,
	storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
		settings: {type: object, additionalProperties: {type: string}},
		tags: {type: array, items: {type: string}, x-kubernetes-list-type: set},
		ports: {type: array, x-kubernetes-list-type: map,
			x-kubernetes-list-map-keys: [port, protocol], items: {type: object,
			required: [port], properties: {name: {type: string}, port: {type: integer},
				protocol: {type: string, default: TCP}}}}}}}}}}]}}`

type quiet struct{}

func (quiet) Infof(string, string, ...any) {}
func (quiet) Progressf(string, ...any)     {}
func (quiet) Warnf(string, ...any)         {}

// deploy installs or upgrades the release app in the rig's namespace, and returns the diff that came before.
func deploy(r *releasetest.Rig, objects map[string]object, mode helmv2.ServerSideApplyMode) []diff.Change {
	t := r.T
	t.Helper()
	chart := testserver.Chart{Name: "app", Version: "1.0.0", Files: map[string]string{}}
	for name, content := range objects {
		text, err := json.MarshalIndent(content, "", " ")
		r.Must(err)
		chart.Files["templates/"+name+".yaml"] = string(text)
	}
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "app"}}
	hr.Spec.Install = &helmv2.Install{DisableWait: true, ServerSideApply: new(mode != helmv2.ServerSideApplyDisabled)}
	hr.Spec.Upgrade = &helmv2.Upgrade{DisableWait: true, ServerSideApply: mode}
	cluster, err := kube.New(r.Config)
	r.Must(err)
	helm := action.Release{
		Cluster: cluster, Object: hr, Target: releaseref.TargetOf(hr), Log: quiet{}, Began: time.Now(),
		Policy: policy.Policy{TrustedNamespaces: []string{"*"}},
	}
	in := action.Input{
		Archive: chart.Archive(t),
		Want:    decide.Desired{Chart: artifact.Chart{Name: "app", Version: "1.0.0"}},
	}
	history, err := helm.Revisions(t.Context())
	r.Must(err)
	preview, err := helm.Preview(t.Context(), in, history)
	r.Must(err)
	report, err := helm.Preflight(t.Context(), preview, false)
	r.Must(err)
	act := helm.Install
	if history.Installed() {
		act = helm.Upgrade
	}
	if result := act(t.Context(), in, history); result.Failed() || len(report.Problems)+len(report.Unchecked) > 0 {
		t.Fatalf("%s\nThe pre-flight: %+v\nThe chart: %v", result.Message(), report, chart.Files)
	}
	return preview.Changes
}

// live returns the release's objects by name, without what differs between any two installs.
func live(r *releasetest.Rig) (contents map[string]object, uids map[string]string) {
	r.T.Helper()
	contents, uids = map[string]object{}, map[string]string{}
	for _, kind := range []string{"apps/v1 Deployment", "v1 Service", "v1 Secret", "v1 ConfigMap",
		"property.test/v1 Gadget"} {
		var list unstructured.UnstructuredList
		list.SetAPIVersion(strings.Fields(kind)[0])
		list.SetKind(strings.Fields(kind)[1])
		r.Must(r.Client.List(r.T.Context(), &list, client.InNamespace(r.Namespace)))
		for _, item := range list.Items {
			if item.GetLabels()["owner"] == "helm" {
				continue
			}
			name := item.GetName()
			uids[name] = string(item.GetUID())
			item.Object["metadata"] = object{
				"labels":      item.GetLabels(),
				"annotations": item.GetAnnotations(),
				"hook":        ownership.IsHook(&item),
			}
			unstructured.RemoveNestedField(item.Object, "spec", "clusterIP")
			unstructured.RemoveNestedField(item.Object, "spec", "clusterIPs")
			text, err := json.Marshal(item.Object)
			r.Must(err)
			var content object
			r.Must(json.Unmarshal([]byte(strings.ReplaceAll(string(text), r.Namespace, "NAMESPACE")), &content))
			contents[name] = content
		}
	}
	return contents, uids
}

func TestAnUpgradeEqualsAFreshInstallAndItsDiff(t *testing.T) {
	server := testenv.Shared(t)
	cluster := releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig}
	admin := releasetest.Connect(t, cluster).NewNamespace()
	admin.Apply(gadgets)
	admin.AwaitCRD("gadgets.property.test")
	seeds, err := strconv.Atoi(os.Getenv("HELMRUN_SEEDS"))
	if err != nil {
		seeds = defaultSeeds
	}
	methods := [][]helmv2.ServerSideApplyMode{{"auto"}, {"disabled"}, {"enabled", "disabled"}}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d, modes := dice{rand.New(rand.NewPCG(uint64(seed), 16))}, methods[seed%len(methods)]
			r, objects := releasetest.Connect(t, cluster).NewNamespace(), map[string]object{}
			for step := range upgrades + 1 {
				d.next(objects)
				before, uidsBefore := live(r)
				changes := deploy(r, objects, pick(d, modes...))
				after, uidsAfter := live(r)

				fresh := r.NewNamespace()
				deploy(fresh, objects, pick(d, modes...))
				if want, _ := live(fresh); !cmp.Equal(want, after) {
					t.Fatalf(
						"step %d differs from a fresh install (-fresh +upgraded):\n%s",
						step,
						cmp.Diff(want, after),
					)
				}

				changed, predicted := map[string]bool{}, map[string]bool{}
				for _, name := range slices.Concat(slices.Collect(maps.Keys(before)),
					slices.Collect(maps.Keys(after))) {
					if uidsBefore[name] != uidsAfter[name] || !cmp.Equal(before[name], after[name]) {
						changed[name] = true
					}
				}
				for _, change := range changes {
					predicted[change.Name] = true
				}
				if !maps.Equal(changed, predicted) {
					t.Fatalf("step %d changed %v, but its diff has %v:\n%+v", step, changed, predicted, changes)
				}
			}
		})
	}
}
