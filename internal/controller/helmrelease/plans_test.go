package helmrelease_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/approve"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// gatedRun does in this process what the three Tasks of helm-release-gated do. Each returns its problem, or "".
type gatedRun struct {
	r       *rig
	ctx     context.Context
	subject step.ReleaseRef
	pin     string
	results map[string]string
}

func newGatedRun(r *rig, name string) *gatedRun {
	return &gatedRun{r: r, ctx: r.T.Context(), subject: step.ReleaseRef{HelmRelease: r.Namespace + "/web", Run: name}}
}

func (g *gatedRun) do(steps ...run.Step) string {
	home, err := kube.New(g.r.Config)
	if err != nil {
		return err.Error()
	}
	state, err := run.Do(g.ctx, step.Env{Home: home, Objects: home.Client, Sink: quiet}, steps)
	if err != nil {
		return err.Error()
	}
	return state.Report.Problem()
}

func (g *gatedRun) plan(needsApproval bool) string {
	dir, last := g.r.T.TempDir(), approve.Plan{NeedsApproval: needsApproval}
	wanted := []string{"plan", "changed", "action", "chart-version", "chart-digest", "values-digest", "source-revision"}
	for _, name := range wanted {
		last.Results = append(last.Results, name+"="+filepath.Join(dir, name))
	}
	steps := run.Release(fetch.Options{ReleaseRef: g.subject, Pin: g.pin}, deploy.Render{})
	problem := g.do(steps[0], steps[1], run.Step{Name: "plan", Run: last.Run})
	g.results = map[string]string{}
	for _, name := range wanted {
		value, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err.Error()
		}
		g.results[name] = string(value)
	}
	return problem
}

func (g *gatedRun) approval(timeout time.Duration) string {
	return g.do(
		run.Step{
			Name: "approval",
			Run:  (&approve.Approval{ReleaseRef: g.subject, Plan: g.results["plan"], Timeout: timeout}).Run,
		},
	)
}

func (g *gatedRun) apply() string {
	steps := run.Release(fetch.Options{ReleaseRef: g.subject, Pin: g.results["source-revision"]}, deploy.Render{})
	steps[2].Run = (&deploy.Planned{Plan: new(g.results["plan"])}).Run
	return g.do(steps...)
}

func planned(r *rig, name string) *gatedRun {
	r.T.Helper()
	g := newGatedRun(r, name)
	r.Equal("the problem of planning", g.plan(true), "")
	return g
}

func approved(r *rig, name string) *gatedRun {
	r.T.Helper()
	g := planned(r, name)
	decideOnPlan(r, v1alpha1.PlanApproved)
	return g
}

func plansOf(r *rig) approval.Store {
	return approval.Store{Client: r.Client, Release: r.Get("web")}
}

func planOf(r *rig) *v1alpha1.ReleasePlan {
	r.T.Helper()
	found, err := plansOf(r).Get(r.T.Context())
	r.Must(err)
	return found
}

func decideOnPlan(r *rig, decision v1alpha1.Decision) {
	r.T.Helper()
	made := v1alpha1.PlanDecision{Decision: decision, By: "tester", Reason: "for a test"}
	_, err := plansOf(r).Decide(r.T.Context(), planOf(r).ID(), made)
	r.Must(err)
}

func says(r *rig, got, want string) {
	r.T.Helper()
	if !strings.Contains(got, want) {
		r.T.Errorf("got %q, want %q in it", got, want)
	}
}

