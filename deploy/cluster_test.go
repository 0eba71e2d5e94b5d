package deploy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

type cluster struct {
	client.Client
	t          *testing.T
	helm       toolbox.Program
	kubeconfig string
}

// newCluster starts an API server that has helmrun's namespace and no CRDs.
func newCluster(t *testing.T, helm toolbox.Program) cluster {
	t.Helper()
	testenv.Program(t, toolbox.Etcd)
	testenv.Program(t, toolbox.KubeAPIServer)
	server := must(testenv.Start(t.Context(), testenv.Options{}))
	t.Cleanup(server.Stop)
	c := cluster{must(client.New(server.Config, client.Options{})), t, helm, server.Kubeconfig}
	c.check(c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: names.Namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}))
	return c
}

func (c cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c cluster) install(args ...string) error {
	_, err := helm(
		c.t,
		c.helm,
		c.kubeconfig,
		append([]string{"upgrade", "--install", "helmrun", chart, withImage}, args...)...)
	return err
}

// crd returns the live CRD, or nil if it is gone or going.
func (c cluster) crd(name string) *unstructured.Unstructured {
	crd := &unstructured.Unstructured{}
	crd.SetAPIVersion("apiextensions.k8s.io/v1")
	crd.SetKind("CustomResourceDefinition")
	err := c.Get(c.t.Context(), client.ObjectKey{Name: name}, crd)
	if apierrors.IsNotFound(err) || crd.GetDeletionTimestamp() != nil {
		return nil
	}
	return must(crd, err)
}

func (c cluster) editCRD(name, patch string) {
	c.t.Helper()
	c.check(c.Patch(c.t.Context(), c.crd(name), client.RawPatch("application/merge-patch+json", []byte(patch))))
}

func (c cluster) label(crd, key string) string {
	c.t.Helper()
	live := c.crd(crd)
	if live == nil {
		c.t.Fatalf("the CRD %s is gone", crd)
	}
	return live.GetLabels()[key]
}

func TestCRDs(t *testing.T) {
	testenv.Slow(t)
	const (
		foreign  = "gitrepositories.source.toolkit.fluxcd.io"
		ours     = "helmreleases.helm.toolkit.fluxcd.io"
		takenBy  = "buckets.source.toolkit.fluxcd.io"
		replaced = "helmcharts.source.toolkit.fluxcd.io"
		partOf   = "app.kubernetes.io/part-of"
		version  = "app.kubernetes.io/version"
	)
	for _, program := range []toolbox.Program{toolbox.Helm3, toolbox.Helm4} {
		t.Run(program.String(), func(t *testing.T) {
			c := newCluster(t, program)
			existing := &unstructured.Unstructured{}
			c.check(
				yaml.Unmarshal(
					must(os.ReadFile(chart+"/flux-crds/source.toolkit.fluxcd.io_gitrepositories.yaml")),
					existing,
				),
			)
			c.check(c.Create(t.Context(), existing))

			c.check(c.install("--set=crds.install=never"))
			if c.crd(ours) != nil {
				t.Error("never: a CRD was installed")
			}
			if err := c.install("--set=crds.install=always"); err == nil || !strings.Contains(err.Error(), foreign) {
				t.Errorf("always: want Helm's refusal of the foreign CRD, got %v", err)
			}
			c.check(c.install())
			if c.label(ours, partOf) != "helmrun" {
				t.Error("auto: an absent CRD was not installed")
			}

			c.editCRD(ours, `{"metadata":{"labels":{"`+version+`":null}}}`)
			c.editCRD(takenBy, `{"metadata":{"labels":{"`+partOf+`":"flux"}}}`)
			c.editCRD(replaced, `{"metadata":{"labels":null,"annotations":null}}`)
			if err := c.install(); err == nil || !strings.Contains(err.Error(), "kubectl annotate crd "+replaced) {
				t.Fatalf("want a refusal to let Helm delete a replaced CRD, got %v", err)
			}
			c.editCRD(replaced, `{"metadata":{"annotations":{"helm.sh/resource-policy":"keep"}}}`)
			c.check(c.install())
			if c.label(ours, version) == "" {
				t.Error("auto: our own CRD was not upgraded")
			}
			if c.label(takenBy, partOf) != "flux" || c.label(replaced, partOf) != "" {
				t.Error("auto: a CRD was taken back from its new owner")
			}

			must(helm(t, program, c.kubeconfig, "uninstall", "helmrun"))
			if c.crd(ours) == nil || c.crd(takenBy) == nil {
				t.Fatal("uninstalling deleted a CRD")
			}
			c.check(c.install())
			c.check(c.install("--set=crds.install=never"))
			if c.crd(ours) == nil {
				t.Error("never: a CRD was deleted")
			}
			if live := c.crd(foreign); live == nil || live.GetGeneration() != 1 || len(live.GetLabels()) > 0 {
				t.Error("the foreign CRD was touched")
			}
		})
	}
}

