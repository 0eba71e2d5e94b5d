// Package triggers tests pipelines/triggers against real Tekton Triggers, in the sandbox.
package triggers

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/internal/testing/webhooktest"
	"github.com/helmrun/helmrun/test/sandbox"
)

// burst is how many events are in flight. Each costs a TLS handshake for every Trigger, and one that times out is
// dropped.
const burst = 6

type rig = releasetest.Rig

// The subtests share the listeners, and take turns.
func TestTriggers(t *testing.T) {
	kube.RouteLibraryLogs(logr.Discard())
	box := sandbox.Require(t)
	cluster := releasetest.Cluster{
		Config:     box.Config,
		Kubeconfig: box.Kubeconfig,
		Host:       box.Host,
		Image:      box.Image,
		Engine:     names.LocalEngine,
	}
	r := releasetest.Connect(t, cluster)
	requireTriggers(r, box)
	listeners := startListeners(r)

	for _, shipped := range webhooktest.Listeners {
		t.Run("samples to "+shipped.Namespace, func(t *testing.T) {
			sendSamples(listeners[shipped].during(releasetest.Connect(t, cluster)), shipped)
		})
	}
	for _, scenario := range []struct {
		name     string
		listener webhooktest.Listener
		run      func(*rig, listener)
	}{
		{"git push and rollback", webhooktest.Requests, gitPushAndRollback},
		{"registry push", webhooktest.Requests, registryPush},
		{"deploy with no controller", webhooktest.Deploy, deployWithNoController},
		{"pull request", webhooktest.Preview, pullRequest},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			r := releasetest.New(t, cluster)
			l := listeners[scenario.listener].during(r)
			l.setSecrets(webhooktest.Secrets(webhooktest.Token))
			scenario.run(r, l)
		})
	}
}

// sendSamples holds Triggers to what make test expects of its model: first with no Secrets, then with blank ones, then
// with real ones. The samples name repositories that don't exist, so a quota keeps their runs from getting pods.
func sendSamples(l listener, shipped webhooktest.Listener) {
	quota := l.Field("v1/ResourceQuota/pods", "spec", "hard", "pods").(string)
	l.limitPods("0")
	defer l.limitPods(quota)
	sent, posted := map[string]webhooktest.Event{}, 0
	send := func(state string, events []webhooktest.Event) {
		for _, event := range events {
			if event.Listener != shipped {
				continue
			}
			event.Name += " (" + state + ")"
			if id := l.post(event.Header, event.Body); id != "" {
				sent[id] = event
			} else if event.Want != nil {
				l.T.Errorf("%s: refused", event.Name)
			}
			if posted++; posted%burst == 0 {
				l.settle()
			}
		}
		l.settle()
	}
	send("no Secrets", webhooktest.Guesses(l.T))
	for _, blank := range []string{"", "\n"} {
		l.setSecrets(webhooktest.Secrets(func(string) string { return blank }))
		send(fmt.Sprintf("the secrets are %q", blank), webhooktest.Guesses(l.T))
	}
	l.setSecrets(webhooktest.Secrets(webhooktest.Token))
	send("real secrets", webhooktest.Events(l.T))

	eventually(l.rig, func() error {
		runs := l.runs()
		for id, event := range sent {
			if event.Want != nil && runs[id] == nil {
				return fmt.Errorf("%s: no run", event.Name)
			}
		}
		return nil
	})
	l.settle()
	runs, genuine := l.runs(), 0
	for id, event := range sent {
		var got, want []map[string]string
		for _, run := range runs[id] {
			got = append(got, webhooktest.Params(run))
		}
		if event.Want != nil {
			want, genuine = append(want, event.Want), genuine+1
		}
		if diff := cmp.Diff(want, got); diff != "" {
			l.T.Errorf("%s: the runs' parameters (-want +got):\n%s", event.Name, diff)
		}
		l.Uninstall(runs[id])
	}
	checkLogs(l, sent)
	l.T.Logf("%d events were taken in, of which %d were to start a run", len(sent), genuine)
}

// checkLogs shows that each event that started nothing was refused, and not lost, and that no secret was logged.
func checkLogs(l listener, sent map[string]webhooktest.Event) {
	own := l.CLI(toolbox.Kubectl, "logs", "deployment/el-helmrun")
	for line := range strings.Lines(own) {
		var entry struct {
			Severity, Message string
			Event             string `json:"/triggers-eventid"`
		}
		if json.Unmarshal([]byte(line), &entry) != nil || entry.Severity != "error" {
			continue
		}
		if event, ours := sent[entry.Event]; ours {
			l.T.Errorf("%s: %s", event.Name, entry.Message)
		}
	}
	interceptors := l.In("tekton-pipelines").
		CLI(toolbox.Kubectl, "logs", "deployment/tekton-triggers-core-interceptors")
	if strings.Contains(own+interceptors, webhooktest.Token("")) {
		l.T.Error("a secret is in the log of the listener or the interceptors")
	}
}
