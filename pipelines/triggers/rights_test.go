package triggers

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/webhooktest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rights lists what an account may do in a namespace, beyond what any account may.
func rights(t *testing.T, listener webhooktest.Listener, account, namespace string) []string {
	t.Helper()
	list := func(home, account string) (rules []string) {
		reviews, err := authorization.NewForConfig(webhooktest.As(t, home, account).Config)
		must(t, err)
		review, err := reviews.SelfSubjectRulesReviews().Create(t.Context(),
			&authorizationv1.SelfSubjectRulesReview{
				Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace},
			}, metav1.CreateOptions{})
		must(t, err)
		for _, rule := range review.Status.ResourceRules {
			rules = append(rules, strings.Join(rule.Verbs, ",")+" "+strings.Join(rule.Resources, ","))
		}
		return rules
	}
	anyones := list("elsewhere", "nobody")
	return slices.Sorted(
		slices.Values(
			slices.DeleteFunc(
				list(listener.Namespace, account),
				func(rule string) bool { return slices.Contains(anyones, rule) },
			),
		),
	)
}

func TestEachAccountHasOnlyTheseRights(t *testing.T) {
	webhooktest.InstallRights(t)
	const everywhere = "list,watch clusterinterceptors,clustertriggerbindings"
	check := func(listener webhooktest.Listener, account, namespace string, want ...string) {
		testenv.Eventually(t, time.Minute, func() error {
			if diff := cmp.Diff(want, rights(t, listener, account, namespace)); diff != "" {
				return fmt.Errorf("%s/%s in %s (-want +got):\n%s", listener.Namespace, account, namespace, diff)
			}
			return nil
		})
	}
	for _, listener := range webhooktest.Listeners {
		check(
			listener,
			"helmrun-listener",
			listener.Namespace,
			"create taskruns,pipelineruns",
			everywhere,
			"list,watch eventlisteners,triggers,triggerbindings,triggertemplates,interceptors",
		)
		check(listener, "helmrun-listener", names.Namespace, everywhere)
		for _, namespace := range []string{listener.Namespace, names.Namespace} {
			switch listener {
			case webhooktest.Requests:
				check(
					listener,
					"helmrun-requester",
					namespace,
					"get,list,patch,annotate helmreleases",
					"list gitrepositories,helmrepositories,ocirepositories,helmcharts",
				)
			case webhooktest.Deploy:
				check(listener, "helmrun-deployer", namespace)
			case webhooktest.Preview:
				check(listener, "helmrun-previewer", namespace)
			}
		}
	}
}

const release = `{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
	"metadata": {"name": "web", "labels": {"deployer": "helmrun"}, "finalizers": ["finalizers.fluxcd.io"],
		"annotations": {"helmrun.dev/verify-keyring": "keys", "helmrun.dev/rollback": "3@run"}},
	"spec": {"interval": "1h", "serviceAccountName": "tenant", "values": {"replicas": 2},
		"chartRef": {"kind": "OCIRepository", "name": "web"}}}`

func newRelease(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	hr := &unstructured.Unstructured{}
	must(t, hr.UnmarshalJSON([]byte(text)))
	hr.SetNamespace(testenv.Namespace(t, testenv.Shared(t).Config))
	must(t, webhooktest.InstallRights(t).Client.Create(t.Context(), hr, client.FieldOwner("operator")))
	return hr
}

func TestARequesterMayOnlyWriteItsRequests(t *testing.T) {
	hr := newRelease(t, release)
	requester := webhooktest.As(t, webhooktest.Requests.Namespace, "helmrun-requester").Client
	annotate := func(annotations string) string { return `{"metadata": {"annotations": ` + annotations + `}}` }
	for patch, refusal := range map[string]string{
		annotate(`{"reconcile.fluxcd.io/requestedAt": "2026-01-02T03:04:05.678Z"}`): "",
		annotate(`{"helmrun.dev/rollback": "previous"}`):                            "",
		annotate(`{"helmrun.dev/rollback-request": "previous"}`):                    "",
		annotate(`{"helmrun.dev/rollback": "12"}`):                                  "",

		`{"spec": {"serviceAccountName": null}}`:    "spec",
		`{"spec": {"values": {"replicas": 3}}}`:     "spec",
		`{"spec": {"suspend": true}}`:               "spec",
		`{"spec": {"chartRef": {"name": "other"}}}`: "spec",
		`{"spec": null}`:                            "spec",
		`{"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": "now"}},
			"spec": {"targetNamespace": "helmrun-system"}}`: "spec",

		`{"metadata": {"labels": {"deployer": "flux"}}}`: "labels",
		`{"metadata": {"labels": null}}`:                 "labels",
		`{"metadata": {"finalizers": null}}`:             "finalizers",
		`{"metadata": {"ownerReferences": [
			{"apiVersion": "v1", "kind": "Pod", "name": "gone", "uid": "1"}]}}`: "owners",

		annotate(`null`): "annotations",
		annotate(`{"helmrun.dev/verify-keyring": null}`):                                   "annotations",
		annotate(`{"helmrun.dev/verify-keyring": "other"}`):                                "annotations",
		annotate(`{"helmrun.dev/pipeline": "other"}`):                                      "annotations",
		annotate(`{"helmrun.dev/source-revision": "0.0.1"}`):                               "annotations",
		annotate(`{"reconcile.fluxcd.io/forceAt": "now"}`):                                 "annotations",
		annotate(`{"helmrun.dev/rollback": null}`):                                         "annotations",
		annotate(`{"helmrun.dev/rollback-request": "2@run"}`):                              "annotations",
		annotate(`{"helmrun.dev/rollback-handled": "2"}`):                                  "annotations",
		annotate(`{"helmrun.dev/rollback": "2@run"}`):                                      "annotations",
		annotate(`{"reconcile.fluxcd.io/requestedAt": "` + strings.Repeat("x", 65) + `"}`): "annotations",

		`{"metadata": {"managedFields": [{"manager": "gitops",
			"operation": "Apply", "apiVersion": "helm.toolkit.fluxcd.io/v2",
			"fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {"f:serviceAccountName": {}}}}]}}`: "who manages",
	} {
		err := requester.Patch(
			t.Context(),
			hr.DeepCopy(),
			client.RawPatch(types.MergePatchType, []byte(patch)),
			client.DryRunAll,
		)
		switch {
		case refusal == "" && err != nil:
			t.Errorf("%s: %v", patch, err)
		case refusal != "" && (!apierrors.IsForbidden(err) || !strings.Contains(err.Error(), refusal)):
			t.Errorf("%s: got %v, want a refusal about %s", patch, err, refusal)
		}
	}

	another := hr.DeepCopy()
	another.SetName("another")
	another.SetResourceVersion("")
	another.SetUID("")
	another.SetManagedFields(nil)
	for what, err := range map[string]error{
		"creating one by apply": requester.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(another),
			client.FieldOwner("x")),
		"writing the status": requester.Status().Patch(t.Context(), hr.DeepCopy(),
			client.RawPatch(types.MergePatchType, []byte(`{"status": {"failures": 1}}`))),
		"replacing it": requester.Update(t.Context(), hr.DeepCopy()),
		"deleting it":  requester.Delete(t.Context(), hr.DeepCopy()),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("%s: got %v, want a refusal", what, err)
		}
	}
}

