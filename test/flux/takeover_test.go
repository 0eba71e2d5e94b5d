package flux

import (
	"slices"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/approve"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

func TestAClusterThatDffee3bWrote(t *testing.T) {
	t.Parallel()
	t.Run("taken over", func(t *testing.T) {
		t.Parallel()
		r := loadCluster(t, "cluster.yaml", asStored)
		defer watchClaims(r, "plain", "held", "web")()
		stored := waitingPlan(r)
		// The controller leaves a suspended release alone, but not its plain digests.
		r.Edit("plain", "suspend: true")
		runController(r, "--engines=tekton,local")
		theDigestsGetKeyed(r, "plain", "held", "web")
		r.Edit("plain", "suspend: false")

		theReleaseStays(r)
		r.Equal("the runs of the release", r.Runs("plain"), 1)
		theHoldStays(r)
		r.Edit("held", "values: {debug: null}")
		r.AwaitRevision("held", 4)

		r.Request("web")
		hr := r.Await("web", "Ready=Unknown/AwaitingApproval", approval.Command(stored))
		onlyAnApprovalApplies(r, releasetest.LastRun(hr).Name, stored.ID())
	})

	t.Run("restored from a backup", func(t *testing.T) {
		t.Parallel()
		r := loadCluster(t, "cluster.yaml", fromBackup)
		defer watchClaims(r, "plain", "held", "web")()
		// This time the Secret is rotated before the controller has seen the hold.
		r.Secret("held-login", map[string][]byte{"values.yaml": []byte("password: example-early")})
		runController(r, "--engines=tekton,local")

		theReleaseStays(r)
		theHoldStays(r)
		theDigestsGetKeyed(r, "plain", "held", "web")
		r.Edit("held", "chart: {spec: {version: 1.2.0}}")
		r.AwaitRevision("held", 4)

		// The stored plan names the old HelmRelease's UID, so a new run makes a new one.
		hr := r.Until("web", "a run", func(hr *helmv2.HelmRelease) bool { return releasetest.LastRun(hr).Name != "" })
		name := releasetest.LastRun(hr).Name
		r.AwaitObject("tekton.dev/v1/PipelineRun/" + name)
		planning := approve.Plan{NeedsApproval: true}
		steps := slices.Concat(releaseSteps("web", name)[:2], []run.Step{{Name: "plan", Run: planning.Run}})
		r.Equal("the problem of planning", runSteps(r, steps), "")
		r.Await("web", "Ready=Unknown/AwaitingApproval")
		onlyAnApprovalApplies(r, name, waitingPlan(r).ID())
	})
}

// watchClaims returns a check that each release still has the bound claim that it has now.
func watchClaims(r *rig, releases ...string) (check func()) {
	describe := func() (claims []any) {
		for _, name := range releases {
			claim := r.Object("v1/PersistentVolumeClaim/" + name)
			r.Equal("the phase of claim "+name, r.Field("v1/PersistentVolumeClaim/"+name, "status", "phase"), "Bound")
			claims = append(claims, claim.GetUID(), claim.GetDeletionTimestamp())
		}
		return claims
	}
	before := describe()
	return func() { r.Equal("the claims", describe(), before) }
}

func theReleaseStays(r *rig) {
	r.T.Helper()
	r.Request("plain")
	r.AwaitRevision("plain", 1)
	r.Equal("the release's records", r.Records("plain"), "1:deployed")
}

// theDigestsGetKeyed waits until no status has a plain digest of the values, which come from Secrets.
func theDigestsGetKeyed(r *rig, releases ...string) {
	r.T.Helper()
	for _, name := range releases {
		r.Until(name, "keyed digests", func(hr *helmv2.HelmRelease) bool {
			keyed := decide.IsKeyed(hr.Status.LastAttemptedConfigDigest)
			for _, snapshot := range hr.Status.History {
				keyed = keyed && decide.IsKeyed(snapshot.ConfigDigest) && decide.IsKeyed(snapshot.Digest)
			}
			return keyed
		})
	}
}

func theHoldStays(r *rig) {
	r.T.Helper()
	check := func(texts ...string) {
		r.T.Helper()
		r.Request("held")
		hr := r.Until("held", "a hold or its end", func(hr *helmv2.HelmRelease) bool {
			return r.Has(hr, "Stalled=True/Held") || r.Has(hr, "Ready=True")
		})
		r.Expect(hr, "Stalled=True/Held", texts...)
		r.Equal("the held release's records", r.Records("held"), "1:superseded 2:superseded 3:deployed")
		r.Equal("the held release's chart", r.Field("v1/ConfigMap/held", "data", "version"), "1.0.0")
	}
	check("revision 3, a rollback to revision 1")
	r.Secret("held-login", map[string][]byte{"values.yaml": []byte("password: example-two")})
	check("A change of Secret shop/held-login is waiting", "helmrun resume held -n shop")
}

func waitingPlan(r *rig) *v1alpha1.ReleasePlan {
	r.T.Helper()
	found, err := approval.Store{Client: r.Client, Release: r.Get("web")}.Get(r.T.Context())
	r.Must(err)
	if !found.Open() {
		r.T.Fatalf("no plan is waiting: %+v", found)
	}
	return found
}

// onlyAnApprovalApplies runs the last Task of the gated Pipeline, before and after the plan is approved.
func onlyAnApprovalApplies(r *rig, runName, planID string) {
	r.T.Helper()
	steps := releaseSteps("web", runName)
	steps[2].Run = (&deploy.Planned{Plan: &planID}).Run
	// Under another name, so that the refusal does not end the controller's run.
	early := slices.Concat(releaseSteps("web", "by-hand")[:2], steps[2:])
	r.Equal("an apply with no approval", runSteps(r, early),
		"plan "+planID+" has not been approved. To see and approve it: "+approval.Command(waitingPlan(r)))
	r.Equal("the records and message", []any{r.Records("web"), r.Message("web")}, "[1:deployed first]")

	store := approval.Store{Client: r.Client, Release: r.Get("web")}
	_, err := store.Decide(r.T.Context(), planID, v1alpha1.PlanDecision{Decision: v1alpha1.PlanApproved})
	r.Must(err)
	r.Equal("the problem of applying", runSteps(r, steps), "")
	r.Equal("the records and message", []any{r.Records("web"), r.Message("web")}, "[1:superseded 2:deployed second]")
}

func releaseSteps(release, runName string) []run.Step {
	subject := step.ReleaseRef{HelmRelease: "shop/" + release, Run: runName}
	return run.Release(fetch.Options{ReleaseRef: subject}, deploy.Render{})
}

// runSteps returns what went wrong in the steps, or "".
func runSteps(r *rig, steps []run.Step) string {
	r.T.Helper()
	home, err := kube.New(r.Config)
	r.Must(err)
	state, err := run.Do(r.T.Context(), step.Env{Home: home, Objects: home.Client, Sink: func(step.Entry) {}}, steps)
	r.Must(err)
	return state.Report.Problem()
}
