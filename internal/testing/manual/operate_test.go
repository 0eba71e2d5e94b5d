package manual_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/webhooktest"
)

// revise gives a new release some revisions, each with its number as its message.
func (w *world) revise(name string, revisions int) {
	w.T.Helper()
	w.Create(name, "values: {message: '1'}")
	w.AwaitRevision(name, 1)
	for revision := 2; revision <= revisions; revision++ {
		w.Edit(name, fmt.Sprintf("values: {message: '%d'}", revision))
		w.AwaitRevision(name, revision)
	}
}

func TestRollingBack(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 3)
	w.revise("web", 3)
	wantIn(w.sh, w.sh.Run(examples[0]), "REVISION", "a rollback to revision 2", "a rollback to revision 1")
	w.AwaitRevision("web", 6)
	w.Equal("message", w.Message("web"), "3")

	w.sh.Run(examples[2])
	w.Await("web", "Stalled=True/Held")
	w.sh.Shows(examples[1], w.sh.Do("helmrun status web --timeout=0"))
}

func TestTroubleshooting(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 3)
	w.revise("web", 2)
	wantIn(w.sh, w.sh.Run(examples[0]), "shop web", "UpgradeSucceeded", "a rollback to revision 1")

	w.Patch(
		"web",
		"{metadata: {annotations: {helmrun.dev/engine: tekton, helmrun.dev/pipeline: ours}}, "+
			"spec: {values: {workload: unready}}}",
	)
	w.Await("web", "Ready=False", "tekton")
	w.sh.Run(examples[1])
	w.AwaitObject("apps/v1/Deployment/web")

	// That run holds the lock while it waits for the Deployment.
	wantIn(w.sh, w.sh.Run(examples[2]), "helmrun.dev/run: web-")
}

func TestCorrectingDrift(t *testing.T) {
	w := newWorld(t)
	const cache = `"{apiVersion: v1, kind: ConfigMap, metadata: {name: cache, labels: {tier: cache} } }"`
	w.Create("web-app", "{install: {disableWait: true}, values: {workload: ready, objects: {cache: "+cache+"}}}")
	w.AwaitRevision("web-app", 1)
	corrupt := func(commands string) {
		w.AwaitObserved("web-app")
		w.sh.Do(commands + "\n" + `kubectl patch configmap web-app -p '{"data": {"message": "edited"}}'`)
		testenv.Eventually(t, releasetest.Patience, func() error {
			if message := w.Message("web-app"); message != "hello" {
				return fmt.Errorf("the message is %v", message)
			}
			return nil
		})
		w.Await("web-app", "LastRun=True/Succeeded")
		w.Await("web-app", "Drifted=False")
	}

	examples := manual.Examples(t, 2)
	w.Patch("web-app", examples[0].Text)
	corrupt("")
	w.Patch("web-app", examples[1].Text)
	corrupt("kubectl delete configmap cache")
	w.Equal("the ignored object", w.Object("v1/ConfigMap/cache") == nil, true)
}

func TestCleaningUp(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 3)
	w.revise("db", 1)
	w.revise("web", 2)
	w.sh.Run(examples[0])
	w.Equal("what is left", []any{w.Records("db"), w.Message("db")}, "[1:deployed 1]")

	// The controller puts its finalizer back, unless the deletion comes first.
	testenv.Eventually(t, releasetest.Patience, func() error {
		hr := w.Get("web")
		w.Must(
			w.Client.Patch(
				t.Context(),
				hr,
				client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)),
			),
		)
		return w.Client.Delete(t.Context(), hr, client.Preconditions{ResourceVersion: &hr.ResourceVersion})
	})
	w.AwaitGone("coordination.k8s.io/v1/Lease/helmrun.web")
	w.sh.Run(examples[1])

	w.sh.Run(examples[2])
	w.sh.Do("helmrun cleanup -n shop --delete")
	w.Equal("records", w.Records("web"), "1:superseded 2:deployed")
}

// The Helm CLI stands in for Flux here. test/flux makes the same moves with Flux's own controllers.
func TestMovingARelease(t *testing.T) {
	w, examples := idleWorld(t), manual.Examples(t, 4)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() { defer close(stopped); w.control(ctx, "deployer=helmrun") }()
	defer func() { stop(); <-stopped }()

	w.sh.Do("helm install web app --repo " + w.Repo.URL)
	w.Create("web")
	wantIn(w.sh, w.sh.Run(examples[0]), "shop/web unchanged")
	w.sh.Run(examples[1])
	w.AwaitEvent("web", "Adopted")
	w.sh.Run(examples[2])
	w.Equal("labels and records", []any{w.Get("web").Labels, w.Records("web")}, "[map[] 1:deployed]")

	w.standIn("flux-system", w.Namespace)
	w.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: $NS-web},
		spec: {chart: app, interval: 1h, sourceRef: {kind: HelmRepository, name: charts}}}`)
	w.PatchStatus("web", "helmChart: $NS/$NS-web")
	w.sh.Run(examples[3])
	w.Equal("status.helmChart", w.Get("web").Status.HelmChart, "")
}

func TestTheWebhooksDeployer(t *testing.T) {
	w := newWorld(t)
	w.sh.Run(manual.Examples(t, 1)[0])
	subject := strings.Fields(
		w.sh.Do("kubectl get rolebinding helmrun-deployer -o jsonpath='{.subjects[0].namespace} {.subjects[0].name}'"),
	)
	if !slices.ContainsFunc(webhooktest.Deploy.Objects(t), func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "ServiceAccount" && slices.Equal(subject, []string{o.GetNamespace(), o.GetName()})
	}) {
		t.Errorf("the role is bound to %q, which is no account of the listener's", subject)
	}
}