func TestThePolicyFollowsTheRoleAndSparesOthers(t *testing.T) {
	hr := newRelease(t, release)
	admin, namespace := webhooktest.InstallRights(t).Client, hr.GetNamespace()
	grant := func(account, kind, role string) string {
		return fmt.Sprintf(
			`{"kind": "RoleBinding", "metadata": {"name": "%s-%s"},
			"subjects": [{"kind": "ServiceAccount", "name": %[1]q}],
			"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": %[3]q, "name": %[2]q}}`,
			account,
			role,
			kind,
		)
	}
	role := func(verb string) string {
		return fmt.Sprintf(
			`{"kind": "Role", "metadata": {"name": %q}, `+
				`"rules": [{"apiGroups": [%q], "resources": ["helmreleases"], "verbs": [%[1]q]}]}`,
			verb,
			helmv2.GroupVersion.Group,
		)
	}
	for _, text := range []string{
		role("patch"), role("update"), grant("ci", "ClusterRole", "helmrun-requester"),
		grant("controller", "Role", "patch"),
		grant("editor", "ClusterRole", "helmrun-requester"), grant("editor", "Role", "update"),
	} {
		object := &unstructured.Unstructured{}
		must(t, object.UnmarshalJSON([]byte(text)))
		object.SetAPIVersion("rbac.authorization.k8s.io/v1")
		object.SetNamespace(namespace)
		must(t, admin.Create(t.Context(), object))
	}
	for account, confined := range map[string]bool{"ci": true, "controller": false, "editor": false} {
		testenv.Eventually(t, time.Minute, func() error {
			err := webhooktest.As(t, namespace, account).Client.Patch(t.Context(), hr.DeepCopy(),
				client.RawPatch(types.MergePatchType, []byte(`{"spec": {"suspend": true}}`)), client.DryRunAll)
			if confined && err != nil && strings.Contains(err.Error(), "may not change a HelmRelease's spec") ||
				!confined && err == nil {
				return nil
			}
			return fmt.Errorf("%s editing the spec: %w", account, err)
		})
	}
}

func TestAPreviewGetsNoTokenAndNoSecret(t *testing.T) {
	objects := webhooktest.Preview.Objects(t)
	for _, account := range webhooktest.OfKind(objects, "ServiceAccount") {
		if account.GetName() == "helmrun-previewer" &&
			(account.Object["automountServiceAccountToken"] != false || account.Object["secrets"] != nil) {
			t.Errorf("the account has a token or Secrets: %v", account.Object)
		}
	}
	fence := webhooktest.OfKind(objects, "NetworkPolicy")[0]
	fenced, _, err := unstructured.NestedStringMap(fence.Object, "spec", "podSelector", "matchLabels")
	must(t, err)
	for _, run := range deliver(t, webhooktest.Preview, webhooktest.Secrets(webhooktest.Token), webhooktest.Events(t)) {
		pod, _, err := unstructured.NestedMap(run.Object, "spec", "taskRunTemplate", "podTemplate")
		must(t, err)
		want := map[string]any{
			"automountServiceAccountToken": false, "enableServiceLinks": false,
			"nodeSelector": map[string]any{"kubernetes.io/os": "linux"},
		}
		if diff := cmp.Diff(want, pod); diff != "" {
			t.Errorf("the pod (-want +got):\n%s", diff)
		}
		if workspaces, _, _ := unstructured.NestedSlice(run.Object, "spec", "workspaces"); len(workspaces) > 0 {
			t.Errorf("the run has workspaces: %v", workspaces)
		}
		if !cmp.Equal(fenced, run.GetLabels()) {
			t.Errorf("the NetworkPolicy selects %v, but the run has %v", fenced, run.GetLabels())
		}
	}
}
