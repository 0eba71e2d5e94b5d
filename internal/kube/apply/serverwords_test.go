package apply_test

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/kube/apply"
)

func TestAnOutageIsToldFromARefusal(t *testing.T) {
	for _, test := range []struct {
		code    int32
		message string
		outage  bool
		webhook string
	}{
		{500, "rpc error: code = Unavailable desc = error reading from server: EOF", true, ""},
		{500, "Internal error occurred: etcdserver: leader changed", true, ""},
		{500, "etcdserver: request timed out, possibly due to previous leader failure", true, ""},
		{500, "etcdserver: mvcc: database space exceeded", true, ""},
		{504, "Timeout: request did not complete within requested timeout", true, ""},
		{429, "storage is (re)initializing", true, ""},
		{403, `pods "a" is forbidden: not yet ready to handle request`, true, ""},
		{500, `Internal error occurred: failed calling webhook "a.example.com": EOF`, true, "a.example.com"},
		{500, "conversion webhook for example.com/v1, Kind=Widget failed: EOF", true, "Widget.example.com"},

		{500, "etcdserver: request is too large", false, ""},
		{500, "rpc error: code = ResourceExhausted desc = trying to send message larger than max", false, ""},
		{500, "failed to create typed patch object: .data.a: expected string, got 1", false, ""},
		{503, `admission webhook "a.example.com" denied the request: failed calling webhook "b"`, false, ""},
		{422, `ConfigMap "a" is invalid: Invalid value: "etcdserver: no leader"`, false, ""},
		{403, `configmaps "a" is forbidden: exceeded quota: q`, false, ""},
	} {
		answer := &apierrors.StatusError{ErrStatus: metav1.Status{Code: test.code, Message: test.message}}
		err := fmt.Errorf("writing: %w", answer)
		if outage, webhook := apply.IsOutage(err), apply.DownWebhook(err).Name; outage != test.outage ||
			webhook != test.webhook {
			t.Errorf("%d %s: outage is %t, and the webhook %q", test.code, test.message, outage, webhook)
		}
	}
}
