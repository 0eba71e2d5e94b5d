package helmrelease_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func grant(r *rig, account string) {
	r.T.Helper()
	r.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: %[1]s, namespace: $NS}]
`, account))
}

func TestShardsAndNamespaces(t *testing.T) {
	r := newRig(t)
	outside := r.NewNamespace()
	start(r, "--watch-label-selector=shard=a")
	outside.CreateWith("elsewhere", "labels: {shard: a}")
	r.CreateWith("db", "labels: {shard: b}")
	r.CreateWith("web", "labels: {shard: a}", "dependsOn: [{name: db}]")
	r.Await("web", "Ready=False/DependencyNotReady", "is not ready")
	r.Equal(
		"what others' releases were given",
		[]any{r.Get("db").Finalizers, outside.Get("elsewhere").Finalizers},
		"[[] []]",
	)

	start(r, "--watch-label-selector=shard=b")
	r.AwaitRevision("web", 1)

	r.Patch("web", "metadata: {labels: {shard: b}}")
	r.Edit("web", "values: {message: moved}")
	r.AwaitRevision("web", 2)
	r.Equal("runs", r.Runs("web"), 2)
}

func TestPolicy(t *testing.T) {
	r := newRig(t)
	start(r)
	other := r.NewNamespace()
	other.Apply(
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: {url: "` +
			r.Repo.URL + `"}}`,
	)
	r.Remove("v1/ConfigMap/helmrun-policy")
	r.Create("web", "chart: {spec: {sourceRef: {namespace: "+other.Namespace+"}}}")
	r.Await("web", "Ready=False/AccessDenied", "nothing runs", "ConfigMap $NS/helmrun-policy")

	for _, test := range []struct{ policy, condition, text string }{
		{"allowCrossNamespaceRef: false", "Ready=False/AccessDenied", `unknown field "allowCrossNamespaceRef"`},
		{"allowCrossNamespaceRefs: false", "Stalled=True/AccessDenied", other.Namespace},
		{"{}", "Stalled=True/AccessDenied", "whose editors could steer it"},
		{"{" + trustAll + ", requireVerifiedCharts: true}", "Ready=False/VerificationError", "policy"},
		{"{" + trustAll + ", namespaces: [{match: '*', engines: [tekton]}]}", "Stalled=True/AccessDenied",
			"does not allow engine local"},
		{"{" + trustAll + ", namespaces: [{match: '*', pipelines: [gated]}]}", "Stalled=True/AccessDenied",
			"does not allow Pipeline helm-release"},
		{"{" + trustAll + ", namespaces: [{match: '*', requiredPipeline: gated}]}", "Stalled=True/Unsupported",
			"local engine can't run Pipeline gated"},
		{"{defaultServiceAccount: deployer, namespaces: [{match: other-*, engines: [tekton]}]}",
			"Ready=False/StateError", "system:serviceaccount:$NS:deployer"},
	} {
		setPolicy(r, test.policy)
		r.Await("web", test.condition, test.text)
	}
	r.Equal("runs", r.Runs("web"), 0)
	grant(r, "deployer")
	r.AwaitRevision("web", 1)

	// With its account gone, a release can't be reached, and must not hold its HelmRelease back.
	r.Remove("v1/ServiceAccount/deployer")
	r.Delete("web")
	r.AwaitEvent(
		"web",
		"Warning UninstallSkipped Helm release $NS/web was left as it is, because ServiceAccount $NS/deployer is gone",
	)
	r.Equal("records", r.Records("web"), "1:deployed")
}

func TestARemoteCluster(t *testing.T) {
	r := newRig(t)
	server, err := testenv.Start(t.Context(), testenv.Options{})
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	start(r)
	kubeconfig, err := os.ReadFile(server.Kubeconfig)
	r.Must(err)
	remote := releasetest.Connect(t, releasetest.Cluster{Config: server.Config}).In(r.Namespace)
	remote.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}")
	grant(remote, "deployer")

	r.Secret("remote", map[string][]byte{"value.yaml": kubeconfig})
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: 'message: from home'}}")
	const there = "{kubeConfig: {secretRef: {name: remote}}, serviceAccountName: deployer}"
	r.Create("web", there, "valuesFrom: [{kind: ConfigMap, name: values}]")
	r.Create("stray", there, "targetNamespace: default")
	r.AwaitRevision("web", 1)
	r.Equal("message", remote.Message("web"), "from home")
	r.Equal("records at home, and there", r.Records("web")+"|"+remote.Records("web"), "|1:deployed")
	r.Await("stray", refusedByPreflight, "forbidden", "system:serviceaccount:$NS:deployer")

	r.Edit("web", "values: {message: upgraded}")
	r.AwaitRevision("web", 2)
	r.Delete("web")
	r.Equal("records", remote.Records("web"), "")

	// A cluster that is only unreachable keeps the finalizer, until its kubeconfig goes too.
	r.Create("last", there)
	hr := r.AwaitRevision("last", 1)
	server.Stop()
	r.Must(r.Client.Delete(t.Context(), hr))
	r.Await("last", "Ready=False", "can't be uninstalled", "connection refused")
	r.Remove("v1/Secret/remote")
	r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/last")
}

