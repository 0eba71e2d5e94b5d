package cli_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Objects are written "APIVERSION KIND NAMESPACE NAME", with - for no namespace.
const (
	ownController = "apps/v1 Deployment helmrun-system helmrun-controller"
	ownPolicy     = "v1 ConfigMap helmrun-system helmrun-policy"
	ownNamespace  = "v1 Namespace - helmrun-system"
	ownPipeline   = "tekton.dev/v1 Pipeline helmrun-system helm-release"
	releaseCRD    = "apiextensions.k8s.io/v1 CustomResourceDefinition - helmreleases.helm.toolkit.fluxcd.io"
	fluxItself    = "apps/v1 Deployment default helm-controller"
)

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func refTo(ref string) *unstructured.Unstructured {
	words, object := strings.Fields(ref), &unstructured.Unstructured{}
	object.SetAPIVersion(words[0])
	object.SetKind(words[1])
	object.SetNamespace(strings.TrimPrefix(words[2], "-"))
	object.SetName(words[3])
	return object
}

// live returns nil for an object that does not exist.
func (r *rig) live(ref string) *unstructured.Unstructured {
	r.Helper()
	object := refTo(ref)
	err := r.client.Get(r.Context(), client.ObjectKeyFromObject(object), object)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	r.must(err)
	return object
}

func (r *rig) patch(ref, patch string) {
	r.Helper()
	r.must(r.client.Patch(r.Context(), refTo(ref), client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (r *rig) patchStatus(ref, status string) {
	r.Helper()
	r.must(
		r.client.Status().
			Patch(r.Context(), refTo(ref), client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`))),
	)
}

func (r *rig) discard(refs ...string) {
	r.Helper()
	for _, ref := range refs {
		r.must(r.client.Delete(r.Context(), refTo(ref)))
	}
}

// wantIn checks an object's JSON for each text, or for the absence of one that begins with "no ".
func (r *rig) wantIn(ref string, texts ...string) {
	r.Helper()
	object := r.live(ref)
	if object == nil {
		r.Fatalf("%s does not exist", ref)
	}
	object.SetManagedFields(nil)
	whole := string(must(json.Marshal(object)))
	for _, text := range texts {
		if rest, absent := strings.CutPrefix(text, "no "); strings.Contains(whole, rest) == absent {
			r.Errorf("want %q in %s: %.3000s", text, ref, whole)
		}
	}
}

func (r *rig) wantGone(refs ...string) {
	r.Helper()
	for _, ref := range refs {
		if r.live(ref) != nil {
			r.Errorf("%s exists", ref)
		}
	}
}

// rollOut does what the Deployment controller would, which a bare API server lacks.
func (r *rig) rollOut(ref string) {
	r.Helper()
	r.patchStatus(
		ref,
		fmt.Sprintf(
			`{"observedGeneration": %d, "replicas": 1, "updatedReplicas": 1, `+
				`"readyReplicas": 1, "availableReplicas": 1}`,
			r.live(ref).GetGeneration(),
		),
	)
}

func deployment(name, labels, image, args string) string {
	return fmt.Sprintf(
		`{apiVersion: apps/v1, kind: Deployment,
  metadata: {name: %s, namespace: default, labels: {%s}}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: manager, image: '%[3]s', args: [%[4]s]}]}}}}`,
		name,
		labels,
		image,
		args,
	)
}

// distFolder is a release's folder whose images are a few random bytes.
func (r *rig) distFolder(version string) string {
	dir := r.TempDir()
	for _, name := range []string{dist.ControllerName, dist.StepsName} {
		image := must(
			mutate.ConfigFile(
				must(random.Image(64, 0)),
				&v1.ConfigFile{OS: "linux", Architecture: "amd64", Author: dir + name},
			),
		)
		must(dist.WriteImage(dir, name, version, image))
	}
	r.must(dist.WriteChecksums(dir))
	return dir
}

// addTekton installs Tekton's CRDs, behind a webhook that is unavailable for its first calls.
func (r *rig) addTekton(server *testenv.Server) (calls *atomic.Int32) {
	r.Helper()
	options := envtest.CRDInstallOptions{MaxTime: time.Minute, CRDs: testenv.TektonCRDs(r.T)}
	for _, crd := range options.CRDs {
		// The schemas cost the API server seconds. The sandbox's Tekton has them.
		for i := range crd.Spec.Versions {
			crd.Spec.Versions[i].Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{
				Type:                   "object",
				XPreserveUnknownFields: new(true),
			}
		}
	}

	calls = &atomic.Int32{}
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if calls.Add(1) <= 1 || json.NewDecoder(request.Body).Decode(&review) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review)
	}))
	r.Cleanup(webhook.Close)
	authority := must(
		json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})),
	)
	r.create(
		fmt.Sprintf(
			`{apiVersion: admissionregistration.k8s.io/v1,
  kind: ValidatingWebhookConfiguration, metadata: {name: starting}, webhooks: [{
  name: starting.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: '%s', caBundle: %s},
  rules: [{operations: [CREATE], apiGroups: [tekton.dev], apiVersions: ['*'], resources: [pipelines]}]}]}`,
			webhook.URL,
			authority,
		),
		deployment("tekton-pipelines-controller", "app.kubernetes.io/version: v1.16.0", "registry.invalid/tekton", ""),
	)
	r.rollOut("apps/v1 Deployment default tekton-pipelines-controller")
	must(envtest.InstallCRDs(server.Config, options))
	return calls
}

// addArgo stands in for Argo Workflows with the kind of its templates, and its controller's Deployment.
func (r *rig) addArgo(server *testenv.Server) {
	r.Helper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	r.must(
		yaml.Unmarshal(
			[]byte(`{metadata: {name: workflowtemplates.argoproj.io}, spec: {group: argoproj.io, scope: Namespaced,
  names: {kind: WorkflowTemplate, plural: workflowtemplates},
  versions: [{name: v1alpha1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`),
			crd,
		),
	)
	must(
		envtest.InstallCRDs(
			server.Config,
			envtest.CRDInstallOptions{MaxTime: time.Minute, CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}},
		),
	)
	r.create(deployment("argo", "", "registry.invalid/workflow-controller:v4.0.5", ""))
	r.rollOut("apps/v1 Deployment default argo")
}
