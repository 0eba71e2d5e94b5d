package helmreleaseset_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// withClaim is a part of a spec that adds the chart's PersistentVolumeClaim, RELEASE-data.
const withClaim = "values: {claim: true}"

// trackData waits for a release's claim to be bound, and returns a check that both are still the same.
func (r rig) trackData(release string) (expectIntact func()) {
	r.T.Helper()
	claim := r.AwaitBound(release + "-data")
	return func() {
		r.T.Helper()
		claim.ExpectInUse()
		r.Equal("the records of "+release, r.Records(release), "1:deployed")
	}
}

// awaitRemoval waits for a pending removal from the clusters, and returns its ID.
func (r rig) awaitRemoval(clusters string) string {
	r.T.Helper()
	r.await("Ready=False/RemovalPending", " from "+clusters+", so", "helmrun approve hrset/web -n $NS --removal ")
	return r.Field(theSet, "status", "pendingRemoval", "id").(string)
}

func TestAnEditUninstallsNothingUntilItsListIsApproved(t *testing.T) {
	r := newRig(t)
	r.Provision()
	r.start()
	for _, name := range []string{"canary", "prod", "lost"} {
		r.join(name)
	}
	canary, prod, lost := wave("canary"), wave("prod"), wave("lost")
	apply := func(targets ...string) { r.Apply(setYAML(fromRepository+", "+withClaim, targets...)) }
	apply(canary, prod, lost)
	canaryIntact, prodIntact, lostIntact := r.trackData("canary"), r.trackData("prod"), r.trackData("lost")
	r.await("Ready=True", "3 of 3")

	// A cluster whose Secret is deleted needs no approval. By the time that it has left, the typo has had its chance.
	typo := strings.Replace(prod, "wave: prod", "wave: prdo", 1)
	apply(canary, typo, lost)
	r.Remove("v1/Secret/lost")
	r.AwaitGone(child + "web-lost")
	lostIntact()
	prodIntact()
	first := r.awaitRemoval("cluster prod")
	r.helmrun(0, "status web", "Removal "+first+" awaits approval", "$NS/prod", "No target has the cluster",
		"To confirm it: helmrun approve hrset/web -n $NS --removal "+first)
	r.eventually("events", r.events, "Warning RemovalPending An edit would uninstall the release from cluster prod")

	const exclude = "{name: out, exclude: true, clusterSelector: {matchLabels: {wave: prod}}}"
	for what, edit := range map[string]func(){
		"a removed target":    func() { apply(canary) },
		"an excluded cluster": func() { apply(exclude, canary, prod) },
		"another label":       func() { r.cluster("prod", "labels: {helmrun.dev/cluster: prod, wave: prdo}") },
		"no cluster label":    func() { r.cluster("prod", "labels: {wave: prod}") },
	} {
		apply(canary, prod)
		r.join("prod")
		r.await("Ready=True", "2 of 2")
		r.Equal("the removal before "+what, r.Field(theSet, "status", "pendingRemoval"), nil)
		edit()
		r.awaitRemoval("cluster prod")
		// The same clusters, but a later list.
		r.helmrun(1, "approve web --removal "+first, "not "+first)
		prodIntact()
	}

	r.join("prod")
	apply(canary, typo)
	var shown struct {
		Sets []struct {
			PendingRemoval struct {
				ID       string
				Clusters []struct{ Name, Release string }
				Approval any
			}
		}
	}
	id := r.awaitRemoval("cluster prod")
	output := r.helmrun(0, "approve web --show -o json")
	_, document, _ := strings.Cut(output, "{")
	r.Must(json.Unmarshal([]byte("{"+document), &shown))
	r.Equal("JSON", shown.Sets[0].PendingRemoval, "{"+id+" [{prod $NS/prod}] <nil>}")
	prodIntact()

	r.helmrun(2, "approve web", "removal "+id+" was left as it is", "--yes")
	r.Equal("approval without --yes", r.set().Status.PendingRemoval.Approval == nil, true)
	r.helmrun(0, "approve web --yes", "$NS/prod", "Removal "+id+" from cluster prod is approved")
	r.AwaitGone(child + "web-prod")
	r.await("Ready=True", "1 of 1")
	r.Equal("prod's ConfigMap", r.Object("v1/ConfigMap/prod") == nil, true)
	r.eventually("events", r.events, "RemovalApproved Removal "+id+" from cluster prod was approved by admin")
	r.helmrun(1, "approve web --removal "+id, "has no pending removal")
	canaryIntact()
}

