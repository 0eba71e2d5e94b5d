package deploy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/window"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// The roles view, edit and admin, and so the namespace role, hold what the chart's labelled roles do.
func TestNoAggregatedRoleWritesWindows(t *testing.T) {
	t.Parallel()
	objects := render(t)
	var verbs []string
	for key := range objects {
		if !strings.HasPrefix(key, "ClusterRole/") {
			continue
		}
		role := get[rbacv1.ClusterRole](t, objects, key)
		aggregated := strings.Contains(fmt.Sprint(role.Labels), "aggregate-to-")
		for _, rule := range role.Rules {
			covers := slices.Contains(rule.Resources, "deploywindows") || slices.Contains(rule.Resources, "*")
			if aggregated && covers {
				verbs = append(verbs, role.Name+fmt.Sprint(rule.Verbs))
			}
		}
	}
	if got := fmt.Sprint(verbs); got != "[helmrun-view[get list watch]]" {
		t.Errorf("the aggregated roles may do this with windows: %s", got)
	}
}

func TestEveryoneFindsTheClustersWindowsAndOnlyTheirEditorsWriteThem(t *testing.T) {
	const home = "platform"
	c, ctx := newCluster(t, toolbox.Helm4), t.Context()
	c.check(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home}}))
	c.check(c.install("--namespace="+home, "--set=runner.clusterRole=none"))
	eventually := func(check func() error) {
		t.Helper()
		testenv.Eventually(t, time.Minute, check)
	}
	deny := func(namespace string) *v1alpha1.DeployWindow {
		return &v1alpha1.DeployWindow{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "freeze"},
			Spec:       v1alpha1.DeployWindowSpec{Type: v1alpha1.DenyWindow},
		}
	}
	clusterWide := deny(home)
	clusterWide.Spec.NamespaceSelector = &metav1.LabelSelector{}
	eventually(func() error { return c.as("").Create(ctx, clusterWide) })

	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	runner := c.as("system:serviceaccount:" + home + ":helmrun-runner")
	for _, user := range []client.Client{c.member("tess", "cluster-admin"), runner} {
		eventually(func() error {
			closure, err := window.Checker{Windows: user, Sets: user}.Check(ctx, window.Change{Release: hr})
			if closure == nil || closure.Window.Namespace != home {
				return fmt.Errorf("the cluster's window was not found: %+v, %w", closure, err)
			}
			return nil
		})
		c.check(refused(user.Delete(ctx, clusterWide)))
	}

	editor := c.member("fred", "helmrun-window-editor")
	eventually(func() error { return editor.Create(ctx, deny("default")) })
	c.check(refused(editor.Delete(ctx, clusterWide)))
	c.check(refused(c.member("eve", "helmrun-edit").Delete(ctx, deny("default"))))
	c.check(refused(c.as("stranger").List(ctx, &v1alpha1.DeployWindowList{}, client.InNamespace("default"))))

	// This is the CRD as whoever applies own-crds has it.
	crd := &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: "deploywindows.helmrun.dev"},
	}
	unannotate := []byte(`{"metadata": {"annotations": {"helmrun.dev/namespace": null}}}`)
	c.check(c.Patch(ctx, crd, client.RawPatch(types.MergePatchType, unannotate)))
	_, err := window.Checker{Windows: c.as(""), Sets: c.as("")}.Check(ctx, window.Change{Release: hr})
	if err == nil || !strings.Contains(err.Error(), "kubectl annotate crd") {
		t.Errorf("without the CRD's annotation, the check's error is %v", err)
	}
}
