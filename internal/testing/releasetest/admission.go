package releasetest

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Deployment returns a Deployment in YAML, with further fields of its one container, each followed by a comma.
func Deployment(name, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {
		selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{%[2]s name: app,
		image: app}]}}}}`, name, container)
}

// Admit puts a real webhook before the namespace's Deployments, and waits until the API server calls it.
func (r *Rig) Admit(
	operations string, answer func(object string, response *admissionv1.AdmissionResponse),
) *httptest.Server {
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
	r.Apply(fmt.Sprintf(
		`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: $NS},
		webhooks: [{name: test.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30,
		clientConfig: {url: %q, caBundle: %s},
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
		rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [%s]}]}]}`,
		server.URL, base64.StdEncoding.EncodeToString(bundle), operations))
	testenv.Eventually(r.T, Patience, func() error {
		probe := &unstructured.Unstructured{}
		r.Must(yaml.Unmarshal([]byte(Deployment("probe", "")), probe))
		probe.SetNamespace(r.Namespace)
		if _ = r.Client.Create(r.T.Context(), probe, client.DryRunAll); !called.Load() {
			return errors.New("the webhook is not called")
		}
		return nil
	})
	return server
}

// Forbid has an admission policy deny what an expression does not hold for, in the rig's namespace.
// It returns once the policy denies probe, which must send a dry run. lift removes the policy.
func (r *Rig) Forbid(operations, resource, expression string, probe func() error) (lift func()) {
	r.T.Helper()
	r.Apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
		metadata: {name: $NS}, spec: {validations: [{expression: %q, message: the house rules forbid it}],
		matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
		resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [%s], resources: [%s]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $NS},
		spec: {policyName: $NS, validationActions: [Deny]}}`, expression, operations, resource))
	testenv.Eventually(r.T, Patience, func() error {
		if probe() == nil {
			return errors.New("the policy is not in force")
		}
		return nil
	})
	return func() {
		r.Remove("admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding/$NS")
		testenv.Eventually(r.T, Patience, probe)
	}
}
