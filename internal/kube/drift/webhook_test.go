package drift_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestMutatingWebhooks(t *testing.T) {
	t.Parallel()
	for _, operations := range []string{"CREATE", "CREATE, UPDATE"} {
		t.Run(operations, func(t *testing.T) {
			r := newRig(t)
			var calls atomic.Int64
			r.Admit(operations, func(_ string, response *admissionv1.AdmissionResponse) {
				response.PatchType = new(admissionv1.PatchTypeJSONPatch)
				response.Patch = fmt.Appendf(nil, `[{"op": "replace", "path": "%s/image", "value": "mirror/app"},
					{"op": "add", "path": "/spec/template/spec/tolerations",
						"value": [{"key": "a"}, {"key": "injected"}]},
					{"op": "add", "path": "/spec/template/metadata/annotations", "value": {"stamp": "%d"}}]`, container,
					calls.Add(1))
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
	server := r.Admit("CREATE, UPDATE", func(object string, response *admissionv1.AdmissionResponse) {
		response.Allowed, response.Result = !strings.Contains(
			object,
			`"image":"app"`,
		), &metav1.Status{
			Message: "no " + canary,
		}
	})
	r.wantDrift(
		imageEdit +
			`. It can't be corrected: admission webhook "test.example.com" refuses the manifest's values. ` +
			`Change them, or the policy`,
	)
	server.Close()
	_, err := r.detect()
	r.wantError(
		err,
		`Deployment $NS/web can't be checked for drift: the API server failed calling webhook "test.example.com"`,
	)
}
