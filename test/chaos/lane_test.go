package chaos

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

//go:embed testdata/objects.yaml
var objects string

const (
	release = "web"
	// There are no retries, so one that a kill spends stalls the release. The short history makes Helm prune.
	spec = `{chart: {spec: {version: 2.0.0}}, timeout: 15m, maxHistory: 3,
  upgrade: {remediation: {remediateLastFailure: true}},
  healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "!has(data.gate) || has(data.open)",
    failed: "has(data.gate) && data.round == 'bad'"}]}`

	// maxBlows is the most blows in one act, and spareLives how many more lives than faults a lane may take.
	maxBlows   = 3
	spareLives = 5
	// patience bounds a recovery on a busy machine: a Lease's life, a back-off, and a run.
	patience = 5 * time.Minute
	poll     = 500 * time.Millisecond
)

// act is one change of the desired state.
type act struct {
	action string
	// asks is the value that the spec is given, if any, and leaves the one that must end up deployed.
	asks, leaves string
	// ends is the condition of the HelmRelease afterwards.
	ends string
	// moments is a little more than the writes and watches of a run that nothing disturbs.
	moments int
	// needs is how many of a life's first acts must come before it.
	needs int
}

var life = []act{
	{action: installing, asks: "first", leaves: "first", ends: "Ready=True", moments: 26},
	{action: upgrading, asks: "second", leaves: "second", ends: "Ready=True", moments: 30, needs: 1},
	{action: rollingBack, leaves: "first", ends: "Stalled=True/Held", moments: 28, needs: 2},
	{action: remediating, asks: "bad", leaves: "first", ends: "Stalled=True/RetriesExceeded", moments: 48, needs: 1},
	{action: uninstalling, moments: 24, needs: 1},
}

// killer deals blows to the runs of one lane.
type killer interface {
	engine() string
	// shape is that of the runs on Tekton.
	shape() string
	// blows chooses how many an act is to get, at most.
	blows(random *rand.Rand) int
	// aim prepares a blow. land returns it once it has been dealt, or nil if the act came to its end first.
	aim(l *lane, a act) (land func() *blow)
	// rest lets runs be.
	rest()
}

// lane is one release in a namespace of its own, which lives life after life until it has had its faults.
type lane struct {
	*releasetest.Rig
	killer killer
	random *rand.Rand
	count  *tally
	owed   int
	// claims are those that have been seen bound, by name.
	claims map[string]releasetest.Tracked
	// story is what has been done, for the message of a failure.
	story []string
}

// run deals its first blow in the act numbered first, so that the lanes' kills spread over all the acts.
func (l *lane) run(first int) {
	l.Repo.Add(l.App("2.0.0", map[string]string{"templates/objects.yaml": objects}))
	l.claims = map[string]releasetest.Tracked{}
	defer l.RemoveVolumes()
	defer l.explain()
	for _, a := range life[:life[first].needs] {
		l.play(a, 0)
	}
	maxLives := l.owed + spareLives
	for i := first; l.owed > 0; i++ {
		if i == maxLives*len(life) {
			l.T.Fatalf("%d faults are still owed after %d lives", l.owed, maxLives)
		}
		l.play(life[i%len(life)], l.killer.blows(l.random))
	}
}

func (l *lane) play(a act, blows int) {
	l.note("%s begins", a.action)
	before := l.deployed()
	begun := false
	for ; blows > 0 && l.owed > 0; blows-- {
		land := l.killer.aim(l, a)
		if !begun {
			l.begin(a, l.killer.engine())
			begun = true
		}
		b := land()
		if b == nil {
			break
		}
		l.count.add(*b)
		l.owed--
	}
	l.killer.rest()
	if !begun {
		// An act that only sets the stage takes the cheaper engine.
		l.begin(a, names.LocalEngine)
	}
	l.await("the end of the "+a.action, func() bool { return l.advance(a) })
	l.check(a, before)
}