func setMessage(r *rig, message string) {
	r.T.Helper()
	r.Apply(
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {values.yaml: 'message: " + message +
			"'}}",
	)
}

const fromSettings = "valuesFrom: [{kind: ConfigMap, name: settings}]"

func TestAPlanIsAppliedOnceAndOnlyIfApproved(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	first := planned(r, "first")
	r.Equal("results", []string{first.results["changed"], first.results["action"], first.results["chart-version"]},
		"[true install 1.0.0]")
	says(r, first.approval(time.Millisecond), "nobody decided")
	says(r, first.apply(), "has not been approved")
	decideOnPlan(r, v1alpha1.PlanRejected)
	says(r, first.approval(time.Hour), "rejected by tester: for a test")
	says(r, first.apply(), "rejected by tester")
	r.Equal("records", r.Records("web"), "")

	// The decision outlasts the run, and a newer chart does not slip in.
	decideOnPlan(r, v1alpha1.PlanApproved)
	second := planned(r, "second")
	r.Equal("the plan of a second run", second.results["plan"], first.results["plan"])
	r.Repo.Add(r.App("1.1.0"))
	r.Equal("problems", second.approval(time.Hour)+second.apply(), "")
	r.Equal("version", r.Field("v1/ConfigMap/web", "data", "version"), "1.0.0")
	r.Equal("the problem of a run whose work was done", first.apply(), "")
	r.Equal("records", r.Records("web"), "1:deployed")

	// Back at the very state that was planned from.
	r.Remove("v1/Secret/sh.helm.release.v1.web.v1")
	says(r, first.apply(), "has been used already, by run second")
	third := newGatedRun(r, "third")
	third.pin = "1.0.0"
	r.Equal("problem", third.plan(true), "")
	says(r, third.apply(), "has not been approved")
	says(r, first.approval(time.Hour), "withdrawn, or replaced")
	r.Equal("records", r.Records("web"), "")
}

func TestWhatMovesAfterPlanningIsNotApplied(t *testing.T) {
	for name, test := range map[string]struct {
		move func(*rig)
		want string
	}{
		"values": {func(r *rig) { setMessage(r, "other") }, "the values have changed"},
		"spec":   {func(r *rig) { r.Edit("web", "commonMetadata: {labels: {a: b}}") }, "spec has changed"},
		"release": {func(r *rig) {
			setMessage(r, "other")
			r.Equal("problem", byHand(r.T.Context(), r, quiet, release(r, "web")), "")
			setMessage(r, "planned")
		}, "now at revision 1, not 0"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			setMessage(r, "planned")
			r.Create("web", fromSettings)
			g := approved(r, "gated")
			test.move(r)
			before := r.Records("web")
			says(r, g.apply(), test.want)
			// Moving it back does not bring the approval back.
			setMessage(r, "planned")
			says(r, g.apply(), "withdrawn")
			r.Equal("records", r.Records("web"), before)
		})
	}
}

