package testcloud

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const (
	aksScope = "6dae42f8-4368-4678-94ff-3960e28e3630/.default"
	armScope = "https://management.azure.com/.default"

	aksKubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: prod, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: user, user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: kubelogin}}}]`
)

// Cluster is one of EKS, GKE or AKS. Its API server is on loopback.
type Cluster struct {
	*testserver.Server
	// Name is the cloud's full name for it.
	Name string
	CA   []byte
}

// Cluster serves a cluster that one principal may describe and use. Their requests go to api, with no token.
func (c *Cloud) Cluster(provider, user string, api http.Handler) *Cluster {
	c.t.Helper()
	ca := testserver.NewAuthority(c.t)
	cluster := &Cluster{CA: ca.PEM}
	describe := map[string]func(*Cluster, string) (principal func(token string) string){
		"aws": c.describeEKS, "gcp": c.describeGKE, "azure": c.describeAKS,
	}
	principal := describe[provider](cluster, user)
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if principal(bearer(r)) != user {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.Header.Del("Authorization")
		api.ServeHTTP(w, r)
	})
	cluster.Server = testserver.Serve(c.t, testserver.Options{TLS: ca.Server()}, guarded)
	return cluster
}

func (c *Cloud) describeEKS(cluster *Cluster, user string) func(string) string {
	cluster.Name = "arn:aws:eks:" + Region + ":" + awsAccount + ":cluster/prod"
	c.Handle("eks."+Region+".amazonaws.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.AWSPrincipal(r, "eks") != user || r.URL.Path != "/clusters/prod" {
			reply(w, http.StatusForbidden, object{"message": "not authorized"})
			return
		}
		reply(w, http.StatusOK, object{"cluster": object{
			"arn": cluster.Name, "endpoint": cluster.URL, "certificateAuthority": object{"data": cluster.CA},
		}})
	}))
	return func(token string) string { return c.eksPrincipal(token, "prod") }
}

// eksPrincipal does what STS does with the request in a token, to which the cluster has added its own name.
func (c *Cloud) eksPrincipal(token, name string) string {
	encoded, isEKS := strings.CutPrefix(token, "k8s-aws-v1.")
	address, _ := base64.RawURLEncoding.DecodeString(encoded)
	signed, err := url.Parse(string(address))
	if !isEKS || err != nil {
		return ""
	}
	query := signed.Query()
	principal := c.principal(query.Get("X-Amz-Security-Token"), awsScope)
	at, _ := time.Parse(amzDate, query.Get("X-Amz-Date"))
	plain := "https://" + stsHost + "/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60"
	request := must(http.NewRequest(http.MethodGet, plain, nil))
	request.Header.Set("X-K8s-Aws-Id", name)
	want, _, err := v4.NewSigner().
		PresignHTTP(request.Context(), AWSKeys(principal), request, hexDigest(nil), "sts", Region, at)
	if err != nil || want != string(address) || query.Get("X-Amz-SignedHeaders") != "host;x-k8s-aws-id" {
		return ""
	}
	return principal
}

func (c *Cloud) describeGKE(cluster *Cluster, user string) func(string) string {
	cluster.Name = "projects/shop/locations/europe-west1/clusters/prod"
	c.Handle("container.googleapis.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.GooglePrincipal(bearer(r)) != user || r.URL.Path != "/v1/"+cluster.Name {
			refuseAsGoogle(w, r)
			return
		}
		reply(w, http.StatusOK, object{
			"endpoint":             cluster.Address,
			"masterAuth":           object{"clusterCaCertificate": cluster.CA},
			"privateClusterConfig": object{"privateEndpoint": "192.0.2.2"},
			"controlPlaneEndpointsConfig": object{
				"dnsEndpointConfig": object{"endpoint": "gke-0123.europe-west1.gke.goog"},
			},
		})
	}))
	return func(token string) string { return c.principal(token, googleEmailScope) }
}

func (c *Cloud) describeAKS(cluster *Cluster, user string) func(string) string {
	cluster.Name = "/subscriptions/" + azureTenant +
		"/resourceGroups/shop/providers/Microsoft.ContainerService/managedClusters/prod"
	c.Handle("management.azure.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.principal(bearer(r), armScope) != user || r.Method != http.MethodPost ||
			r.URL.Path != cluster.Name+"/listClusterUserCredential" || !r.URL.Query().Has("api-version") {
			reply(w, http.StatusForbidden, object{"error": object{"code": "AuthorizationFailed", "message": bearer(r)}})
			return
		}
		kubeconfig := fmt.Appendf(nil, aksKubeconfig, cluster.URL, base64.StdEncoding.EncodeToString(cluster.CA))
		reply(w, http.StatusOK, object{"kubeconfigs": []object{{"name": "clusterUser", "value": kubeconfig}}})
	}))
	return func(token string) string { return c.principal(token, aksScope) }
}
