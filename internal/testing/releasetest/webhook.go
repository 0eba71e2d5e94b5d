package releasetest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Webhook is a real admission webhook for the ConfigMaps, Secrets and claims of one namespace.
// It allows everything until it is told to fail.
type Webhook struct {
	// Configuration is its ValidatingWebhookConfiguration, in one line of YAML.
	Configuration string

	rig    *Rig
	fault  atomic.Pointer[WebhookFault]
	calls  atomic.Int64
	failed atomic.Int64
}

// WebhookName is the name of each Webhook.
const WebhookName = "flaky.example.com"

// WebhookFault is how a Webhook fails, and for which requests.
type WebhookFault struct {
	// For may be nil, for all.
	For    func(*admissionv1.AdmissionRequest) bool
	Answer WebhookAnswer
}

// WebhookAnswer answers in a Webhook's place.
type WebhookAnswer func(http.ResponseWriter, *http.Request, *admissionv1.AdmissionReview)

// HangsUp drops the connection.
func HangsUp(http.ResponseWriter, *http.Request, *admissionv1.AdmissionReview) {
	panic(http.ErrAbortHandler)
}

// TimesOut says nothing until the API server gives up.
func TimesOut(_ http.ResponseWriter, request *http.Request, _ *admissionv1.AdmissionReview) {
	<-request.Context().Done()
	panic(http.ErrAbortHandler)
}

// Answers502 is a proxy that has no server behind it.
func Answers502(w http.ResponseWriter, _ *http.Request, _ *admissionv1.AdmissionReview) {
	http.Error(w, "no healthy upstream", http.StatusBadGateway)
}

// Denies refuses a request in due form.
func Denies(code int32, message string) WebhookAnswer {
	return func(w http.ResponseWriter, _ *http.Request, review *admissionv1.AdmissionReview) {
		review.Response.Allowed, review.Response.Result = false, &metav1.Status{Code: code, Message: message}
		_ = json.NewEncoder(w).Encode(review)
	}
}

// NewWebhook starts a webhook that the API server waits for so many seconds. It is not yet registered.
func (r *Rig) NewWebhook(timeoutSeconds int) *Webhook {
	hook := &Webhook{rig: r}
	server := httptest.NewTLSServer(hook)
	r.T.Cleanup(func() {
		configuration := &unstructured.Unstructured{}
		configuration.SetGroupVersionKind(
			admissionregistrationv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"))
		configuration.SetName(r.Namespace)
		_ = r.Client.Delete(context.WithoutCancel(r.T.Context()), configuration)
		server.CloseClientConnections()
		server.Close()
	})
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	hook.Configuration = r.Expand(fmt.Sprintf(
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: $NS}, `+
			`webhooks: [{name: %s, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: %d, `+
			`clientConfig: {url: %q, caBundle: %s}, `+
			`namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS} }, `+
			`rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], `+
			`resources: [configmaps, secrets, persistentvolumeclaims]}]}]}`,
		WebhookName, timeoutSeconds, server.URL, base64.StdEncoding.EncodeToString(bundle)))
	return hook
}

// Register applies the webhook's configuration, and returns once it is in force.
func (h *Webhook) Register() *Webhook {
	h.rig.T.Helper()
	h.rig.Apply(h.Configuration)
	h.AwaitCalls()
	return h
}

// AwaitCalls returns once the API server calls the webhook.
func (h *Webhook) AwaitCalls() {
	r := h.rig
	r.T.Helper()
	testenv.Eventually(r.T, Patience, func() error {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "probe"}}
		if _ = r.Client.Create(r.T.Context(), probe, client.DryRunAll); h.calls.Load() == 0 {
			return errors.New("the webhook is not called")
		}
		return nil
	})
}

// Fail begins a fault.
func (h *Webhook) Fail(fault WebhookFault) { h.fault.Store(&fault) }

// Recover has the webhook allow everything again.
func (h *Webhook) Recover() { h.fault.Store(nil) }

// Failures counts the requests that have met a fault.
func (h *Webhook) Failures() int64 { return h.failed.Load() }

func (h *Webhook) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	// Only once the body is read to its end does the server notice that the caller has gone.
	if body, err := io.ReadAll(request.Body); err != nil || json.Unmarshal(body, &review) != nil {
		return
	}
	h.calls.Add(1)
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if fault := h.fault.Load(); fault != nil && (fault.For == nil || fault.For(review.Request)) {
		h.failed.Add(1)
		fault.Answer(w, request, &review)
		return
	}
	_ = json.NewEncoder(w).Encode(review)
}
