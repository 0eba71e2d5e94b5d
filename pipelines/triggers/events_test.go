// Package triggers holds the manifests for Tekton Triggers, and their tests.
package triggers

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/testing/webhooktest"
)

// deliver returns the runs that the events started, having checked each against its event.
func deliver(
	t *testing.T,
	listener webhooktest.Listener,
	secrets map[string]map[string]string,
	events []webhooktest.Event,
) (all []*unstructured.Unstructured) {
	t.Helper()
	m := webhooktest.NewModel(t, listener.Objects(t), secrets)
	for _, event := range events {
		if event.Listener != listener {
			continue
		}
		var got, want []map[string]string
		for _, run := range m.Receive(event) {
			got, all = append(got, webhooktest.Params(run)), append(all, run)
		}
		if event.Want != nil {
			want = append(want, event.Want)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: the runs' parameters (-want +got):\n%s", event.Name, diff)
		}
	}
	return all
}

func TestOnlyGenuineEventsStartRuns(t *testing.T) {
	events := webhooktest.Events(t)
	t.Logf("%d events", len(events))
	for listener, account := range map[webhooktest.Listener]string{
		webhooktest.Requests: "helmrun-requester", webhooktest.Deploy: "helmrun-deployer",
		webhooktest.Preview: "helmrun-previewer",
	} {
		runs := deliver(t, listener, webhooktest.Secrets(webhooktest.Token), events)
		if len(runs) == 0 {
			t.Errorf("%s started nothing", listener.Namespace)
		}
		for _, run := range runs {
			ofTask, _, _ := unstructured.NestedString(run.Object, "spec", "serviceAccountName")
			ofPipeline, _, _ := unstructured.NestedString(run.Object, "spec", "taskRunTemplate", "serviceAccountName")
			if ofTask+ofPipeline != account || run.GetNamespace() != "" {
				t.Errorf(
					"%s starts a run as %q in %q, want %s in its own namespace",
					listener.Namespace,
					ofTask+ofPipeline,
					run.GetNamespace(),
					account,
				)
			}
		}
	}
}

func TestAMissingOrBlankSecretAdmitsNobody(t *testing.T) {
	for name, secrets := range map[string]map[string]map[string]string{
		"missing":    nil,
		"empty":      webhooktest.Secrets(func(string) string { return "" }),
		"line break": webhooktest.Secrets(func(string) string { return "\n" }),
	} {
		t.Run(name, func(t *testing.T) {
			for _, listener := range webhooktest.Listeners {
				deliver(t, listener, secrets, webhooktest.Guesses(t))
			}
		})
	}
}
