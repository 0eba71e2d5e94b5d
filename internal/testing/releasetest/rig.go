// Package releasetest drives HelmReleases in a real cluster, as a user would, for tests.
package releasetest

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// Patience is how long anything may take on a busy machine. It is no measure of speed.
const Patience = 3 * time.Minute

// Cluster is where a Rig works.
type Cluster struct {
	Config *rest.Config
	// Kubeconfig is the path of a kubeconfig for the same user.
	Kubeconfig string
	// Host is where the controller and its runs can reach servers. Empty means loopback.
	Host string
	// Image is one that pods can run, with sh. It may be empty where none do.
	Image string
	// Engine, if set, is put on each HelmRelease.
	Engine string
}

// Rig is a fresh namespace with a HelmRepository called charts, which holds App 1.0.0.
// In the YAML that its methods take, $NS stands for the namespace and $IMAGE for the image.
type Rig struct {
	Cluster
	T         testing.TB
	Client    client.WithWatch
	Namespace string
	Repo      *testserver.HelmRepository
}

// Connect returns a rig with no namespace and no repository.
func Connect(t testing.TB, cluster Cluster) *Rig {
	t.Helper()
	connection, err := kube.New(cluster.Config)
	if err != nil {
		t.Fatal(err)
	}
	return &Rig{Cluster: cluster, T: t, Client: connection.Client}
}

// New makes a rig that lasts as long as the test.
func New(t testing.TB, cluster Cluster) *Rig {
	t.Helper()
	return Connect(t, cluster).NewNamespace().furnished()
}

// Trusted makes a further rig, in a namespace whose releases have the runner's permissions in the sandbox.
func (r *Rig) Trusted() *Rig {
	r.T.Helper()
	return r.In(testenv.NamespaceLike(r.T, r.Config, "trusted-"+r.T.Name())).furnished()
}

func (r *Rig) furnished() *Rig {
	t := r.T
	t.Helper()
	r.Repo = testserver.NewHelmRepository(t, testserver.Options{Host: r.Host}, r.App("1.0.0"))
	r.Apply(
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: ` +
			`{interval: 10m, url: "` + r.Repo.URL + `"}}`,
	)
	t.Cleanup(r.abandon)
	return r
}

// abandon lets the HelmReleases go without an uninstall run each: the namespace takes their objects with it.
func (r *Rig) abandon() {
	var list helmv2.HelmReleaseList
	ctx := context.WithoutCancel(r.T.Context())
	if err := r.Client.List(ctx, &list, client.InNamespace(r.Namespace)); err != nil {
		r.T.Logf("listing the HelmReleases to remove: %v", err)
	}
	for i := range list.Items {
		suspend := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"suspend": true}}`))
		if err := r.Client.Patch(ctx, &list.Items[i], suspend); client.IgnoreNotFound(err) != nil {
			r.T.Logf("suspending HelmRelease %s: %v", list.Items[i].Name, err)
		}
	}
}

// Must fails the test on an error.
func (r *Rig) Must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// Expand replaces $NS and $IMAGE.
func (r *Rig) Expand(text string) string {
	return strings.NewReplacer("$NS", r.Namespace, "$IMAGE", r.Image).Replace(text)
}

// toJSON joins merge patches, given in YAML, into one.
func (r *Rig) toJSON(patches ...string) []byte {
	r.T.Helper()
	joined := []byte("{}")
	for _, patch := range patches {
		data, err := yaml.YAMLToJSON([]byte(r.Expand(patch)))
		r.Must(err)
		if string(data) != "null" {
			joined, err = jsonpatch.MergeMergePatches(joined, data)
			r.Must(err)
		}
	}
	return joined
}

// Apply applies objects server-side, by default in the rig's namespace.
func (r *Rig) Apply(objects string) {
	r.T.Helper()
	// The comment keeps flow-style YAML from being taken for JSON.
	parsed, err := manifest.Objects("#\n" + r.Expand(objects))
	r.Must(err)
	for _, object := range parsed {
		if namespaced, _ := r.Client.IsObjectNamespaced(object); namespaced && object.GetNamespace() == "" {
			object.SetNamespace(r.Namespace)
		}
		r.Must(r.Client.Apply(
			r.T.Context(),
			client.ApplyConfigurationFromUnstructured(object),
			client.FieldOwner("test"),
			client.ForceOwnership,
		))
	}
}

// Secret creates or replaces a Secret's data.
func (r *Rig) Secret(name string, data map[string][]byte) {
	r.T.Helper()
	secret, err := json.Marshal(corev1.Secret{
		TypeMeta: metav1.TypeMeta{
			APIVersion: "v1",
			Kind:       "Secret",
		},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Data:       data,
	})
	r.Must(err)
	r.Apply(string(secret))
}

