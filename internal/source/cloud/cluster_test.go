package cloud

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/testing/testcloud"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

var (
	puller  = types.NamespacedName{Namespace: "shop", Name: "puller"}
	answers = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
)

func expectAdmitted(t *testing.T, access managed.Access) {
	t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(access.CA)
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, access.Address, nil)
	req.Header.Set("Authorization", "Bearer "+access.Token)
	resp, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	if _ = resp.Body.Close(); resp.StatusCode != http.StatusOK || time.Until(access.Expires) < 10*time.Minute {
		t.Errorf("the cluster answered %d to a token that lasts until %s", resp.StatusCode, access.Expires)
	}
}

func TestLoggingInToACluster(t *testing.T) {
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			clouds := testcloud.New(t)
			login := new(Cache).Login(home{annotations: clouds.Trust(provider, "shop", "puller")})
			for user, account := range map[string]types.NamespacedName{testcloud.Pod: {}, "shop/puller": puller} {
				cluster := clouds.Cluster(provider, user, answers)
				wanted := managed.Cluster{Provider: provider, Name: cluster.Name, Account: account}
				for _, given := range []managed.Cluster{
					{},
					{Address: cluster.URL + "/"},
					{Address: cluster.Address, CA: bytes.ReplaceAll(cluster.CA, []byte("\n"), []byte("\r\n"))},
				} {
					wanted.Address, wanted.CA = given.Address, given.CA
					access, err := login(t.Context(), wanted)
					if err != nil {
						t.Fatal(err)
					}
					expectAdmitted(t, access)
				}
			}
			if n := clouds.Requests("/prod"); n != 2 {
				t.Errorf("two identities described the cluster %d times", n)
			}
		})
	}
}

func TestACloudsTokenIsOnlyForItsClusters(t *testing.T) {
	inDomain := map[string]string{
		AWS:   "https://0123.gr7.eu-west-1.eks.amazonaws.com",
		Azure: "https://prod-0123.hcp.westeurope.azmk8s.io",
		GCP:   "https://gke-0123.europe-west1.gke.goog",
	}
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			clouds, otherCA := testcloud.New(t), testserver.NewAuthority(t).PEM
			cluster := clouds.Cluster(provider, testcloud.Pod, answers)
			login := new(Cache).Login(home{annotations: clouds.Trust(provider, "shop", "puller")})

			// In the cloud's own domain, it need not be asked.
			known := managed.Cluster{Provider: provider, Name: cluster.Name, Address: inDomain[provider], CA: otherCA}
			access, err := login(t.Context(), known)
			if access.Address != known.Address || clouds.Requests("/prod") > 0 {
				t.Errorf("got %s, %v, after %d requests", access.Address, err, clouds.Requests("/prod"))
			}

			name, elsewhere := cluster.Name, inDomain[provider]+".collector.test"
			for _, test := range []struct {
				managed.Cluster
				words string
			}{
				{managed.Cluster{}, `"cluster"`},
				{managed.Cluster{Address: elsewhere, CA: otherCA}, `"cluster"`},
				{managed.Cluster{Address: cluster.URL, CA: cluster.CA}, `"cluster"`},
				{managed.Cluster{Name: name + "/../other"}, "write it like"},
				{managed.Cluster{Name: name + "?x="}, "write it like"},
				{managed.Cluster{Name: name + "2"}, "403"},
				{managed.Cluster{Name: name, Address: elsewhere, CA: otherCA}, "not one that the cloud names"},
				{managed.Cluster{Name: name, Address: "http://" + cluster.Address}, "must be https://"},
				{managed.Cluster{Name: name, Address: inDomain[provider] + "@collector.test"}, "must be https://"},
				{managed.Cluster{Name: name, Address: cluster.URL + "/proxy"}, "with no path"},
				{managed.Cluster{Name: name, CA: otherCA}, "not the CA that the cloud names"},
				{managed.Cluster{Name: name, Account: puller}, "describing"},
				{managed.Cluster{Name: name, Account: puller, Audiences: []string{"other"}}, "no credentials"},
			} {
				test.Provider = provider
				access, err := login(t.Context(), test.Cluster)
				if expectError(t, err, test.words); access.Token != "" {
					t.Errorf("a token came with: %v", err)
				}
			}
		})
	}
}

func TestAnEKSClusterOfAnotherAccountIsNotTakenForIts(t *testing.T) {
	cluster := testcloud.New(t).Cluster(AWS, testcloud.Pod, answers)
	other := managed.Cluster{Provider: AWS, Name: strings.Replace(cluster.Name, "123456789012", "210987654321", 1)}
	_, err := new(Cache).Login(home{})(t.Context(), other)
	expectError(t, err, "another account")
}

func TestGKEsOtherEndpoints(t *testing.T) {
	cluster := testcloud.New(t).Cluster(GCP, testcloud.Pod, answers)
	for address, wantCA := range map[string][]byte{
		"https://192.0.2.2":                      cluster.CA,
		"https://gke-0123.europe-west1.gke.goog": nil,
	} {
		wanted := managed.Cluster{Provider: GCP, Name: cluster.Name, Address: address}
		access, err := new(Cache).Login(home{})(t.Context(), wanted)
		if access.Address != address || !bytes.Equal(access.CA, wantCA) {
			t.Errorf("%s: got %s with the CA %q, %v", address, access.Address, access.CA, err)
		}
	}
}

func TestAnAKSClusterWithoutEntra(t *testing.T) {
	clouds := testcloud.New(t)
	cluster := clouds.Cluster(Azure, testcloud.Pod, answers)
	clouds.Handle("management.azure.com", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		kubeconfig := []byte("users: [{name: local, user: {token: " + testcloud.Secret + "}}]")
		_ = json.NewEncoder(w).Encode(map[string]any{"kubeconfigs": []map[string][]byte{{"value": kubeconfig}}})
	}))
	_, err := new(Cache).Login(home{})(t.Context(), managed.Cluster{Provider: Azure, Name: cluster.Name})
	expectError(t, err, "--enable-aad")
}
