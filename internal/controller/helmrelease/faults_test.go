package helmrelease_test

import (
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

func TestAnUpgradeOutlastsAWebhookThatGoesDownAfterItsPreflight(t *testing.T) {
	r := newRig(t)
	start(r, "--min-retry-delay=1s", "--max-retry-delay=1s")
	r.Create("web", "upgrade: {remediation: {remediateLastFailure: true}}")
	r.AwaitRevision("web", 1)
	webhook := r.NewWebhook(30).Register()
	webhook.Fail(releasetest.WebhookFault{
		For:    func(request *admissionv1.AdmissionRequest) bool { return request.Name == "web" && !*request.DryRun },
		Answer: releasetest.Answers502,
	})
	r.Edit("web", "values: {message: second}")
	r.AwaitEvent("web", "Helm upgrade was interrupted")
	r.AwaitEvent("web", releasetest.WebhookName)
	webhook.Recover()
	hr := r.Await("web", "Ready=True/UpgradeSucceeded")
	r.Equal("the message, and the failures", []any{r.Message("web"), hr.Status.UpgradeFailures}, "[second 0]")
}

func TestADeletedHelmReleaseNamesItsDamagedRecordAndGoesOnceThatIsRestored(t *testing.T) {
	r := newRig(t)
	start(r, "--min-retry-delay=1s", "--max-retry-delay=1s")
	r.Create("web")
	r.AwaitRevision("web", 1)
	const name = "sh.helm.release.v1.web.v1"
	store := func(data []byte) (before []byte) {
		var record corev1.Secret
		r.Must(r.Client.Get(t.Context(), client.ObjectKey{Namespace: r.Namespace, Name: name}, &record))
		before, record.Data["release"] = record.Data["release"], data
		r.Must(r.Client.Update(t.Context(), &record))
		return before
	}
	backup := store([]byte("e30=")) // {}
	r.Must(r.Client.Delete(t.Context(), r.Get("web")))
	r.Await("web", "Ready=False",
		"Secret $NS/"+name+" is a damaged Helm record, as it has no info", "kubectl delete secret "+name)
	r.Equal("its object is there", r.Object("v1/ConfigMap/web") != nil, true)
	store(backup)
	r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
	r.AwaitGone("v1/ConfigMap/web")
}
