package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// holderOf returns the rig of a user who is named after, and has only, a ClusterRole in the namespace.
func holderOf(r *rig, role string) *rig {
	r.T.Helper()
	r.Apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
  roleRef: {kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, role))
	config, err := clientcmd.LoadFromFile(r.Kubeconfig)
	r.Must(err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = role
	user := *r
	user.Kubeconfig = filepath.Join(r.T.TempDir(), "kubeconfig")
	r.Must(clientcmd.WriteToFile(*config, user.Kubeconfig))
	return &user
}

func TestAGatedReleaseWaitsForAnApprover(t *testing.T) {
	on(t, func(r *rig) {
		editor, admin, approver := holderOf(r, "edit"), holderOf(r, "admin"), holderOf(r, "helmrun-approver")
		r.CreateWith("web", "annotations: {helmrun.dev/pipeline: helm-release-gated}")
		r.Await("web", "Ready=Unknown/AwaitingApproval", "helmrun approve web -n $NS")
		for _, user := range []*rig{editor, admin} {
			helmrun(user, "approve", "web", "--yes").expect(1, "forbidden", "helmrun-approver")
		}
		r.Equal("records", r.Records("web"), "")

		helmrun(approver, "approve", "web", "--yes").
			expect(0, "install, as it is not installed", "+ ConfigMap $NS/web", "approved by helmrun-approver")
		testenv.Eventually(
			r.T,
			2*releasetest.Patience,
			func() error { return lacking(r, r.Records("web"), "1:deployed") },
		)
		r.Expect(r.AwaitRevision("web", 1), "LastRun=True/Succeeded")

		// That approval is spent, whatever the editor does next.
		helmrun(approver, "approve", "web", "--yes").expect(1, "has been used already")
		r.Edit("web", "values: {message: unapproved}")
		r.Await("web", "Ready=Unknown/AwaitingApproval")
		helmrun(approver, "approve", "web", "--yes", "--reject", "--reason=no").expect(0, "hello", "unapproved")
		r.Await("web", "Stalled=True/PlanRejected", "rejected by helmrun-approver: no")
		r.Equal("records", r.Records("web"), "1:deployed")
	}, names.TektonEngine, names.ArgoEngine)
}
