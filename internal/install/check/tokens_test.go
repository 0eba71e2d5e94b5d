package check

import (
	"fmt"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const signingIn = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: eks, namespace: HERE},
  data: {provider: aws, serviceAccountName: deployer}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: oidc, namespace: HERE},
  data: {provider: generic, serviceAccountName: visitor}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: cloud, namespace: HERE},
  spec: {url: "oci://gcr.io/shop/web", interval: 1h, provider: gcp, serviceAccountName: charts}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: plain, namespace: HERE},
  spec: {url: "oci://registry.test/web", interval: 1h, serviceAccountName: pull-secrets}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: config, namespace: HERE},
  spec: {url: "https://dev.azure.com/shop/a/_git/b", interval: 1h, provider: azure, serviceAccountName: values}}`

const grantToRunner = `
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[1]s, namespace: HERE},
  rules: [{apiGroups: [""], verbs: [%[1]s], resources: [%[2]s], resourceNames: [%[3]s]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s, namespace: HERE},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s},
  subjects: [{kind: ServiceAccount, name: helmrun-runner, namespace: HERE}]}`

func TestTheRunnerNeedsOnlyTheTokensThatReleasesUse(t *testing.T) {
	config := testenv.Shared(t).Config
	cluster, err := kube.New(config)
	if err != nil {
		t.Fatal(err)
	}
	here := testenv.Namespace(t, config)
	add := func(manifests string) { create(t, cluster, strings.ReplaceAll(manifests, "HERE", here)) }
	state := &install.ClusterState{Cluster: cluster, Client: cluster.Client, Namespace: here}
	state.Own = &install.Controller{}
	release := func(spec string) {
		var hr helmv2.HelmRelease
		if err := yaml.UnmarshalStrict([]byte(spec), &hr.Spec); err != nil {
			t.Fatal(err)
		}
		hr.Namespace = here
		state.Releases = append(state.Releases, hr)
	}
	expect := func(want string) {
		t.Helper()
		testenv.Eventually(t, 30*time.Second, func() error {
			c := &checker{ClusterState: state}
			if err := c.runnerTokens(t.Context()); err != nil {
				return err
			}
			var got string
			for _, finding := range c.findings {
				_, accounts, _ := strings.Cut(finding.Message, ": ")
				got += string(finding.Status) + " " + strings.ReplaceAll(accounts, here+"/", "")
			}
			if got != want {
				return fmt.Errorf("got %q, want %q", got, want)
			}
			return nil
		})
	}
	add(signingIn)
	release("{chartRef: {kind: OCIRepository, name: plain}}")
	release("{chartRef: {kind: OCIRepository, name: missing}, kubeConfig: {configMapRef: {name: missing}}}")
	expect("")

	release("{chartRef: {kind: OCIRepository, name: cloud}, kubeConfig: {configMapRef: {name: eks}}}")
	release("{chartRef: {kind: OCIRepository, name: cloud}, kubeConfig: {configMapRef: {name: oidc}}}")
	expect("failed charts, deployer, visitor")
	add(fmt.Sprintf(grantToRunner, "create", "serviceaccounts/token", "charts, deployer, visitor"))
	expect("failed charts, deployer")
	add(fmt.Sprintf(grantToRunner, "get", "serviceaccounts", "charts, deployer"))
	expect("")

	state.Releases[0].Annotations = map[string]string{
		"helmrun.dev/values-from": "[{sourceRef: {kind: GitRepository, name: config}, path: web.yaml}]",
	}
	expect("failed values")
}