// begin shuts the gate and makes the act's change.
func (l *lane) begin(a act, engine string) {
	route := fmt.Sprintf("%s: %s, %s: %s", names.EngineAnnotation, engine, names.ShapeAnnotation, l.killer.shape())
	annotations := "annotations: {" + route + "}"
	values := "values: {message: " + a.asks + "}"
	l.setGate(`{"data": {"open": null}}`)
	switch a.action {
	case installing:
		l.CreateWith(release, annotations, spec, values)
	case rollingBack:
		l.Patch(release, fmt.Sprintf("metadata: {annotations: {%s, %s: %s}}",
			route, names.RollbackAnnotation, names.PreviousRevision))
	case uninstalling:
		l.setGate(`{"metadata": {"finalizers": ["helmrun.dev/gate"]}}`)
		l.Patch(release, "metadata: {"+annotations+"}")
		l.Must(l.Client.Delete(l.T.Context(), l.Get(release)))
	default:
		l.Patch(release, "{metadata: {"+annotations+"}, spec: {"+values+"}}")
	}
}

func (l *lane) setGate(patch string) {
	gate := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: l.Namespace, Name: "gate"}}
	l.Must(
		client.IgnoreNotFound(
			l.Client.Patch(l.T.Context(), gate, client.RawPatch(types.MergePatchType, []byte(patch))),
		),
	)
}

// advance lets the release's objects become ready, or go, as a cluster would. It reports whether the act is over.
func (l *lane) advance(a act) bool {
	l.bindClaims(a)
	if gate := l.configMap("gate"); gate != nil && (gate.Data["open"] == "" || len(gate.Finalizers) > 0) {
		l.setGate(`{"metadata": {"finalizers": null}, "data": {"open": "yes"}}`)
	}
	return l.over(a)
}

// over says whether the controller holds the act to be finished, for better or worse.
func (l *lane) over(a act) bool {
	hr := l.helmRelease()
	if hr == nil || a.action == uninstalling {
		return hr == nil
	}
	_, asked := hr.Annotations[names.RollbackAnnotation]
	return !asked && !status.LastRun(hr).Phase.Open() && (l.Has(hr, "Ready=True") || l.Has(hr, "Stalled=True"))
}

// actionOf tells the two halves of a remediated upgrade apart, by Helm's newest record.
func (l *lane) actionOf(a act, history decide.History) string {
	last := history.Last()
	failed := last.Labels.FailureReason == decide.ReasonFailed ||
		last.Labels.Action == decide.Rollback && last.Labels.Hold == "" && last.State != decide.Deployed
	if a.action == remediating && !failed {
		return upgrading
	}
	return a.action
}

func (l *lane) await(what string, done func() bool) {
	l.T.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(poll) {
		if time.Now().After(deadline) {
			l.T.Fatalf("stuck: still waiting for %s after %s", what, patience)
		}
	}
}

func (l *lane) helmRelease() *helmv2.HelmRelease {
	hr := &helmv2.HelmRelease{}
	if !l.find(release, hr) {
		return nil
	}
	return hr
}

func (l *lane) configMap(name string) *corev1.ConfigMap {
	found := &corev1.ConfigMap{}
	if !l.find(name, found) {
		return nil
	}
	return found
}

func (l *lane) find(name string, into client.Object) bool {
	err := l.Client.Get(l.T.Context(), client.ObjectKey{Namespace: l.Namespace, Name: name}, into)
	l.Must(client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

func (l *lane) note(format string, args ...any) {
	l.story = append(l.story, time.Now().Format(time.TimeOnly)+" "+fmt.Sprintf(format, args...))
}

func (l *lane) explain() {
	if l.T.Failed() || *stories {
		l.T.Logf("what was done:\n%s", strings.Join(l.story, "\n"))
	}
	if !l.T.Failed() {
		return
	}
	l.T.Logf("records: %s\nevents:\n%s", l.Records(release), l.Events(release))
	if hr := l.helmRelease(); hr != nil {
		for _, c := range hr.Status.Conditions {
			l.T.Logf("%s=%s/%s: %s", c.Type, c.Status, c.Reason, c.Message)
		}
	}
}
