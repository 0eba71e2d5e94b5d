package helmrelease_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run"
	requeststep "github.com/helmrun/helmrun/internal/run/request"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/internal/ui/request"
)

const webManifest = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, annotations: {%s}}
spec:
  interval: 10m
  maxHistory: 0
  chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}
  values: {message: %s, objects: {%s}}
`

// applier writes the HelmRelease web from a manifest, with the real kubectl.
type applier struct {
	r    *rig
	args []string
}

// apply leaves the annotation out if rollback is empty. It returns once the controller has dealt with it.
func (a applier) apply(message, rollback string) {
	a.r.T.Helper()
	a.write(message, rollback)
	awaitRest(a.r)
}

func (a applier) write(message, rollback string) {
	a.r.T.Helper()
	if rollback != "" {
		rollback = fmt.Sprintf("%s: %q", names.RollbackAnnotation, rollback)
	}
	file := filepath.Join(a.r.T.TempDir(), "web.yaml")
	a.r.Must(os.WriteFile(file, fmt.Appendf(nil, webManifest, rollback, message, dataClaim), 0o600))
	a.r.CLI(toolbox.Kubectl, append([]string{"--validate=false", "--filename", file}, a.args...)...)
}

// awaitRest waits until the controller has seen web as it is now, and has no request or run left.
func awaitRest(r *rig) {
	r.T.Helper()
	r.Request("web")
	r.Until("web", "the end of its work", func(hr *helmv2.HelmRelease) bool {
		settled := r.Has(hr, "Ready=True") || r.Has(hr, "Stalled=True")
		return settled && !strings.Contains(hr.Annotations[names.RollbackAnnotation], "@") &&
			hr.Annotations["helmrun.dev/rollback-request"] == ""
	})
}

func expectRelease(r *rig, when string, revision int, message string) {
	r.T.Helper()
	got := fmt.Sprint(len(strings.Fields(r.Records("web"))), " ", r.Message("web"))
	if want := fmt.Sprint(revision, " ", message); got != want {
		r.T.Fatalf("%s, the revision and message are %q, want %q\n%s", when, got, want, r.Events("web"))
	}
}

// threeRevisions leaves web with the messages first, second and bad.
func threeRevisions(a applier) (checkClaim func()) {
	a.r.T.Helper()
	a.write("first", "")
	checkClaim = bindDataClaim(a.r)
	a.r.AwaitRevision("web", 1)
	a.apply("second", "")
	a.apply("bad", "")
	return checkClaim
}

// restoreWeb replaces the HelmRelease by a copy with a new UID, no status and no managed fields.
func restoreWeb(r *rig) {
	r.T.Helper()
	saved := r.Get("web")
	r.Patch("web", "metadata: {finalizers: null}")
	r.Delete("web")
	r.Must(r.Client.Create(r.T.Context(), &helmv2.HelmRelease{Spec: saved.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: saved.Namespace, Name: saved.Name, Annotations: saved.Annotations, Finalizers: saved.Finalizers,
	}}, client.FieldOwner("backup")))
}

// awaitNextSecond lets the next apply get another time in the managed fields, which count in seconds.
func awaitNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

func TestARollbackFromAManifestIsCarriedOutOnce(t *testing.T) {
	testenv.Slow(t)
	for name, tool := range map[string]struct {
		args []string
		// stays says that the tool would put the annotation back, so the controller must leave it.
		stays bool
	}{
		"kubectl":             {args: []string{"apply"}},
		"kubectl server-side": {args: []string{"apply", "--server-side"}},
		// Without --force-conflicts, so that a conflict fails the test.
		"Flux":    {args: []string{"apply", "--server-side", "--field-manager=kustomize-controller"}, stays: true},
		"Argo CD": {args: []string{"apply", "--field-manager=argocd-controller"}, stays: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			stop, git := start(r), applier{r, tool.args}
			restart := func(meanwhile func()) { stop(); meanwhile(); stop = start(r) }
			defer threeRevisions(git)()

			git.apply("bad", "previous")
			expectRelease(r, "after the request", 4, "second")
			git.apply("bad", "previous")
			expectRelease(r, "after a second apply", 4, "second")
			_, stays := r.Get("web").Annotations[names.RollbackAnnotation]
			r.Equal("the annotation stays", stays, tool.stays)

			restart(func() { git.write("fixed", "previous") })
			awaitRest(r)
			expectRelease(r, "after the fix and a restart", 5, "fixed")

			r.CLI(toolbox.Kubectl, "annotate", "helmrelease", "web", names.RollbackAnnotation+"-")
			awaitRest(r)
			git.apply("fixed", "previous")
			expectRelease(r, "after a removal by hand", 5, "fixed")

			restart(func() { restoreWeb(r) })
			awaitRest(r)
			if slices.Contains(git.args, "--server-side") {
				// The restore has left the spec to another manager.
				git.args = append(git.args, "--force-conflicts")
			}
			git.apply("fixed", "previous")
			expectRelease(r, "after a restore", 5, "fixed")

			git.apply("fixed", "1")
			expectRelease(r, "after another value", 6, "first")

			awaitNextSecond()
			git.apply("again", "")
			expectRelease(r, "without the annotation", 7, "again")
			git.apply("again", "1")
			expectRelease(r, "after its return to the manifest", 8, "first")
		})
	}
}

func TestRequestsByHandAreNewBesideAManifests(t *testing.T) {
	testenv.Slow(t)
	annotate := func(value string) func(*rig) {
		return func(r *rig) {
			r.CLI(toolbox.Kubectl, "annotate", "--overwrite", "helmrelease", "web", names.RollbackAnnotation+"="+value)
		}
	}
	command := func(r *rig) {
		_, err := request.Rollback(r.T.Context(), r.Client, r.Get("web"), 0, func(string) {})
		r.Must(err)
	}
	webhook := func(r *rig) {
		home, err := kube.New(r.Config)
		r.Must(err)
		options := requeststep.Options{HelmRelease: r.Namespace + "/web", Rollback: "previous"}
		steps := []run.Step{{Name: "request", Run: options.Run}}
		_, err = run.Do(r.T.Context(), step.Env{Home: home, Objects: home.Client, Sink: quiet}, steps)
		r.Must(err)
	}
	flux := []string{"apply", "--server-side", "--field-manager=kustomize-controller"}
	for name, test := range map[string]struct {
		args []string
		ask  func(*rig)
	}{
		"kubectl annotate after kubectl apply": {[]string{"apply"}, annotate("previous")},
		"kubectl annotate beside Flux":         {flux, annotate("2")},
		"the command beside Flux":              {flux, command},
		"the webhook beside Flux":              {flux, webhook},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			start(r)
			git := applier{r, test.args}
			defer threeRevisions(git)()
			git.apply("bad", "previous")
			git.apply("fixed", "previous")
			expectRelease(r, "after the fix", 5, "fixed")

			test.ask(r)
			awaitRest(r)
			expectRelease(r, "after the request", 6, "second")
			git.apply("fixed", "previous")
			expectRelease(r, "after the next apply", 6, "second")
		})
	}
}

func TestAManifestsRequestOutlastsTheLossOfItsNote(t *testing.T) {
	r := newRig(t)
	stop, git := start(r), applier{r, []string{"apply", "--server-side", "--field-manager=kustomize-controller"}}
	defer threeRevisions(git)()
	git.apply("bad", "previous")
	applier{r, []string{"replace"}}.apply("bad", "previous")
	expectRelease(r, "after kubectl replace", 4, "second")

	// Helm's records come from a backup, and the HelmRelease from Git.
	stop()
	r.Patch("web", "metadata: {finalizers: null}")
	r.Delete("web")
	git.write("bad", "previous")
	stop = start(r)
	awaitRest(r)
	expectRelease(r, "after it was created anew", 4, "second")
	r.AwaitEvent("web", `RollbackSkipped The manifest has helmrun.dev/rollback: "previous", which is not a new request`)

	// This is how helmrun rollback --local withdraws a request while the controller is down.
	stop()
	git.write("bad", "1")
	r.Must(request.WithdrawRollback(t.Context(), r.Client, r.Get("web")))
	git.write("bad", "1")
	start(r)
	awaitRest(r)
	expectRelease(r, "after a withdrawal", 4, "second")
}

func TestAClientSideRequestThatAnEarlierVersionTookUpIsNotNew(t *testing.T) {
	r := newRig(t)
	stop, git := start(r), applier{r, []string{"apply"}}
	defer threeRevisions(git)()

	// That version removed the annotation, and noted nothing.
	stop()
	git.write("bad", "previous")
	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: null}}")
	start(r)
	awaitRest(r)
	git.apply("fixed", "previous")
	expectRelease(r, "after the fix", 4, "fixed")
}