func TestKubeconfigsThatAreRefused(t *testing.T) {
	r := newRig(t)
	start(r)
	const canary = "canary-in-the-kubeconfig"
	edited := func(edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) []byte {
		file, err := clientcmd.LoadFromFile(r.Kubeconfig)
		r.Must(err)
		current := file.Contexts[file.CurrentContext]
		edit(file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo])
		data, err := clientcmd.Write(*file)
		r.Must(err)
		return data
	}
	insecure := edited(func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		c.InsecureSkipTLSVerify, c.CertificateAuthorityData = true, nil
	})
	r.Create("web", "kubeConfig: {secretRef: {name: remote, key: config}}")
	for _, test := range []struct {
		kubeconfig      []byte
		condition, text string
	}{
		{nil, "Ready=False/RESTClientError", `key "config" is missing`},
		{[]byte("users: " + canary), "Ready=False/RESTClientError", "does not hold a kubeconfig"},
		{[]byte("current-context: " + canary), "Ready=False/RESTClientError", "current-context"},
		{edited(func(_ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) {
			u.ClientKeyData, u.ClientCertificateData = []byte(canary), []byte(canary)
		}),
			"Ready=False/RESTClientError", "not valid PEM"},
		{edited(func(_ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) {
			u.Exec = &clientcmdapi.ExecConfig{Command: canary}
		}),
			"Stalled=True/AccessDenied", "allowExec"},
		{edited(func(_ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) { u.TokenFile = canary }),
			"Stalled=True/AccessDenied", "credentials from a file"},
		{edited(func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { c.CertificateAuthority = canary }),
			"Stalled=True/AccessDenied", "authority from a file"},
		{insecure, "Stalled=True/AccessDenied", "allowInsecureTLS"},
	} {
		r.Secret("remote", map[string][]byte{"config": append([]byte{}, test.kubeconfig...)})
		hr := r.Await("web", test.condition, "spec.kubeConfig.secretRef: Secret $NS/remote", test.text)
		r.Expect(hr, "Reachable=False", test.text)
		if told := fmt.Sprint(hr.Status.Conditions, r.Events("web")); strings.Contains(told, canary) {
			t.Fatalf("the kubeconfig was quoted: %s", told)
		}
	}
	setPolicy(r, "kubeConfig: {allowInsecureTLS: true}")
	r.AwaitRevision("web", 1)
	r.ExpectPlain(r.Await("web", "Healthy=True"))
}

func TestAClusterReachedWithAnAccountsToken(t *testing.T) {
	r := newRig(t)
	start(r)
	grant(r, "deployer")
	var discovery struct{ Issuer string }
	r.Must(
		json.Unmarshal([]byte(r.CLI(toolbox.Kubectl, "get", "--raw", "/.well-known/openid-configuration")), &discovery),
	)
	configure := func(provider, account string) {
		r.Apply(
			fmt.Sprintf(
				"{apiVersion: v1, kind: ConfigMap, metadata: {name: remote}, "+
					"data: {provider: %s, serviceAccountName: %q, address: %q, ca.crt: %q, audiences: %q}}",
				provider,
				account,
				r.Config.Host,
				r.Config.CAData,
				discovery.Issuer,
			),
		)
	}
	configure("oracle", "deployer")
	r.Create("web", "kubeConfig: {configMapRef: {name: remote}}")
	r.Await("web", "Stalled=True/Unsupported", "spec.kubeConfig.configMapRef", `"oracle"`)
	configure("generic", "")
	r.Await("web", "Stalled=True/AccessDenied", "allowAccountTokens")
	setPolicy(r, "kubeConfig: {allowAccountTokens: true}")
	r.Await("web", "Ready=False/RESTClientError", "serviceAccountName")
	configure("generic", "deployer")
	r.AwaitRevision("web", 1)
	r.Edit("web", "storageNamespace: default")
	r.Await("web", "Ready=False", "system:serviceaccount:$NS:deployer")
}
