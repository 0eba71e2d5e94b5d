package releasetest

import (
	"fmt"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Window applies a DeployWindow with these fields of its spec.
func (r *Rig) Window(name, spec string) {
	r.T.Helper()
	r.Apply(fmt.Sprintf("{apiVersion: helmrun.dev/v1alpha1, kind: DeployWindow, metadata: {name: %s}, spec: {%s}}",
		name, spec))
}

// RemoveWindow deletes a DeployWindow.
func (r *Rig) RemoveWindow(name string) {
	r.T.Helper()
	r.Remove("helmrun.dev/v1alpha1/DeployWindow/" + name)
}

// ShareClusterWindows lets everyone read the DeployWindows in helmrun's namespace, as the chart does.
func (r *Rig) ShareClusterWindows() {
	r.T.Helper()
	r.In(names.Namespace).Apply(`
{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: helmrun-cluster-windows},
  rules: [{apiGroups: [helmrun.dev], resources: [deploywindows], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: helmrun-cluster-windows},
  roleRef: {kind: Role, name: helmrun-cluster-windows}, subjects: [{kind: Group, name: "system:authenticated"}]}`)
	config := rest.CopyConfig(r.Config)
	config.Impersonate.UserName = "anyone"
	anyone, err := kube.New(config)
	r.Must(err)
	testenv.Eventually(r.T, Patience, func() error {
		err := anyone.Client.List(r.T.Context(), &v1alpha1.DeployWindowList{}, client.InNamespace(names.Namespace))
		if kube.Unserved(err) {
			return nil
		}
		return err
	})
}