// Create creates a HelmRelease of the chart app in the rig's repository, with each part of a spec merged over that.
func (r *Rig) Create(name string, spec ...string) {
	r.T.Helper()
	r.CreateWith(name, "", spec...)
}

// CreateWith is Create, with metadata to merge too.
func (r *Rig) CreateWith(name, metadata string, spec ...string) {
	r.T.Helper()
	base := fmt.Sprintf(
		`{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": %q, "namespace": %q},
		"spec": {"interval": "10m", "chart": {"spec": {"chart": "app", "sourceRef": {"kind": "HelmRepository",
		"name": "charts"}}}}}`,
		name, r.Namespace)
	merged, err := jsonpatch.MergePatch(
		[]byte(base),
		fmt.Appendf(nil, `{"metadata": %s, "spec": %s}`, r.toJSON(metadata), r.toJSON(spec...)),
	)
	r.Must(err)
	hr := &unstructured.Unstructured{}
	r.Must(hr.UnmarshalJSON(merged))
	// A merge drops nulls, which mean something in values.
	var given map[string]any
	r.Must(json.Unmarshal(r.toJSON(spec...), &given))
	if given["values"] != nil {
		r.Must(unstructured.SetNestedField(hr.Object, given["values"], "spec", "values"))
	}
	if r.Engine != "" && hr.GetAnnotations()[names.EngineAnnotation] == "" {
		r.Must(unstructured.SetNestedField(hr.Object, r.Engine, "metadata", "annotations", names.EngineAnnotation))
	}
	// Otherwise the shape of a test's runs would depend on what other tests are doing.
	if r.Engine == names.TektonEngine && hr.GetAnnotations()[names.ShapeAnnotation] == "" {
		r.Must(unstructured.SetNestedField(
			hr.Object, names.SeparateShape, "metadata", "annotations", names.ShapeAnnotation))
	}
	r.Must(r.Client.Create(r.T.Context(), hr, client.FieldValidation(metav1.FieldValidationStrict)))
}

// Edit merges the parts of a spec into a HelmRelease's, in one write.
func (r *Rig) Edit(name string, spec ...string) {
	r.T.Helper()
	r.Patch(name, fmt.Sprintf(`{"spec": %s}`, r.toJSON(spec...)))
}

// Patch merges a patch into a HelmRelease.
func (r *Rig) Patch(name, patch string) {
	r.T.Helper()
	r.Must(r.Client.Patch(
		r.T.Context(),
		r.stub(name),
		client.RawPatch(types.MergePatchType, r.toJSON(patch)),
		client.FieldValidation(metav1.FieldValidationStrict),
	))
}

// PatchStatus merges a patch into a HelmRelease's status.
func (r *Rig) PatchStatus(name, status string) {
	r.T.Helper()
	patch := fmt.Appendf(nil, `{"status": %s}`, r.toJSON(status))
	r.Must(r.Client.Status().Patch(r.T.Context(), r.stub(name), client.RawPatch(types.MergePatchType, patch)))
}

// Request asks for a reconcile, and for "force" or "reset" if given. It returns once the controller has answered.
func (r *Rig) Request(name string, kinds ...string) {
	r.T.Helper()
	token := time.Now().Format(time.RFC3339Nano)
	annotations := fmt.Sprintf(`"reconcile.fluxcd.io/requestedAt": %q`, token)
	for _, kind := range kinds {
		annotations += fmt.Sprintf(`, "reconcile.fluxcd.io/%sAt": %q`, kind, token)
	}
	r.Patch(name, `{"metadata": {"annotations": {`+annotations+`}}}`)
	r.Until(name, "its answer to a request", func(hr *helmv2.HelmRelease) bool {
		return hr.Status.LastHandledReconcileAt == token
	})
}

// Delete deletes HelmReleases, and waits until they are gone.
func (r *Rig) Delete(releases ...string) {
	r.T.Helper()
	for _, name := range releases {
		r.Must(r.Client.Delete(r.T.Context(), r.stub(name)))
	}
	for _, name := range releases {
		r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/" + name)
	}
}

func (r *Rig) stub(name string) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: name}}
}

// In returns the rig as it is for another namespace.
func (r *Rig) In(namespace string) *Rig {
	other := *r
	other.Namespace = namespace
	return &other
}

// NewNamespace returns the rig as it is for a further fresh namespace.
func (r *Rig) NewNamespace() *Rig { return r.In(testenv.Namespace(r.T, r.Config)) }
