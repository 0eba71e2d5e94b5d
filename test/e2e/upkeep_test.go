package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestAPodPostsEventsAndADeletedReleasesRunsArePruned(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		posted := make(chan string, 10)
		receiver := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			var event struct{ Severity, Reason string }
			_ = json.NewDecoder(request.Body).Decode(&event)
			posted <- event.Severity + " " + event.Reason
		}))
		listener, err := new(net.ListenConfig).Listen(r.T.Context(), "tcp", net.JoinHostPort(r.Host, "0"))
		r.Must(err)
		r.Must(receiver.Listener.Close())
		receiver.Listener = listener
		receiver.Start()
		defer receiver.Close()

		r.Create("web")
		install := lastRun(r, r.AwaitRevision("web", 1))
		install.expect(true)
		r.Equal(
			"the cluster in the stamp",
			r.Field("v1/Secret/sh.helm.release.v1.web.v1", "metadata", "labels", "helmrun.dev/cluster"),
			r.Field("v1/Namespace/kube-system", "metadata", "uid"),
		)

		r.Edit("web", "suspend: true")
		own := pipelineRun{install.rig, r.Namespace + "-own"}
		own.Apply(fmt.Sprintf(`{apiVersion: tekton.dev/v1, kind: PipelineRun,
  metadata: {name: %s, labels: {helmrun.dev/namespace: %s, helmrun.dev/name: web}},
  spec: {pipelineRef: {name: helm-uninstall}, params: [{name: helmrelease, value: %[2]s/web}],
    taskRunTemplate: {serviceAccountName: %s, podTemplate: {env: [{name: HELMRUN_EVENTS_ADDR, value: "%s"}]}}}}`,
			own.name, r.Namespace, names.RunnerAccount, receiver.URL))
		own.expect(true)
		if len(posted) == 0 {
			r.T.Fatalf("the pod posted nothing:\n%s", own.log())
		}
		r.Equal("the pod's event", <-posted, "info UninstallSucceeded")

		r.Delete("web")
		install.AwaitGone(install.ref())
		testenv.Eventually(r.T, releasetest.Patience, func() error {
			left := install.CLI(toolbox.Kubectl, "get", "taskruns,pods",
				"--selector=tekton.dev/pipelineRun="+install.name, "-o=name")
			if left != "" {
				return fmt.Errorf("the run has left %s", left)
			}
			return nil
		})
		own.Field(own.ref())
	})
}
