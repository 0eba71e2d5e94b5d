package drift_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/releasetest"
	"github.com/helmrun/helmrun/internal/testenv"
)

// admit puts a real webhook before the namespace's Deployments, and waits until the API server calls it.
func (r *rig) admit(operations string, answer func(object string, response *admissionv1.AdmissionResponse)) *httptest.Server {
	r.T.Helper()
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(request.Body).Decode(&review) != nil {
			return
		}
		called.Store(true)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		answer(string(review.Request.Object.Raw), review.Response)
		_ = json.NewEncoder(w).Encode(review)
	}))
	r.T.Cleanup(server.Close)
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	r.Apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: $NS},
		webhooks: [{name: test.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30, clientConfig: {url: %q, caBundle: %s},
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
		rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [%s]}]}]}`,
		server.URL, base64.StdEncoding.EncodeToString(bundle), operations))
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		probe := &unstructured.Unstructured{}
		r.Must(yaml.Unmarshal([]byte(deployment("", "", "")), probe))
		probe.SetNamespace(r.Namespace)
		if _ = r.Client.Create(r.T.Context(), probe, client.DryRunAll); !called.Load() {
			return errors.New("the webhook is not called")
		}
		return nil
	})
	return server
}

func TestMutatingWebhooks(t *testing.T) {
	t.Parallel()
	for _, operations := range []string{"CREATE", "CREATE, UPDATE"} {
		t.Run(operations, func(t *testing.T) {
			r := newRig(t)
			var calls atomic.Int64
			r.admit(operations, func(_ string, response *admissionv1.AdmissionResponse) {
				response.PatchType = new(admissionv1.PatchTypeJSONPatch)
				response.Patch = fmt.Appendf(nil, `[{"op": "replace", "path": "%s/image", "value": "mirror/app"},
					{"op": "add", "path": "/spec/template/spec/tolerations", "value": [{"key": "a"}, {"key": "injected"}]},
					{"op": "add", "path": "/spec/template/metadata/annotations", "value": {"stamp": "%d"}}]`, container, calls.Add(1))
			})
			r.deploy("", deployment("", "tolerations: [{key: a}],", "workingDir: /a,"))
			r.wantDrift()
			r.edit("editor", web, `[{op: replace, path: `+container+`/workingDir, value: /b}]`)
			r.wantCorrected("Deployment web is modified: " + inApp + ".workingDir (by editor)")
			r.wantIn(web, `"mirror/app"`, `"injected"`)
		})
	}
}

func TestAWebhookThatRefusesOrIsDown(t *testing.T) {
	r := newRig(t)
	r.deploy("", deployment("", "", ""))
	r.edit("editor", web, newImage)
	server := r.admit("CREATE, UPDATE", func(object string, response *admissionv1.AdmissionResponse) {
		response.Allowed, response.Result = !strings.Contains(object, `"image":"app"`), &metav1.Status{Message: "no " + canary}
	})
	r.wantDrift(imageEdit + `. It can't be corrected: admission webhook "test.example.com" refuses the manifest's values. Change them, or the policy`)
	server.Close()
	_, err := r.detect()
	r.wantError(err, `Deployment $NS/web can't be checked for drift: the API server failed calling webhook "test.example.com"`)
}
