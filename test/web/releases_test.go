package web_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

const rowNames = `[...document.querySelectorAll("#list .name a")].map((a) => a.innerText.split("/")[1]).join(" ")`

func (t *tab) lists(names string) *tab {
	t.T.Helper()
	return t.until(fmt.Sprintf("%s === %q", rowNames, names))
}

// refusedByCluster are values of which the pre-flight finds that they can't be applied.
const refusedByCluster = `values: {objects: {a: '{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}'}}`

// oneInEachState makes releases whose names sort the other way round than their urgency.
func (r rig) oneInEachState() {
	r.Create("a-ready")
	r.Create("b-suspended", "suspend: true")
	r.Create("c-waiting", "dependsOn: [{name: z-failed}]")
	r.Create("x-unhealthy", `healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "!has(data.broken)"}]`)
	r.Create("w-drifted", "driftDetection: {mode: warn}")
	r.Create("z-failed", refusedByCluster)
	r.CreateWith("y-gated", gated)
	r.upgraded("v-held", "", "first", "second")
	r.Patch("v-held", "metadata: {annotations: {helmrun.dev/rollback: '1'}}")
	r.plan("y-gated", 1)
	r.Await("x-unhealthy", "Healthy=True")
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: x-unhealthy}, data: {broken: now}}")
	r.AwaitRevision("w-drifted", 1)
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: w-drifted}, data: {message: edited}}")
}

const byUrgency = "z-failed y-gated x-unhealthy w-drifted v-held c-waiting b-suspended a-ready"

func TestTheListPutsWhatNeedsAttentionFirst(t *testing.T) {
	r := newRig(t)
	r.oneInEachState()
	site := r.serve()
	admin := r.browse(site).goTo("/?namespace=$NS").lists(byUrgency)
	admin.see("Needs attention 5", "Failed 1", "Waiting for approval 1", "Unhealthy 1", "Drifted 1", "Held 1").
		seeIn(`[id="release-$NS/v-held"]`, "Held app 1.0.0 3").
		seeIn(`[id="release-$NS/z-failed"]`, "Failed").
		looksRight("releases")

	// Each filter is in the URL, and gives another reader the same list.
	admin.press("Needs attention").lists("z-failed y-gated x-unhealthy w-drifted v-held")
	must(chromedp.Call(admin.ctx, input.DispatchKeyEvent,
		input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}))
	admin.do(chromedp.KeyEvent("ED"))
	admin.lists("z-failed y-gated w-drifted")
	r.Equal("the URL", admin.text("location.search"), "?q=ED&namespace="+r.Namespace+"&state=attention")
	r.newTab(site.root).goTo("/" + admin.text("location.search")).lists("z-failed y-gated w-drifted")
	admin.typeIn("#search", " nothing").see("No release matches")

	// Each state's page begins with what is wrong, and what to do.
	for name, answer := range map[string]string{
		"z-failed":    "The cluster would refuse this change, so nothing was changed. Correct each problem",
		"y-gated":     "A change is waiting for approval. Read its diff",
		"x-unhealthy": "The release is not healthy. Find the object",
		"w-drifted":   "Objects in the cluster differ from the release. Undo the change",
		"v-held":      "The release was rolled back, and is held there. Push a fix",
		"c-waiting":   "A change is waiting for a dependency.",
		"b-suspended": "The release is suspended",
		"a-ready":     "Revision 1 is deployed, and nothing needs attention.",
	} {
		admin.goTo("/releases/$NS/"+name).seeIn("#answer", answer)
	}
	admin.goTo("/releases/$NS/z-failed").
		seeIn("#timeline", "Stopped before any write", "Pre-flight", "Problem", "Not_A_Name").
		looksRight("preflight")
	admin.goTo("/releases/$NS/w-drifted").press("See its objects").
		seeIn("#objects", "ConfigMap $NS/w-drifted", "Modified", "data.message")
	admin.goTo("/releases/$NS/x-unhealthy/objects").seeIn("#objects", "Not ready")
	r.Create("second-owner", "releaseName: a-ready")
	admin.goTo("/releases/$NS/second-owner/revisions").see("That could not be done", "belongs to HelmRelease")
	admin.goTo("/releases/$NS/gone").see("That does not exist")

	// The keyboard alone leads from the list to a release.
	admin.goTo("/?namespace=$NS&state=held").lists("v-held").do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	for range 30 {
		admin.do(chromedp.KeyEvent(kb.Tab))
		if strings.HasSuffix(admin.text("document.activeElement.innerText"), "held") {
			break
		}
	}
	admin.until(`getComputedStyle(document.activeElement).outlineStyle === "solid"`).do(chromedp.KeyEvent(kb.Enter))
	admin.seeIn("h1", "v-held")
}