func TestAChartThatIsPublishedAnewIsNotApplied(t *testing.T) {
	r := newRig(t)
	r.CreateWith("web", "annotations: {helmrun.dev/source-revision: 1.0.0}")
	g := approved(r, "gated")
	other := testserver.NewHelmRepository(t, testserver.Options{},
		r.App("1.0.0", map[string]string{"templates/NOTES.txt": "other"}))
	r.Apply(
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, ` +
			`metadata: {name: charts}, spec: {interval: 10m, url: "` + other.URL + `"}}`,
	)
	says(r, g.apply(), "the content of chart app@1.0.0 has changed")
	r.Equal("records", r.Records("web"), "")
}

func TestWithoutAPlanNoRevisionIsMade(t *testing.T) {
	r := newRig(t)
	setMessage(r, "first")
	r.Create("web", fromSettings)
	byPolicy := newGatedRun(r, "policy")
	r.Equal("problems", byPolicy.plan(false)+byPolicy.apply(), "")

	g := planned(r, "idle")
	r.Equal("results", []string{g.results["plan"], g.results["changed"], g.results["action"]}, "[none false none]")
	r.Equal("problems", g.approval(time.Hour)+g.apply(), "")
	setMessage(r, "second")
	says(r, g.apply(), "no change was planned")
	g.results["plan"] = ""
	says(r, g.apply(), "the parameter plan is empty")
	r.Equal("records", r.Records("web"), "1:deployed")

	r.Remove("v1/ConfigMap/settings")
	says(r, g.plan(true), "was not found")
	r.Expect(r.Get("web"), "Ready=False/ValuesError")
}

func TestAPlanSaysThatARenameRemovesTheOldRelease(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	first := approved(r, "first")
	if why := planOf(r).Spec.Change.Why; strings.Contains(why, "uninstalled first") {
		t.Errorf("the plan of an install says: %s", why)
	}
	r.Equal("problem", first.apply(), "")

	r.Edit("web", "releaseName: shop")
	g := approved(r, "second")
	change := planOf(r).Spec.Change
	r.Equal("action", change.Action, "uninstall")
	says(r, change.Why, r.Expand("Release $NS/web is uninstalled first"))
	r.Equal("objects", objectLines(change.Diff), "[- ConfigMap $NS/web + ConfigMap $NS/shop]")
	r.Equal("problem", g.apply(), "")
	r.Equal("records", []string{r.Records("web"), r.Records("shop")}, "[ 1:deployed]")
}

func TestAPlanPassesOnNoRevisionThatArgoWouldEvaluate(t *testing.T) {
	const tag = "v{{=1+1}}"
	for name, test := range map[string]struct{ ref, metadata string }{
		"in the source's tag": {ref: `{tag: "` + tag + `"}`},
		"in the annotation": {ref: `{tag: "` + tag + `"}`,
			metadata: `annotations: {helmrun.dev/source-revision: "` + tag + `"}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			repos := testserver.NewGitRepos(t)
			repo := repos.Init("shop")
			repo.Commit(r.App("1.0.0").In("app"))
			repo.Git("tag", tag)
			r.Apply(
				fmt.Sprintf(
					`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, `+
						`metadata: {name: charts}, spec: {interval: 10m, url: "%s/shop", ref: %s}}`,
					testserver.GitHTTP(t, repos, testserver.GitOptions{}),
					test.ref,
				),
			)
			r.CreateWith("web", test.metadata, "chart: {spec: {sourceRef: {kind: GitRepository}}}")
			g := approved(r, "first")
			r.Equal("source-revision", g.results["source-revision"], "")
			r.Equal("problem", g.apply(), "")

			// With no pin, it is the plan that keeps a moved tag out.
			r.Edit("web", "values: {message: planned}")
			g = approved(r, "second")
			repo.Commit(r.App("1.1.0").In("app"))
			repo.Git("tag", "--force", tag)
			says(r, g.apply(), "no longer holds")
			r.Equal("records", r.Records("web"), "1:deployed")
		})
	}
}

func TestAPlanTellsNothingOfASecret(t *testing.T) {
	r := newRig(t)
	const secret = "message: canary-1234"
	r.Secret("private", map[string][]byte{"values.yaml": []byte(secret)})
	r.Create("web", "valuesFrom: [{kind: Secret, name: private}]")
	g := approved(r, "first")
	r.Equal("problem", g.apply(), "")

	r.Secret("private", map[string][]byte{"values.yaml": []byte("message: canary-5678")})
	g = approved(r, "second")
	told := fmt.Sprint(g.results, planOf(r).Spec)
	says(r, told, "data.message")
	guess := strings.TrimPrefix(values.Digest(map[string]any{"message": "canary-5678"}), "sha256:")
	if strings.Contains(told, "canary") || strings.Contains(told, guess) {
		t.Errorf("a Secret's value, or its plain digest, is in: %s", told)
	}

	// The same value in another Secret has another digest, so nobody can compute one to compare.
	r.Remove("v1/Secret/private")
	r.Secret("private", map[string][]byte{"values.yaml": []byte("message: canary-5678")})
	says(r, g.apply(), "the values have changed")
}

func TestTheAPIServerKeepsAPlanAsItWasApproved(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	r.Equal("problem", approved(r, "first").apply(), "")
	for _, patch := range []string{`{"change": {"archiveDigest": "other"}}`, `{"needsApproval": false}`,
		`{"usedBy": null}`} {
		err := r.Client.Patch(
			t.Context(),
			r.Object("helmrun.dev/v1alpha1/ReleasePlan/web"),
			client.RawPatch(types.MergePatchType, []byte(`{"spec": `+patch+`}`)),
		)
		if !apierrors.IsInvalid(err) {
			t.Errorf("%s: got %v, want a refusal", patch, err)
		}
	}
}
