package helmrelease_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const (
	defaultSeeds = 4
	movesPerSeed = 16
)

// TestNoSequenceOfEventsLosesAClaim plays seeded histories. HELMRUN_SEEDS sets how many.
func TestNoSequenceOfEventsLosesAClaim(t *testing.T) {
	testenv.Slow(t)
	seeds, err := strconv.Atoi(os.Getenv("HELMRUN_SEEDS"))
	if err != nil {
		seeds = defaultSeeds
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			g := newGame(newRig(t), uint64(seed))
			for range movesPerSeed {
				g.move()
			}
			g.check()
			if g.everBound == 0 {
				t.Error("no claim was ever bound, so the history shows nothing")
			}
			t.Logf("%d claims were bound, %d were deleted as allowed, and %d kills cut a run short",
				g.everBound, g.deleted, g.kills)
		})
	}
}

// game is one history of the HelmRelease web.
type game struct {
	*rig
	random *rand.Rand
	moves  []string
	// writesLeft counts down to the moment at which the controller is killed. Below zero, it is dead.
	writesLeft *atomic.Int64
	stop       func()
	// bound are the claims that were seen bound, and allowed those that allow-delete has named since.
	bound   map[string]types.UID
	allowed []string
	allow   string

	everBound, deleted, kills int
}

const unlimited = 1 << 40

func newGame(r *rig, seed uint64) *game {
	g := &game{rig: r, random: rand.New(rand.NewPCG(seed, 14)), bound: map[string]types.UID{}}
	r.Provision()
	renamed := r.App("1.0.0")
	renamed.Name = "renamed"
	// Version 2 has no claim, whatever the values say, and version 3 has one as a hook.
	r.Repo.Add(renamed, r.App("2.0.0", map[string]string{"templates/storage.yaml": ""}),
		r.App("3.0.0", map[string]string{"templates/storage.yaml": `
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-data
  annotations: {helm.sh/hook: "pre-install,pre-upgrade,post-delete", helm.sh/hook-delete-policy: hook-succeeded}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}`}))
	r.T.Cleanup(func() {
		if r.T.Failed() {
			r.T.Logf("the moves were:\n%s", strings.Join(g.moves, "\n"))
		}
	})
	g.startController()
	g.create()
	g.settle()
	return g
}

// killSwitch is a transport whose requests all fail from some write on, as if the process had died there.
type killSwitch struct {
	next       http.RoundTripper
	writesLeft *atomic.Int64
}

func (k killSwitch) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		k.writesLeft.Add(-1)
	}
	if k.writesLeft.Load() < 0 {
		return nil, os.ErrProcessDone
	}
	return k.next.RoundTrip(request)
}

func (g *game) startController() {
	writesLeft := &atomic.Int64{}
	writesLeft.Store(unlimited)
	mortal := *g.rig
	mortal.Config = rest.CopyConfig(g.Config)
	mortal.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return killSwitch{next, writesLeft} })
	g.writesLeft, g.stop = writesLeft, start(&mortal, "--min-retry-delay=100ms")
}

func (g *game) create() {
	g.allow = ""
	g.Create("web", failing, withClaim, "{timeout: 20s, chart: {spec: {version: 1.0.0}}}")
}

