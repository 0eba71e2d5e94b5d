package helmrelease_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testcloud"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// newCloudRig is newRig with the default policy, for a test that sets the process's environment.
func newCloudRig(t *testing.T) (*rig, *testcloud.Cloud) {
	t.Helper()
	server := testenv.Shared(t)
	r := releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
	setPolicy(r, "{}")
	return r, testcloud.New(t)
}

// apiProxy forwards requests to the rig's API server, with the rig's credentials.
func apiProxy(r *rig) *httputil.ReverseProxy {
	r.T.Helper()
	address, err := url.Parse(r.Config.Host)
	r.Must(err)
	api := httputil.NewSingleHostReverseProxy(address)
	api.FlushInterval, api.ErrorLog = -1, log.New(io.Discard, "", 0)
	api.Transport, err = rest.TransportFor(r.Config)
	r.Must(err)
	return api
}

// managedCluster puts the rig's API server behind a cloud's, which admits the ServiceAccount deployer.
func managedCluster(r *rig, clouds *testcloud.Cloud, provider string) *testcloud.Cluster {
	r.T.Helper()
	annotations, err := json.Marshal(clouds.Trust(provider, r.Namespace, "deployer"))
	r.Must(err)
	cluster := clouds.Cluster(provider, r.Namespace+"/deployer", apiProxy(r))
	r.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer, annotations: " +
		string(annotations) + "}}")
	return cluster
}

func nameCluster(r *rig, provider string, cluster *testcloud.Cluster, account string) {
	r.T.Helper()
	r.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: remote}, "+
		"data: {provider: %s, cluster: %q, serviceAccountName: %q}}", provider, cluster.Name, account))
}

func TestATenantDeploysFromACloudsRegistryToItsCluster(t *testing.T) {
	for _, provider := range []string{"aws", "azure", "gcp"} {
		t.Run(provider, func(t *testing.T) {
			home, clouds := newCloudRig(t)
			r := home.NewNamespace()
			registry := clouds.Registry(provider, r.Namespace+"/deployer")
			registry.Push("charts", home.App("1.0.0"))
			cluster := managedCluster(r, clouds, provider)
			nameCluster(r, provider, cluster, "")
			r.Apply(fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, "+
				"metadata: {name: app}, spec: {url: 'oci://%s/charts/app', ref: {tag: 1.0.0}, interval: 1h, "+
				"provider: %s, serviceAccountName: deployer}}", registry.Host, provider))
			start(home, "--watch-namespace", r.Namespace)

			r.Create("web", "kubeConfig: {configMapRef: {name: remote}}", "chart: null",
				"chartRef: {kind: OCIRepository, name: app}")
			r.Await("web", "Stalled=True/AccessDenied", "own cloud identity", "serviceAccountName")
			r.Equal("requests to the cluster", cluster.Requests(""), 0)

			nameCluster(r, provider, cluster, "deployer")
			r.AwaitRevision("web", 1)
			r.Await("web", "Healthy=True")
			if cluster.Requests("POST /api/v1/namespaces/"+r.Namespace+"/secrets") == 0 {
				t.Error("Helm's record was not written through the cloud's cluster")
			}
			r.Delete("web")
			r.AwaitRecords("web", "")
		})
	}
}

func TestTheGuideToCloudIdentity(t *testing.T) {
	examples := manual.Examples(t, 3)
	home, clouds := newCloudRig(t)
	r := home.NewNamespace()
	trust := func(provider, annotation string) string {
		return clouds.Trust(provider, r.Namespace, "charts")[annotation]
	}
	here := strings.NewReplacer(
		"namespace: shop", "namespace: "+r.Namespace,
		"arn:aws:iam::123456789012:role/charts", trust("aws", "eks.amazonaws.com/role-arn"),
		"charts@shop.iam.gserviceaccount.com", trust("gcp", "iam.gke.io/gcp-service-account"),
		"00001111-aaaa-2222-bbbb-3333cccc4444", trust("azure", "azure.workload.identity/client-id"),
	)
	chart, reader := home.App("2.0.0"), r.Namespace+"/charts"
	chart.Name = "web"
	clouds.Registry("gcp", reader).Push("shop/charts", chart)
	repos := testserver.NewGitRepos(t)
	repos.Init("charts").Commit(home.App("3.0.0").In("app"))
	clouds.Git("azure", reader, repos)
	cluster := managedCluster(r, clouds, "aws")
	for _, example := range examples {
		r.Apply(here.Replace(example.Text))
	}
	start(home, "--watch-namespace", r.Namespace)

	const remote = "kubeConfig: {configMapRef: {name: prod}}"
	r.Create("from-registry", remote, "chart: null", "chartRef: {kind: OCIRepository, name: web}")
	r.Create("from-git", remote, "chart: {spec: {sourceRef: {kind: GitRepository, name: platform}}}")
	r.Await("from-registry", "Ready=True", "web@2.0.0")
	r.Await("from-git", "Ready=True", "app@3.0.0")
	r.Equal("written through EKS", cluster.Requests("POST /api/v1/namespaces/"+r.Namespace+"/secrets") > 0, true)
}

func TestASilentCloudHoldsUpNoOtherRelease(t *testing.T) {
	r, clouds := newCloudRig(t)
	nameCluster(r, "gcp", managedCluster(r, clouds, "gcp"), "deployer")
	asked, answer := make(chan struct{}), make(chan struct{})
	ask, end := sync.OnceFunc(func() { close(asked) }), sync.OnceFunc(func() { close(answer) })
	defer end()
	clouds.Handle("container.googleapis.com", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		ask()
		select {
		case <-answer:
		case <-request.Context().Done():
			t.Error("the other release had to wait until the cloud was given up on")
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	start(r, "--concurrent=1")
	r.Create("far", "kubeConfig: {configMapRef: {name: remote}}")
	select {
	case <-asked:
	case <-time.After(time.Minute):
		t.Fatal("the cloud was not asked")
	}
	r.Create("near")
	r.AwaitRevision("near", 1)
	end()
	r.Await("far", "Ready=False/RESTClientError", "container.googleapis.com answered 503")
}
