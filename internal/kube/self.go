package kube

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
)

const accountPrefix = "system:serviceaccount:"

// Load connects as the process is configured: by KUBECONFIG, the home folder's kubeconfig, or else the pod's account.
func Load() (*Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("found no cluster to connect to: %w. Run in a pod with a service account token, or set KUBECONFIG", err)
	}
	return New(config)
}

// AccountUser returns the user name of a service account.
func AccountUser(account types.NamespacedName) string {
	return accountPrefix + account.Namespace + ":" + account.Name
}

// Account returns the service account whose token this connection presents, if it presents one.
func (c *Cluster) Account() (types.NamespacedName, bool) {
	token := c.Config.BearerToken
	if data, err := os.ReadFile(c.Config.BearerTokenFile); err == nil {
		token = string(data)
	}
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return types.NamespacedName{}, false
	}
	var claims struct {
		Subject string `json:"sub"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return types.NamespacedName{}, false
	}
	account, isAccount := strings.CutPrefix(claims.Subject, accountPrefix)
	namespace, name, _ := strings.Cut(account, ":")
	return types.NamespacedName{Namespace: namespace, Name: name}, isAccount
}