func pick[T any](g *game, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *game) move() {
	if g.random.IntN(4) == 0 {
		writes := g.random.Int64N(12)
		g.writesLeft.Store(writes)
		g.moves = append(g.moves, fmt.Sprintf("kill after %d writes of the next move", writes))
	}
	// Edits that reach a stalled release pile up, so some of the choices take them back.
	edit := pick(g,
		"values: {claim: false}", "values: {claim: true}", "values: {claim: true}", "values: null",
		"values: {fullnameOverride: shop}", "values: {fullnameOverride: null}",
		"values: {message: broken}", "values: {message: broken, claim: false}", "values: {message: fine}",
		"chart: {spec: {version: 1.0.0, chart: app}}", "chart: {spec: {version: 2.0.0, chart: app}}",
		"chart: {spec: {version: 3.0.0, chart: app}}", "chart: {spec: {version: 1.0.0, chart: renamed}}",
		"releaseName: other", "targetNamespace: $NS", "{releaseName: null, targetNamespace: null}",
		"upgrade: {force: true, cleanupOnFail: true}", "upgrade: {serverSideApply: enabled}", "upgrade: null",
		"{upgrade: {remediation: {remediateLastFailure: true, strategy: rollback}}, values: {message: broken}}",
		"{upgrade: {remediation: {remediateLastFailure: true, strategy: uninstall}}, values: {message: broken}}",
		"install: {remediation: {remediateLastFailure: true}}",
		"roll back", "roll back", "delete", "delete", "start-empty", "start-empty", "allow-delete")
	g.moves = append(g.moves, edit)
	switch edit {
	case "roll back":
		annotate(g.rig, "rollback", pick(g, "previous", "1", "2"))
	case "delete":
		g.Remove("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
	case "start-empty":
		annotate(g.rig, "start-empty", pick(g, "*", "*", ""))
	case "allow-delete":
		g.allow = pick(g, "web-data", "shop-data", "other-data")
		g.allowed = append(g.allowed, g.allow)
		g.moves = append(g.moves, "  of "+g.allow)
		annotate(g.rig, "allow-delete", "PersistentVolumeClaim/"+g.allow)
	default:
		g.Edit("web", edit)
	}
	if g.settle(); edit == "delete" {
		g.create()
		g.settle()
	}
	g.writesLeft.Store(unlimited)
	g.allowed = []string{g.allow}
}

// settle waits until the controller has nothing more to do, and replaces it if it is killed on the way.
func (g *game) settle() {
	g.T.Helper()
	testenv.Eventually(g.T, releasetest.Patience, func() error {
		if g.check(); g.writesLeft.Load() < 0 {
			g.restart()
		}
		var hr helmv2.HelmRelease
		err := g.Client.Get(g.T.Context(), client.ObjectKey{Namespace: g.Namespace, Name: "web"}, &hr)
		if err != nil || isSettled(&hr) {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("the release is not settled: %+v", hr.Status.Conditions)
	})
	g.check()
}

func isSettled(hr *helmv2.HelmRelease) bool {
	_, rollback := hr.Annotations[names.RollbackAnnotation]
	ready, last := status.Ready(hr), status.LastRun(hr)
	// A run that is refused without a stall is tried again for ever.
	refused := last.Phase == v1alpha1.RunBlocked && ready.Status == "False"
	idle := meta.FindStatusCondition(hr.Status.Conditions, "Reconciling") == nil
	return hr.DeletionTimestamp.IsZero() && !rollback && !last.Phase.Open() &&
		ready.ObservedGeneration == hr.Generation && (idle || refused)
}

func (g *game) restart() {
	g.kills++
	// The dead controller can write nothing more. Its runs take their time to give up.
	var stopped sync.WaitGroup
	stopped.Go(g.stop)
	g.T.Cleanup(stopped.Wait)
	// Its Lease would expire by itself, after half a minute.
	for _, release := range []string{"web", "other", g.Namespace + "-web"} {
		if lease := g.Object("coordination.k8s.io/v1/Lease/helmrun." + release); lease != nil {
			g.Must(client.IgnoreNotFound(g.Client.Delete(g.T.Context(), lease)))
		}
	}
	g.startController()
}

// check fails the test if a claim that was bound is gone, going or replaced, and allow-delete has not named it.
func (g *game) check() {
	g.T.Helper()
	var claims corev1.PersistentVolumeClaimList
	g.Must(g.Client.List(g.T.Context(), &claims, client.InNamespace(g.Namespace)))
	live := map[string]types.UID{}
	for _, claim := range claims.Items {
		if claim.DeletionTimestamp == nil && claim.Status.Phase == corev1.ClaimBound {
			live[claim.Name] = claim.UID
		}
	}
	for name, uid := range g.bound {
		if live[name] == uid {
			continue
		} else if !slices.Contains(g.allowed, name) {
			g.T.Fatalf("claim %s was lost", name)
		}
		g.deleted++
	}
	for name, uid := range live {
		if g.bound[name] != uid {
			g.everBound++
		}
	}
	g.bound = live
}