// expect checks rights, each written as "verb group resource[/subresource] namespace".
func (c cluster) expect(account string, rights map[string]bool) {
	c.t.Helper()
	testenv.Eventually(c.t, time.Minute, func() error {
		for right, want := range rights {
			words := strings.Split(right, " ")
			resource, subresource, _ := strings.Cut(words[2], "/")
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: "system:serviceaccount:" + names.Namespace + ":" + account,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: words[0], Group: words[1], Resource: resource, Subresource: subresource, Namespace: words[3],
				},
			}}
			c.check(c.Create(c.t.Context(), review))
			if review.Status.Allowed != want {
				return fmt.Errorf("%s may %s: %t, want %t", account, right, !want, want)
			}
		}
		return nil
	})
}

func TestRightsAndPodSecurity(t *testing.T) {
	const controller, deploy = "helmrun-controller", "create apps deployments shop"
	c := newCluster(t, toolbox.Helm4)
	c.check(c.install())
	c.expect(names.RunnerAccount, map[string]bool{deploy: true})
	c.expect(controller, map[string]bool{deploy: true})

	var deployment appsv1.Deployment
	c.check(c.Get(t.Context(), client.ObjectKey{Namespace: names.Namespace, Name: controller}, &deployment))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: "p"},
		Spec:       deployment.Spec.Template.Spec,
	}
	c.check(c.Create(t.Context(), pod.DeepCopy(), client.DryRunAll))
	pod.Spec.SecurityContext = nil
	if err := c.Create(t.Context(), pod, client.DryRunAll); !apierrors.IsForbidden(err) {
		t.Errorf("the namespace does not enforce the restricted level: %v", err)
	}

	c.check(c.install("--set=engines={tekton}"))
	c.expect(controller, map[string]bool{
		deploy: false,
		"patch helm.toolkit.fluxcd.io helmreleases/status shop":        true,
		"delete helm.toolkit.fluxcd.io helmreleases shop":              true, // Those of a HelmReleaseSet.
		"patch helmrun.dev helmreleasesets/status shop":                true,
		"delete helmrun.dev helmreleasesets shop":                      false,
		"watch source.toolkit.fluxcd.io ocirepositories ":              true,
		"patch source.toolkit.fluxcd.io ocirepositories/status shop":   true,
		"patch source.toolkit.fluxcd.io ocirepositories shop":          false,
		"patch source.toolkit.fluxcd.io externalartifacts/status shop": false,
		"watch  secrets ":                                      true,
		"create  secrets shop":                                 false,
		"list coordination.k8s.io leases ":                     true,
		"delete tekton.dev pipelineruns " + names.Namespace:    true,
		"impersonate  serviceaccounts shop":                    true,
		"create  serviceaccounts/token shop":                   true,
		"create  serviceaccounts shop":                         false,
		"patch  serviceaccounts shop":                          false,
		"impersonate  users ":                                  false,
		"create events.k8s.io events shop":                     true,
		"create tekton.dev pipelineruns " + names.Namespace:    true,
		"create tekton.dev pipelineruns shop":                  false,
		"update coordination.k8s.io leases " + names.Namespace: true,
	})

	c.expect("helmrun-snapshots", map[string]bool{
		"create  secrets shop": true, "delete  secrets shop": true,
		"create  configmaps shop": true, "delete  configmaps shop": true,
		"get  secrets shop": false, "list  secrets shop": false,
		"update  secrets shop": false, "patch  configmaps shop": false,
	})

	c.check(c.install("--set=engines={tekton},controller.sourceStatus=false"))
	c.expect(controller, map[string]bool{"patch source.toolkit.fluxcd.io ocirepositories/status shop": false})

	c.check(c.install("--set=runner.clusterRole=helmrun-view"))
	for _, account := range []string{names.RunnerAccount, controller} {
		c.expect(account, map[string]bool{deploy: false, "list helm.toolkit.fluxcd.io helmreleases shop": true})
	}
}
