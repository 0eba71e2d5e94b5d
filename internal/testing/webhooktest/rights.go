package webhooktest

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

var installation sync.Once

// InstallRights applies the listeners, but for Triggers' own kinds, to testenv's shared server. It returns an
// administrator's connection once the roles and the admission policy are in force.
func InstallRights(t testing.TB) *kube.Cluster {
	t.Helper()
	admin := connect(t, rest.ImpersonationConfig{})
	installation.Do(func() {
		for _, listener := range Listeners {
			for _, object := range listener.Objects(t) {
				if object.GroupVersionKind().Group == "triggers.tekton.dev" {
					continue
				}
				err := admin.Client.Apply(
					t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"),
				)
				if err != nil {
					t.Fatalf("applying %s %s: %v", object.GetKind(), object.GetName(), err)
				}
			}
		}
		probe := &helmv2.HelmRelease{
			ObjectMeta: metav1.ObjectMeta{Namespace: Requests.Namespace, Name: "probe"},
			Spec: helmv2.HelmReleaseSpec{
				ChartRef: &helmv2.CrossNamespaceSourceReference{Kind: "OCIRepository", Name: "none"},
			},
		}
		if err := admin.Client.Create(t.Context(), probe); err != nil {
			t.Fatal(err)
		}
		requester := As(t, Requests.Namespace, "helmrun-requester").Client
		testenv.Eventually(t, time.Minute, func() error {
			err := requester.Patch(
				t.Context(),
				probe.DeepCopy(),
				client.RawPatch(types.MergePatchType, []byte(`{"spec": {"suspend": true}}`)),
				client.DryRunAll,
			)
			if err == nil || !strings.Contains(err.Error(), "ValidatingAdmissionPolicy") {
				return fmt.Errorf("the policy is not in force: %w", err)
			}
			return nil
		})
	})
	return admin
}

// As connects to testenv's shared server as a service account.
func As(t testing.TB, namespace, account string) *kube.Cluster {
	t.Helper()
	return connect(t, rest.ImpersonationConfig{UserName: "system:serviceaccount:" + namespace + ":" + account})
}

func connect(t testing.TB, as rest.ImpersonationConfig) *kube.Cluster {
	t.Helper()
	config := rest.CopyConfig(testenv.Shared(t).Config)
	config.Impersonate = as
	cluster, err := kube.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}