func TestTheApprovalOfARemovalCoversNoOther(t *testing.T) {
	r := newRig(t)
	stop := r.start()
	for _, name := range []string{"a", "b", "c"} {
		r.join(name)
	}
	a, b, c := wave("a"), wave("b"), wave("c")
	r.Apply(setYAML(fromRepository, a, b, c))
	r.awaitComplete()
	r.Apply(setYAML(fromRepository, a, b))
	id := r.awaitRemoval("cluster c")

	// The list grows between the approval and the controller's next look.
	stop()
	r.helmrun(0, "approve web --yes --removal "+id)
	r.cluster("b", "labels: {helmrun.dev/cluster: b}")
	r.start()
	r.awaitRemoval("clusters b, c")
	r.Equal("HelmReleases", r.children(pin), "[web-a=1.0.0 web-b=1.0.0 web-c=1.0.0]")

	// A script that approves waves must not uninstall, and a rollback does not wait for the removal.
	r.Apply(setYAML(fromRepository+", values: {message: later}", wave("a", "requireApproval: true"), b))
	r.eventually("the wave", func() string { return string(r.set().Status.Waves[0].Phase) }, "AwaitingApproval")
	id = r.awaitRemoval("clusters b, c")
	r.helmrun(2, "approve web --yes", "awaits two approvals", "--wave a, or --removal "+id)
	r.helmrun(2, "approve web --wave a", "wave a was left as it is", "--yes")
	r.Equal("approval without --yes", r.set().Status.Waves[0].Approval == nil, true)
	r.helmrun(0, "approve web --yes --wave a")
	r.eventually("a's message", func() string { return fmt.Sprint(r.Message("a")) }, "later")
	r.helmrun(0, "rollback web")
	r.Equal("the removal", r.awaitRemoval("clusters b, c"), id)
	r.Equal("records", []any{r.Records("b"), r.Records("c")}, "[1:deployed 1:deployed]")

	r.Remove(theSet)
	r.AwaitGone(theSet)
	r.Equal("records after the set is deleted", r.Records("a")+r.Records("b")+r.Records("c"), "")
}

func TestAnEditThatWouldReinstallNeedsApproval(t *testing.T) {
	r := newRig(t)
	r.Provision()
	r.start()
	r.join("canary")
	r.join("prod")
	canary := strings.Replace(wave("canary"), "releaseName: canary", "releaseName: canary, "+withClaim, 1)
	rest := "{name: rest, clusterSelector: {}, overrides: {releaseName: prod}}"
	r.Apply(setYAML(fromRepository, canary, rest))
	canaryIntact := r.trackData("canary")
	r.await("Ready=True", "2 of 2")

	// The cluster falls into the next wave, whose release has another name.
	r.cluster("canary", "labels: {helmrun.dev/cluster: canary, wave: cnary}")
	r.awaitRemoval("cluster canary")
	r.helmrun(0, "approve web --show", "$NS/canary", "It is replaced by $NS/prod")
	r.join("canary")
	r.await("Ready=True", "2 of 2")

	other := r.App("1.0.0")
	other.Name = "other"
	r.Repo.Add(other)
	for _, template := range []string{
		fromRepository + ", targetNamespace: elsewhere",
		fromRepository + ", storageNamespace: elsewhere",
		strings.Replace(fromRepository, "chart: app", "chart: other", 1),
	} {
		r.Apply(setYAML(template, canary, rest))
		r.awaitRemoval("clusters canary, prod")
	}
	r.Equal("generations", r.children(generation), "[web-canary=1 web-prod=1]")

	r.Apply(setYAML(fromRepository, canary, strings.Replace(rest, "prod", "renamed", 1)))
	r.helmrun(0, "approve web --yes --removal "+r.awaitRemoval("cluster prod"), "It is replaced by $NS/renamed")
	r.await("Ready=True", "2 of 2")
	r.Equal("records", []any{r.Records("prod"), r.Records("renamed")}, "[ 1:deployed]")
	canaryIntact()
}

func TestATemplateCarriesTheAnnotationsThatAllowDataToGo(t *testing.T) {
	r := newRig(t)
	r.start()
	const annotations = "metadata: {annotations: {helmrun.dev/allow-delete: '*', " +
		"helmrun.dev/start-empty: PersistentVolumeClaim/data}}, "
	set := setYAML(fromRepository, "{name: here, local: true}")
	carried := func() []string {
		r.await("Ready=True")
		hr := r.Get("web-local")
		return []string{hr.Annotations["helmrun.dev/allow-delete"], hr.Annotations["helmrun.dev/start-empty"]}
	}
	r.Apply(strings.Replace(set, "template: {", "template: {"+annotations, 1))
	r.Equal("annotations", carried(), "[* PersistentVolumeClaim/data]")
	r.Apply(set)
	r.Equal("annotations that have left the template", carried(), "[ ]")
}
