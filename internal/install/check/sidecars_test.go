package check

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// mutatingWebhook selects no object, so it is never called.
const mutatingWebhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
  metadata: {name: %s}, webhooks: [{name: inject.example.test, sideEffects: None, admissionReviewVersions: [v1],
    clientConfig: {service: {namespace: default, name: absent}}, objectSelector: {matchLabels: {never: "true"}},
    rules: [{operations: [CREATE], apiGroups: [%q], apiVersions: [v1], resources: [%q]}]}]}`

func TestTektonsWaitIsAdvisedAgainstOnlyWhereNothingInjects(t *testing.T) {
	config := testenv.Shared(t).Config
	cluster, err := kube.New(config)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ flags, group, resource, want string }{
		{"", "tekton.dev", "*", `warning: kubectl patch configmap feature-flags -n HERE -p ` +
			`'{"data": {"running-in-environment-with-injected-sidecars": "false"}}'`},
		{injectedSidecarsFlag + ": 'true'", "", "configmaps", "warning: "},
		{injectedSidecarsFlag + ": 'false'", "", "configmaps", "[]"},
		{awaitSidecarsFlag + ": 'False'", "", "configmaps", "[]"},
		{"", "", "pods", "ok: Tekton delays its pods to wait for sidecars, which MutatingWebhookConfiguration HERE"},
		{"", "*", "*", "ok: "},
	} {
		here := testenv.Namespace(t, config)
		create(t, cluster, fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: feature-flags, namespace: %s}, data: {%s}}",
			here, test.flags))
		webhook := create(t, cluster, fmt.Sprintf(mutatingWebhook, here, test.group, test.resource))
		tekton := install.Engine{Controller: &appsv1.Deployment{}}
		tekton.Controller.Namespace = here
		c := &checker{ClusterState: &install.ClusterState{Cluster: cluster, Client: cluster.Client}}
		if err := c.sidecarWait(t.Context(), tekton); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, finding := range c.findings {
			got = append(got, string(finding.Status)+": "+finding.Fix+finding.Message)
		}
		if !strings.Contains(fmt.Sprint(got), strings.ReplaceAll(test.want, "HERE", here)) {
			t.Errorf("%+v: got %q", test, got)
		}
		if err := cluster.Client.Delete(t.Context(), webhook); err != nil {
			t.Fatal(err)
		}
	}
}
