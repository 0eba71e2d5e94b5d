package kube

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const accountPrefix = "system:serviceaccount:"

// Load connects as the process is configured: by KUBECONFIG, the home folder's kubeconfig, or else the pod's account.
func Load() (*Cluster, error) {
	if err := exemptFromProxy(os.Getenv("KUBERNETES_SERVICE_HOST")); err != nil {
		return nil, err
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf(
			"found no cluster to connect to: %w. Run in a pod with a service account token, or set KUBECONFIG",
			err)
	}
	return New(config)
}

// exemptFromProxy adds a pod's API server to NO_PROXY, which net/http reads at its first request. A proxy function in
// the connection's settings would do too, but client-go would then share no connection between identities.
func exemptFromProxy(host string) error {
	if host == "" {
		return nil
	}
	return os.Setenv("NO_PROXY", host+","+cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy")))
}

// AccountUser returns the user name of a service account.
func AccountUser(account types.NamespacedName) string {
	return accountPrefix + account.Namespace + ":" + account.Name
}

// Account returns the service account whose token this connection presents, if it presents one.
func (c *Cluster) Account() (types.NamespacedName, bool) {
	account, isAccount := strings.CutPrefix(c.claims().Subject, accountPrefix)
	namespace, name, _ := strings.Cut(account, ":")
	return types.NamespacedName{Namespace: namespace, Name: name}, isAccount
}

// Pod returns the pod that this connection's token was made for, if it was made for one.
func (c *Cluster) Pod() (types.NamespacedName, bool) {
	bound := c.claims().Kubernetes
	return types.NamespacedName{Namespace: bound.Namespace, Name: bound.Pod.Name}, bound.Pod.Name != ""
}

type tokenClaims struct {
	Subject    string `json:"sub"`
	Kubernetes struct {
		Namespace string `json:"namespace"`
		Pod       struct {
			Name string `json:"name"`
		} `json:"pod"`
	} `json:"kubernetes.io"`
}

func (c *Cluster) claims() tokenClaims {
	token := c.Config.BearerToken
	if data, err := os.ReadFile(c.Config.BearerTokenFile); err == nil {
		token = string(data)
	}
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return tokenClaims{}
	}
	var claims tokenClaims
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return tokenClaims{}
	}
	return claims
}

// Absent returns a connection whose every request fails with cause, for work that may need no cluster.
func Absent(cause error) (*Cluster, error) {
	return New(&rest.Config{Host: "http://no-cluster.invalid", Transport: refusal{cause}})
}

type refusal struct{ cause error }

func (r refusal) RoundTrip(*http.Request) (*http.Response, error) { return nil, r.cause }
