package helmrelease_test

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func helmUpgrade(r *rig) {
	r.CLI(toolbox.Helm3, "upgrade", "web", "app", "--repo", r.Repo.URL, "--set", "message=by-hand")
}

func TestTheHelmCLIsChangesAreToldAndUndone(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	r.Create("web")
	r.AwaitRevision("web", 1)

	helmUpgrade(r)
	r.AwaitRevision("web", 3)
	r.AwaitEvent("web", "Warning ReleaseChanged Release $NS/web was changed outside helmrun: revision 2")
	r.CLI(toolbox.Helm3, "rollback", "web", "2")
	r.AwaitRevision("web", 5)
	r.Equal("message", r.Message("web"), "hello")

	r.CLI(toolbox.Helm3, "uninstall", "web")
	r.AwaitEvent("web", "Release $NS/web was uninstalled outside helmrun")
	r.AwaitRevision("web", 1)
	r.Await("web", "Healthy=True", "Revision 1")
}

func TestASuspendedReleaseShowsTheHelmCLIsChanges(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	r.Create("web")
	r.AwaitRevision("web", 1)
	r.Edit("web", "suspend: true")
	r.AwaitObserved("web")

	helmUpgrade(r)
	hr := r.Await("web", "Released=False/ReleaseChanged", "revision 2")
	r.Equal("the newest revision in the status", hr.Status.History.Latest().Version, 2)
	r.Await("web", "Healthy=True", "Revision 2")
	r.CLI(toolbox.Helm3, "uninstall", "web")
	hr = r.Await("web", "Released=False/ReleaseChanged", "uninstalled")
	r.Equal("the newest revision's state", hr.Status.History.Latest().Status, "uninstalled")
	r.Await("web", "Healthy=False", "is not installed")
	r.Equal("records", r.Records("web"), "")

	r.Edit("web", "suspend: false")
	r.Expect(r.AwaitRevision("web", 1), "Released=True")
}

func TestAHoldOutlastsTheHelmCLIsChanges(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	upgraded(r, "", "first", "second")
	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: previous}}")
	r.Await("web", "Stalled=True/Held")

	helmUpgrade(r)
	r.Await("web", "Stalled=True/Held", "revision 4 has been made outside helmrun")
	r.Edit("web", "interval: 11m")
	r.Await("web", "Stalled=True/Held")
	r.CLI(toolbox.Helm3, "rollback", "web", "1")
	r.Await("web", "Stalled=True/Held", "revision 5")
	r.CLI(toolbox.Helm3, "uninstall", "web")
	r.Await("web", "Stalled=True/Held", "uninstalled outside helmrun")
	r.Equal("runs", r.Runs("web"), 3)
	r.Equal("records", r.Records("web"), "")

	r.Edit("web", "values: {message: third}")
	r.AwaitRevision("web", 1)
}

func TestABlockedReleaseShowsTheHelmCLIsChanges(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	r.Create("web")
	r.AwaitRevision("web", 1)
	r.Edit("web", "valuesFrom: [{kind: Secret, name: absent}]")
	r.Await("web", "Ready=False", "absent")
	helmUpgrade(r)
	r.Await("web", "Released=False/ReleaseChanged", "revision 2")
}