func TestSomeoneWithOneNamespaceGetsAWorkingPage(t *testing.T) {
	r := newRig(t)
	other := rig{releasetest.New(t, r.Cluster)}
	other.Create("private", "dependsOn: [{name: web, namespace: "+r.Namespace+"}]")
	viewer := r.browse(r.serveAs("viewer", viewerRoles...)).see("There are no releases yet", "Apply a HelmRelease")

	r.upgraded("web", r.withSecret(), "first", "second")
	viewer.lists("web").see("only in some namespaces").lacks("private", other.Namespace)
	const patch = "You lack the permission to patch helmreleases.helm.toolkit.fluxcd.io in namespace $NS."
	viewer.press("$NS/web").seeIn("#timeline", "Upgrade", "~ data.message: first -> second").
		cannot("Reconcile", patch).cannot("Suspend", patch).cannot("Roll back", patch).looksRight("viewer")
	viewer.press("Objects").seeIn("#objects", "ConfigMap $NS/web Ready")
	viewer.press("Values").seeIn("#values", `message "second" Inline`).
		press("Some of this page is left out").see("Secret $NS/credentials", "chart's defaults")
	viewer.press("Revisions").see("the diffs that the runs stored", "What revision 2 changed", "first -> second")
	viewer.press("Dependencies").see("nothing that you may see depends on it").lacks("private")
	viewer.goTo("/releases/$NS/web/rollback").press("Revision 1").see("what it would undo", "first -> second").
		cannot("Roll back to revision 1", patch)
	viewer.goTo("/approvals").see("Nothing is waiting for approval")
	viewer.goTo("/sets").see("There are no sets")

	viewer.goTo("/").typeIn("#other", other.Namespace+kb.Enter).
		see("You may not see the releases in that namespace", "kubectl create rolebinding").lacks("private")
	viewer.goTo("/releases/"+other.Namespace+"/private").see("You may not see this release", "permission to get").
		looksRight("forbidden")
	other.grant("User", "viewer", viewerRoles...)
	viewer.goTo("/?namespace=" + other.Namespace).lists("private").goTo("/").lists("private web")

	r.browse(r.serveAs("stranger")).see("No namespace was found with releases that you may see", "You are stranger")
}

func TestALongListHasPages(t *testing.T) {
	t.Parallel()
	r := rig{releasetest.New(t, connect(t))}
	for i := range 101 {
		r.Create(fmt.Sprintf("web-%03d", i))
	}
	admin := r.browse(r.serve()).goTo("/?namespace=$NS").see("1 to 100 of 101")

	// A row that appears far above leaves the reader's row where it is.
	const top = `document.getElementById("release-$NS/web-050").getBoundingClientRect().top`
	admin.typeIn(`[id="release-$NS/web-050"] a`, "")
	before := must(eval[float64](admin, top))
	r.Create("added")
	admin.see("1 to 100 of 102")
	// A page scrolls by whole pixels.
	if after := must(eval[float64](admin, top)); math.Abs(after-before) >= 1 {
		t.Errorf("the row has moved from %f to %f", before, after)
	}
	r.Equal("the focus", admin.text("document.activeElement.innerText"), r.Namespace+"/web-050")
	admin.press("Next").lists("web-099 web-100")
}
