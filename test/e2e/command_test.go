package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// printed is what the helmrun command gave.
type printed struct {
	*rig
	code int
	text string
}

// helmrun runs the command in the rig's namespace, with the rig's kubeconfig.
func helmrun(r *rig, args ...string) printed {
	ctx, cancel := context.WithTimeout(r.T.Context(), releasetest.Patience)
	defer cancel()
	var out strings.Builder
	code := cli.Run(
		ctx,
		append(args, "--kubeconfig", r.Kubeconfig, "--namespace", r.Namespace),
		cli.Streams{In: strings.NewReader(""), Out: &out, Err: &out},
	)
	return printed{r, code, out.String()}
}

func (p printed) expect(code int, texts ...string) printed {
	p.T.Helper()
	if p.code != code {
		p.T.Fatalf("exit code %d, want %d:\n%s", p.code, code, p.text)
	}
	p.Must(lacking(p.rig, p.text, texts...))
	return p
}

// lacking names the first of the texts that is not in all, where any run of white space counts as one space.
func lacking(r *rig, all string, texts ...string) error {
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(all), " "), r.Expand(text)) {
			return fmt.Errorf("%q is not in:\n%s", r.Expand(text), all)
		}
	}
	return nil
}

// awaitText waits until what read returns has all the texts.
func awaitText(r *rig, read func() string, texts ...string) {
	r.T.Helper()
	testenv.Eventually(r.T, releasetest.Patience, func() error { return lacking(r, read(), texts...) })
}

// awaitLog waits until the log of the latest run for the HelmRelease web has all the texts.
// Events never stand in for it.
func awaitLog(r *rig, texts ...string) {
	r.T.Helper()
	awaitText(r, func() string {
		if log := helmrun(r, "logs", "web").text; !strings.HasPrefix(log, "helmrun:") {
			return log
		}
		return "(no log)"
	}, texts...)
}

// editor returns the rig as it is for the helmrun command of a user who has the role edit in its namespace, and no
// other.
func editor(r *rig) *rig {
	r.T.Helper()
	r.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: editor},
  roleRef: {kind: ClusterRole, name: edit}, subjects: [{kind: User, name: editor-of-$NS}]}`)
	config, err := clientcmd.LoadFromFile(r.Kubeconfig)
	r.Must(err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = "editor-of-" + r.Namespace
	user := *r
	user.Kubeconfig = r.T.TempDir() + "/kubeconfig"
	r.Must(clientcmd.WriteToFile(*config, user.Kubeconfig))
	awaitText(r, func() string { return fmt.Sprint("exit ", helmrun(&user, "status").code) }, "exit 0")
	return &user
}

func TestAUserOfOneNamespaceSeesWhyAndRollsBack(t *testing.T) {
	locally(t, func(r *rig) {
		tenant(r)
		r.Create("web", "serviceAccountName: deployer", "values: {message: good}")
		r.AwaitRevision("web", 1)
		r.Edit("web", `values: {message: bad, jobs: {migrate: {script: "echo no such $((1+1))nd table; exit 4"}}}`)
		r.Await("web", "Stalled=True/RetriesExceeded")
		r.AwaitEvent("web", "UpgradeFailed")

		user := editor(r)
		helmrun(user, "status", "-A").expect(1, "forbidden")
		why := []string{"Job $NS/migrate failed", "exit code 4", "no such 2nd table"}
		helmrun(user, "status", "web").expect(0, why...)
		helmrun(user, "logs", "web").expect(0, why...).expect(0, "Run web-", "as the values have changed")
		r.Must(lacking(r, user.CLI(toolbox.Kubectl, "describe", "helmrelease", "web"), why...))
		helmrun(user, "history", "web").expect(0, "deployed install", "failed upgrade", "spec.values changed")

		helmrun(user, "rollback", "web").expect(0, "is held at revision 3, a rollback to revision 1")
		r.Equal("message", r.Message("web"), "good")
		r.Expect(r.Get("web"), "Stalled=True/Held")

		r.Edit("web", "values: {message: mended, jobs: null}")
		r.AwaitRevision("web", 4)
		helmrun(user, "rollback", "web", "1", "--local").expect(0, "is held at revision 5")
		r.Await("web", "Ready=False/Held", "by run helmrun-rollback")
		r.Equal("message", r.Message("web"), "good")
	})
}
