package helmrelease_test

import (
	"maps"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	// dataClaim is an entry of the chart's value objects.
	dataClaim = `data: "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"`
	fromBoth = `valuesFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: login},
  {kind: ConfigMap, name: extra, optional: true}]`
)

// bindDataClaim binds the release's claim, and returns a check that it is still that very claim.
func bindDataClaim(r *rig) (check func()) {
	r.T.Helper()
	const ref = "v1/PersistentVolumeClaim/data"
	r.AwaitObject(ref)
	merge := func(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }
	claim := r.Object(ref)
	r.Must(r.Client.Patch(r.T.Context(), claim, merge(`{"spec": {"volumeName": "data"}}`)))
	r.Must(r.Client.Status().Patch(r.T.Context(), claim, merge(`{"status": {"phase": "Bound"}}`)))
	return func() {
		r.T.Helper()
		r.Equal("the claim's UID", r.Field(ref, "metadata", "uid"), claim.GetUID())
		r.Equal("the claim's deletion", r.Field(ref, "metadata", "deletionTimestamp"), nil)
	}
}

func setPassword(r *rig, secret, password string) {
	r.T.Helper()
	r.Secret(secret, map[string][]byte{"values.yaml": []byte("password: " + password)})
}

// installWithClaim makes revision 1 of web, with values from a ConfigMap and a Secret.
func installWithClaim(r *rig, metadata string, spec ...string) (checkClaim func()) {
	r.T.Helper()
	setMessage(r, "first")
	setPassword(r, "login", "password-one")
	base := []string{"chart: {spec: {version: 1.0.0}}", fromBoth, "values: {objects: {" + dataClaim + "}}"}
	r.CreateWith("web", metadata, append(base, spec...)...)
	checkClaim = bindDataClaim(r)
	r.AwaitRevision("web", 1)
	return checkClaim
}

func shipChart(r *rig, version string) {
	r.T.Helper()
	r.Repo.Add(r.App(version))
	r.Edit("web", "chart: {spec: {version: "+version+"}}")
}

// heldAfterBadChart leaves web at revision 3, a rollback from chart 1.1.0 to 1.0.0.
func heldAfterBadChart(r *rig, metadata string) (checkClaim func()) {
	r.T.Helper()
	checkClaim = installWithClaim(r, metadata)
	shipChart(r, "1.1.0")
	r.AwaitRevision("web", 2)
	r.Expect(askToRollBack(r, "previous"), "Stalled=True/Held")
	return checkClaim
}

// staysHeld checks that the controller has had a look at web, and left it held with that message.
func staysHeld(r *rig, records string, texts ...string) {
	r.T.Helper()
	r.Request("web")
	hr := r.Until("web", "a hold or its end", func(hr *helmv2.HelmRelease) bool {
		return r.Has(hr, "Stalled=True/Held") || r.Has(hr, "Ready=True")
	})
	r.Expect(hr, "Stalled=True/Held", texts...)
	r.Equal("records", r.Records("web"), records)
	if r.T.Failed() {
		r.T.FailNow()
	}
}

const heldAtThree = "1:superseded 2:superseded 3:deployed"

func TestARotatedSecretLiftsNoHold(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	defer heldAfterBadChart(r, "")()

	setPassword(r, "login", "password-two")
	staysHeld(r, heldAtThree, "A change of Secret $NS/login is waiting. It does not lift the hold, "+
		"as revision 2 differed from revision 1 in something else. To lift the hold, change the chart, "+
		"spec.values or the post-renderers, or run: helmrun resume web -n $NS")

	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}, data: {values.yaml: 'more: values'}}")
	staysHeld(r, heldAtThree, "Secret $NS/login and ConfigMap $NS/extra")

	// An edit of the list that gives no other values.
	r.Edit("web", strings.Replace(fromBoth, "name: login}", "name: login, optional: true}", 1))
	r.Remove("v1/Secret/login")
	staysHeld(r, heldAtThree, "Secret $NS/login")

	stop()
	setPassword(r, "login", "password-three")
	hr := r.Get("web")
	hr.Status = helmv2.HelmReleaseStatus{}
	r.Must(r.Client.Status().Update(t.Context(), hr))
	start(r)
	staysHeld(r, heldAtThree, "Secret $NS/login")

	// Asking again changes nothing, although the values have.
	askToRollBack(r, "1")
	staysHeld(r, heldAtThree)
	r.Equal("version", r.Field("v1/ConfigMap/web", "data", "version"), "1.0.0")

	shipChart(r, "1.2.0")
	r.ExpectPlain(r.AwaitRevision("web", 4))
	says(r, r.Field("v1/ConfigMap/web", "data", "values").(string), "password-three")
}

func TestWhatLiftsAHoldAfterARotation(t *testing.T) {
	for name, lift := range map[string]func(*rig){
		"own values": func(r *rig) { r.Edit("web", "values: {message: fixed}") },
		"the list": func(r *rig) {
			setPassword(r, "other", "password-other")
			r.Edit("web", strings.Replace(fromBoth, "login", "other", 1))
		},
		"helmrun resume": func(r *rig) { r.Request("web", "force") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			start(r)
			defer heldAfterBadChart(r, "")()
			setPassword(r, "login", "password-two")
			staysHeld(r, heldAtThree)
			lift(r)
			r.ExpectPlain(r.AwaitRevision("web", 4))
		})
	}
}

