package triggers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/internal/testing/webhooktest"
	"github.com/helmrun/helmrun/test/sandbox"
)

const (
	eventLabel   = "triggers.tekton.dev/triggers-eventid"
	triggerLabel = "triggers.tekton.dev/trigger"
)

// additions are the test's way in, and its probe: a Trigger that starts a cancelled run if the Secrets hold what the
// event says. A listener answers 202 before it has judged an event, so only a later event's run shows that it has.
const additions = `
apiVersion: v1
kind: Service
metadata: {name: test}
spec: {type: NodePort, selector: {eventlistener: helmrun}, ports: [{port: 8080}]}
---
apiVersion: triggers.tekton.dev/v1beta1
kind: Trigger
metadata: {name: probe, labels: {helmrun.dev/listener: helmrun}}
spec:
  interceptors:
    - ref: {name: cel}
      params: [{name: filter, value: "body.probe.all(s, body.probe[s].all(k, body.probe[s][k].compareSecret(k, s)))"}]
  template:
    spec:
      resourcetemplates:
        - {apiVersion: tekton.dev/v1, kind: TaskRun, metadata: {generateName: probe-},
            spec: {status: TaskRunCancelled, taskRef: {name: none}}}
`

// listener is one of the shipped listeners, running. Its rig is in its namespace.
type listener struct {
	*rig
	url     string
	secrets map[string]map[string]string
}

func (l listener) during(r *rig) listener {
	l.rig = r.In(l.Namespace)
	return l
}

func startListeners(r *rig) map[webhooktest.Listener]listener {
	var objects []*unstructured.Unstructured
	for _, shipped := range webhooktest.Listeners {
		objects = append(objects, shipped.Objects(r.T)...)
	}
	r.Install(objects)
	listeners := map[webhooktest.Listener]listener{}
	for _, shipped := range webhooktest.Listeners {
		l := listener{rig: r.In(shipped.Namespace), secrets: map[string]map[string]string{}}
		l.Apply(additions)
		awaitDeployment(l.rig, "el-helmrun")
		var service corev1.Service
		r.Must(r.Client.Get(r.T.Context(), client.ObjectKey{Namespace: l.Namespace, Name: "test"}, &service))
		l.url = fmt.Sprintf("http://%s:%d", sandbox.NodeAddress, service.Spec.Ports[0].NodePort)
		l.settle()
		listeners[shipped] = l
	}
	return listeners
}

// setSecrets replaces Secrets, and returns once Triggers, which caches them, sees the new values.
func (l listener) setSecrets(secrets map[string]map[string]string) {
	for name, values := range secrets {
		data := map[string][]byte{}
		for key, value := range values {
			data[key] = []byte(value)
		}
		l.Secret(name, data)
		l.secrets[name] = values
	}
	l.settle()
}

// settle returns once the listener has started a run for an event that was sent after all those so far.
func (l listener) settle() {
	l.T.Helper()
	body, err := json.Marshal(map[string]any{"probe": l.secrets})
	l.Must(err)
	var sent []string
	var last time.Time
	eventually(l.rig, func() error {
		if time.Since(last) > 6*time.Second {
			id, err := l.try(http.Header{}, body)
			if err != nil {
				return err
			}
			sent, last = append(sent, id), time.Now()
		}
		for _, run := range list(l.rig, "tekton.dev/v1", "TaskRun", client.MatchingLabels{triggerLabel: "probe"}) {
			if slices.Contains(sent, run.GetLabels()[eventLabel]) {
				return l.Client.DeleteAllOf(
					l.T.Context(),
					&run,
					client.InNamespace(l.Namespace),
					client.MatchingLabels{triggerLabel: "probe"},
				)
			}
		}
		return fmt.Errorf("the listener of %s starts no run for the probe", l.Namespace)
	})
}

// try returns the ID that the listener gives an event, or "" if it refuses the body outright.
func (l listener) try(header http.Header, body []byte) (string, error) {
	request, err := http.NewRequestWithContext(l.T.Context(), http.MethodPost, l.url, bytes.NewReader(body))
	l.Must(err)
	request.Header = header
	// No proxy: the address is the sandbox's.
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}).Do(
		request,
	)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted && response.StatusCode != http.StatusBadRequest {
		return "", fmt.Errorf("the listener of %s answers %s", l.Namespace, response.Status)
	}
	var answer struct{ EventID string }
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.EventID, err
}

func (l listener) post(header http.Header, body []byte) string {
	l.T.Helper()
	id, err := l.try(header, body)
	l.Must(err)
	return id
}

// runs returns the runs that the listener has started, by their event's ID.
func (l listener) runs() map[string][]*unstructured.Unstructured {
	runs := map[string][]*unstructured.Unstructured{}
	for _, kind := range []string{"TaskRun", "PipelineRun"} {
		for _, run := range list(l.rig, "tekton.dev/v1", kind) {
			if id := run.GetLabels()[eventLabel]; len(run.GetOwnerReferences()) == 0 {
				runs[id] = append(runs[id], &run)
			}
		}
	}
	return runs
}

// succeed sends an event, properly signed, and returns its run once that has succeeded.
func (l listener) succeed(sender webhooktest.Sender, body []byte) (run *unstructured.Unstructured) {
	l.T.Helper()
	id := l.post(sender.Header(webhooktest.Token(sender.Key), body), body)
	eventually(l.rig, func() error {
		runs := l.runs()[id]
		if len(runs) != 1 {
			return fmt.Errorf("the event started %d runs", len(runs))
		}
		run = runs[0]
		if done, _, _ := unstructured.NestedString(run.Object, "status", "completionTime"); done == "" {
			return fmt.Errorf("%s has not ended: %v", run.GetName(), run.Object["status"])
		}
		return nil
	})
	conditions, _, _ := unstructured.NestedSlice(run.Object, "status", "conditions")
	if conditions[0].(map[string]any)["status"] != "True" {
		l.T.Fatalf("%s failed: %v\n%s", run.GetName(), conditions, l.log(id))
	}
	return run
}

func (l listener) log(id string) string {
	return l.CLI(toolbox.Kubectl, "logs", "--all-containers", "--tail=-1", "--selector="+eventLabel+"="+id)
}

func (l listener) limitPods(count string) {
	const ref = "v1/ResourceQuota/pods"
	l.Must(
		l.Client.Patch(
			l.T.Context(),
			l.Object(ref),
			client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"hard": {"pods": %q}}}`, count)),
		),
	)
	eventually(l.rig, func() error {
		if got := l.Field(ref, "status", "hard", "pods"); got != count {
			return fmt.Errorf("the quota is still %v", got)
		}
		return nil
	})
}

// edit replaces text in an object's spec, as a user does in the example's files.
func (l listener) edit(ref, old, replacement string) {
	l.T.Helper()
	spec, err := json.Marshal(l.Field(ref, "spec"))
	l.Must(err)
	if !bytes.Contains(spec, []byte(old)) {
		l.T.Fatalf("%s has no %s", ref, old)
	}
	spec = bytes.ReplaceAll(spec, []byte(old), []byte(replacement))
	l.Must(
		l.Client.Patch(
			l.T.Context(),
			l.Object(ref),
			client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": %s}`, spec)),
		),
	)
}
