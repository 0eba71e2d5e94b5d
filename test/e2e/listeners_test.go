package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/internal/testing/webhooktest"
)

const triggersGroup = "triggers.tekton.dev"

// installListeners sets up the shipped listeners as docs/guides/webhooks.md says, until the test ends.
// It leaves out Triggers' own kinds, whose work the model does.
func installListeners(r *rig) {
	r.T.Helper()
	var objects []*unstructured.Unstructured
	for _, shipped := range webhooktest.Listeners {
		objects = append(objects, shipped.Objects(r.T)...)
	}
	r.Install(slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind().Group == triggersGroup
	}))
	for _, shipped := range webhooktest.Listeners {
		secret := map[string][]byte{"github": []byte(webhooktest.Token("github"))}
		r.In(shipped.Namespace).Secret(webhooktest.WebhookSecret, secret)
	}
	task := r.In(names.Namespace).Object("tekton.dev/v1/Task/helm-deploy")
	task.Object["metadata"] = map[string]any{"namespace": webhooktest.Deploy.Namespace, "name": task.GetName()}
	r.Must(r.Client.Create(r.T.Context(), task))
}

// listener does the work of a shipped EventListener with the model of Triggers. Its rig is in its namespace.
type listener struct {
	*rig
	model *webhooktest.Model
	// account has only the rights of the listener's ServiceAccount.
	account *rig
}

// listenerOf returns a listener that has a rollback token for each of the namespaces.
// edits replaces texts in its manifests, as a user does in an example.
func listenerOf(r *rig, shipped webhooktest.Listener, edits map[string]string, namespaces ...string) listener {
	r.T.Helper()
	objects := shipped.Objects(r.T)
	for _, object := range objects {
		text, err := object.MarshalJSON()
		r.Must(err)
		for old, replacement := range edits {
			text = []byte(strings.ReplaceAll(string(text), old, replacement))
		}
		r.Must(object.UnmarshalJSON(text))
	}
	secrets := webhooktest.Secrets(webhooktest.Token)
	for _, namespace := range namespaces {
		secrets[webhooktest.RollbackSecret][namespace] = webhooktest.Token(namespace)
	}
	l := listener{rig: r.In(shipped.Namespace), model: webhooktest.NewModel(r.T, objects, secrets)}
	l.account = actingAs(l.rig, "system:serviceaccount:"+l.Namespace+":"+l.model.Account)
	return l
}

// runsFor returns the runs that a sample payload would start, once it is edited and properly signed.
func (l listener) runsFor(
	sender webhooktest.Sender, payload string, edits map[string]any,
) []*unstructured.Unstructured {
	l.T.Helper()
	body := webhooktest.Edit(l.T, webhooktest.Payload(l.T, payload), edits)
	return l.model.Receive(webhooktest.Event{Header: sender.Header(webhooktest.Token(sender.Key), body), Body: body})
}

// webhookRun is a TaskRun or a PipelineRun that has ended.
type webhookRun struct {
	*rig
	succeeded bool
	// pods is the label selector of its pods.
	pods string
	// told is its log and its status, with the results.
	told string
}

// deliver creates the one run that an event starts, as the listener, and waits for it to end.
func (l listener) deliver(sender webhooktest.Sender, payload string, edits map[string]any) webhookRun {
	l.T.Helper()
	runs := l.runsFor(sender, payload, edits)
	if len(runs) != 1 {
		l.T.Fatalf("%s with %v starts %d runs, want 1", payload, edits, len(runs))
	}
	run := runs[0]
	run.SetNamespace(l.Namespace)
	l.Must(l.account.Client.Create(l.T.Context(), run))

	ref := "tekton.dev/v1/" + run.GetKind() + "/" + run.GetName()
	testenv.Eventually(l.T, releasetest.Patience, func() error {
		if l.Field(ref, "status", "completionTime") == nil {
			return fmt.Errorf("%s has not ended: %v", ref, l.Field(ref, "status", "conditions"))
		}
		return nil
	})
	status, err := json.Marshal(l.Field(ref, "status"))
	l.Must(err)
	label := map[string]string{"TaskRun": "tekton.dev/taskRun", "PipelineRun": "tekton.dev/pipelineRun"}[run.GetKind()]
	pods := label + "=" + run.GetName()
	return webhookRun{
		rig: l.rig, pods: pods,
		succeeded: l.Field(ref, "status", "conditions").([]any)[0].(map[string]any)["status"] == "True",
		told:      l.CLI(toolbox.Kubectl, "logs", "--all-containers", "--tail=-1", "--selector="+pods) + string(status),
	}
}

// expect also checks that the run has told neither the victim's Secret nor a webhook's.
func (w webhookRun) expect(succeeds bool, texts ...string) {
	w.T.Helper()
	if w.succeeded != succeeds {
		w.T.Errorf("success of %s is %t:\n%s", w.pods, w.succeeded, w.told)
	}
	if err := lacking(w.rig, w.told, texts...); err != nil {
		w.T.Error(err)
	}
	if strings.Contains(w.told, private) || strings.Contains(w.told, webhooktest.Token("")) {
		w.T.Errorf("%s has read a Secret that is not the tenant's:\n%s", w.pods, w.told)
	}
}