func TestOnlyTheObjectThatDifferedLiftsAHold(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	start(r)
	defer installWithClaim(r, "", "maxHistory: 0")()
	setMessage(r, "bad")
	r.AwaitRevision("web", 2)
	setPassword(r, "login", "password-two")
	r.AwaitRevision("web", 3)

	// The first rollback is a PipelineRun's, or that of --local. The second finds what the first left behind.
	home, err := kube.New(r.Config)
	r.Must(err)
	byHand := deploy.Rollback{ReleaseRef: step.ReleaseRef{HelmRelease: r.Namespace + "/web", Run: "on-call"}}
	state, err := run.Do(t.Context(), step.Env{Home: home, Objects: home.Client, Sink: quiet}, run.Rollback(byHand))
	r.Must(err)
	r.Equal("the rollback's problem", state.Report.Problem(), "")
	setMessage(r, "worse")
	staysHeld(r, "1:superseded 2:superseded 3:superseded 4:deployed",
		"ConfigMap $NS/settings", "revision 3 differed from revision 2")

	askToRollBack(r, "previous")
	setPassword(r, "login", "password-three")
	staysHeld(r, "1:superseded 2:superseded 3:superseded 4:superseded 5:deployed",
		"Secret $NS/login", "revision 3 differed from revision 1")

	setMessage(r, "fixed")
	r.AwaitRevision("web", 6)
	r.Equal("message", r.Message("web"), "fixed")
}

func TestASetsNewSnapshotLiftsNoHold(t *testing.T) {
	r := newRig(t)
	start(r)
	defer heldAfterBadChart(r, "labels: {helmrun.dev/set: web}")()
	setPassword(r, "login-snapshot", "password-two")
	r.Edit("web", strings.Replace(fromBoth, "login", "login-snapshot", 1))
	staysHeld(r, heldAtThree, "Secret $NS/login-snapshot")
}

func TestARotationLiftsNoHoldOverTheHelmCLIsWork(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	start(r)
	checkClaim := installWithClaim(r, "")
	r.Edit("web", "suspend: true")
	r.AwaitObserved("web")
	r.CLI(toolbox.Helm3, "upgrade", "web", r.App("1.0.0").Dir(t), "--reuse-values", "--set=message=bad")
	askToRollBack(r, "1")
	r.Edit("web", "suspend: false")
	setPassword(r, "login", "password-two")
	staysHeld(r, heldAtThree, "Secret $NS/login", "Helm's records don't show that this is what differed")
	checkClaim()

	// With the records gone, only the status tells of the hold.
	r.CLI(toolbox.Helm3, "uninstall", "web")
	r.Await("web", "Stalled=True/Held", "uninstalled outside helmrun")
	setPassword(r, "login", "password-three")
	staysHeld(r, "")
}

func TestAHoldWithOnlyAKeyOverTheHelmCLIsWork(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	start(r)
	defer installWithClaim(r, "")()
	r.Repo.Add(r.App("1.1.0"))
	r.Edit("web", "{suspend: true, chart: {spec: {version: 1.1.0}}}")
	r.AwaitObserved("web")
	r.CLI(toolbox.Helm3, "upgrade", "web", r.App("1.1.0").Dir(t), "--reuse-values", "--set=message=bad")
	askToRollBack(r, "1")

	// An earlier version of helmrun would have written none of these labels.
	record := r.Object("v1/Secret/sh.helm.release.v1.web.v3")
	labels := record.GetLabels()
	maps.DeleteFunc(labels, func(label, _ string) bool { return strings.HasPrefix(label, "helmrun.dev/hold-") })
	record.SetLabels(labels)
	r.Must(r.Client.Update(t.Context(), record))

	setPassword(r, "login", "password-two")
	r.Edit("web", "suspend: false")
	staysHeld(r, heldAtThree, "Secret $NS/login", "Helm's records don't show")
	shipChart(r, "1.2.0")
	r.AwaitRevision("web", 4)
}

func TestARotationNeitherOvertakesNorAbandonsARollback(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	stop := start(r)
	defer installWithClaim(r, "")()
	shipChart(r, "1.1.0")
	r.AwaitRevision("web", 2)
	r.Edit("web", "timeout: 1h", gated)
	r.AwaitObserved("web")
	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: previous}}")
	r.AwaitRecords("web", "1:superseded 2:deployed 3:pending-rollback")

	setPassword(r, "login", "password-two")
	const lease = "coordination.k8s.io/v1/Lease/helmrun.web"
	renewed := r.Field(lease, "spec", "renewTime")
	r.Until("web", "a renewal of the lock", func(*helmv2.HelmRelease) bool {
		return r.Object(lease) == nil || r.Field(lease, "spec", "renewTime") != renewed
	})
	r.Equal("records", r.Records("web"), "1:superseded 2:deployed 3:pending-rollback")
	if t.Failed() {
		return
	}
	r.Equal("who asks it to yield", r.Object(lease).GetAnnotations()["helmrun.dev/overtaken-by"], "")

	// With the request withdrawn, only the interrupted revision's labels say that a rollback is due.
	stop()
	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: null}}")
	open(r, "web")
	start(r, "--min-retry-delay=100ms")
	r.Await("web", "Stalled=True/Held", "revision 4, a rollback to revision 1",
		"Secret $NS/login", "revision 2 differed")
	r.Equal("version", r.Field("v1/ConfigMap/web", "data", "version"), "1.0.0")
}
