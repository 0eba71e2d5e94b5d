package deploy_test

import (
	"fmt"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func (c cluster) as(user string) client.Client {
	config := must(clientcmd.BuildConfigFromFlags("", c.kubeconfig))
	config.Impersonate.UserName = user
	return must(kube.New(config)).Client
}

// member returns the client of a user who has a ClusterRole in the namespace default.
func (c cluster) member(user, role string) client.Client {
	c.check(c.Create(c.t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: user},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: user}},
	}))
	return c.as(user)
}

func refused(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return fmt.Errorf("it was not forbidden: %w", err)
}

func TestNoTenantCanRewriteWhatWasDeployedOrWhoAskedForIt(t *testing.T) {
	c, ctx := newCluster(t, toolbox.Helm4), t.Context()
	c.check(c.install("--set=runner.clusterRole=helmrun-view"))
	eventually := func(check func() error) {
		t.Helper()
		testenv.Eventually(t, time.Minute, check)
	}
	tenant, viewer := c.member("tess", "cluster-admin"), c.member("vic", "helmrun-view")
	runner := c.as("system:serviceaccount:" + names.Namespace + ":" + names.RunnerAccount)
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	hr.Spec.ChartRef = &helmv2.CrossNamespaceSourceReference{Kind: "OCIRepository", Name: "chart"}
	eventually(func() error { return tenant.Create(ctx, hr) })

	fresh := func() *v1alpha1.ReleaseRun { return releaserun.New(hr, v1alpha1.ReleaseRunSpec{}, v1alpha1.RunRunning) }
	eventually(func() error { return refused(tenant.Create(ctx, fresh(), client.DryRunAll)) })
	record, outcome := fresh(), v1alpha1.ReleaseRunStatus{Phase: v1alpha1.RunFailed}
	eventually(func() error { return runner.Create(ctx, record) })
	c.check(releaserun.Update(ctx, runner, record, outcome))
	for _, user := range []client.Client{tenant, viewer} {
		eventually(func() error { return user.Get(ctx, client.ObjectKeyFromObject(record), record) })
		c.check(refused(releaserun.Update(ctx, user, record, outcome)))
		c.check(refused(user.Patch(ctx, record, client.RawPatch(types.MergePatchType, []byte(`{"status": null}`)))))
		c.check(refused(user.Delete(ctx, record)))
		c.check(refused(user.DeleteAllOf(ctx, record, client.InNamespace("default"))))
	}
	controller := c.as("system:serviceaccount:" + names.Namespace + ":helmrun-controller")
	c.check(controller.Delete(ctx, record))

	annotate := func(user client.Client, annotations string, options ...client.PatchOption) error {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"annotations": {`+annotations+`}}}`))
		return user.Patch(ctx, hr, patch, options...)
	}
	for _, forged := range []string{"2 alice", "2 alice tess", "2 tess ", "2"} {
		eventually(func() error {
			return refused(annotate(tenant, `"helmrun.dev/requested-by": "`+forged+`"`, client.DryRunAll))
		})
	}
	c.check(annotate(tenant, `"helmrun.dev/requested-by": "2 tess"`))
	c.check(annotate(controller, `"helmrun.dev/rollback": "2@a-run"`))
	c.check(annotate(controller, `"helmrun.dev/requested-by": null`))
}
