package helmreleaseset_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/release/suspension"
	"github.com/helmrun/helmrun/internal/testing/manual"
)

func TestASetsSuspensionEndsByItself(t *testing.T) {
	r := newRig(t)
	stop := r.start()
	r.join("canary")
	r.Apply(setYAML(fromRepository+", values: {message: first}", wave("canary")))
	r.awaitComplete()

	r.helmrun(0, "suspend --all --reason freeze --until 2099-01-01T01:00:00+01:00",
		"HelmReleaseSet $NS/web is suspended until 2099-01-01T00:00:00Z: freeze",
		"HelmRelease $NS/web-canary is suspended until 2099-01-01T00:00:00Z: freeze")
	r.eventually("events", r.events, "Normal Suspended Suspended until 2099-01-01T00:00:00Z: freeze")
	r.helmrun(0, "status web", "Suspended until 2099-01-01T00:00:00Z: freeze")
	r.helmrun(0, "status web -o json", `"until": "2099-01-01T00:00:00Z"`)
	r.helmrun(0, "resume --all --wait -o json", `"sets": [`, "HelmReleaseSet $NS/web is resumed")
	r.Equal("terms left on the set", suspension.Annotated(r.set().Annotations), false)

	stop()
	r.helmrun(0, "suspend web --until 1h")
	// The command refuses an end that has passed, as a near one may have on a busy machine.
	soon := time.Now().Add(2 * time.Second).UTC().Format(time.RFC3339)
	r.patchSet("metadata: {annotations: {helmrun.dev/suspend-until: '" + soon + "'}}")
	r.Apply(setYAML(fromRepository+", values: {message: second}", wave("canary")))
	r.start()
	r.eventually("events", r.events, "Normal Resumed Resumed, as it was suspended only until")
	r.awaitComplete()
	r.Equal("the message", r.Message("canary"), "second")

	r.helmrun(0, "rollback web", "Rolled back")
	r.helmrun(0, "resume --all", "HelmReleaseSet $NS/web is left out, as it is held")
	r.await("Ready=False/Held")

	r.patchSet("spec: {template: {metadata: {annotations: {helmrun.dev/suspend-reason: why}}}}")
	r.await("Accepted=False", "can't be in a template. Put them on the set itself")
}

func TestTheManualsSuspension(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	dir := t.TempDir()
	self, err := os.Executable()
	r.Must(err)
	r.Must(os.Symlink(self, filepath.Join(dir, "helmrun")))
	sh := manual.Shell{
		T:        t,
		Dir:      dir,
		Env:      []string{"KUBECONFIG=" + r.Kubeconfig, "HOME=" + dir, "PATH=" + dir + ":" + os.Getenv("PATH")},
		StandIns: []string{"shop", r.Namespace},
	}
	sh.Run(manual.Examples(t, 1)[0])
}
