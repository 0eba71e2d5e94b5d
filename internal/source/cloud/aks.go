package cloud

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const (
	// aksScope has the ID of AKS's API servers, which is the same in every tenant.
	aksScope       = "6dae42f8-4368-4678-94ff-3960e28e3630/.default"
	aksCredentials = "/listClusterUserCredential?api-version=2024-09-01"
)

var aksName = regexp.MustCompile(`(?i)^/subscriptions/` + guidPattern + `/resourceGroups/[\pL\d_().-]*[\pL\d_()-]` +
	`/providers/Microsoft\.ContainerService/managedClusters/[\w-]+$`)

type aks struct{ *Identity }

func (aks) checkName(name string) error {
	if name != "" && !aksName.MatchString(name) {
		return wrongClusterName(name,
			"/subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.ContainerService/managedClusters/NAME")
	}
	return nil
}

func (aks) owns(host string) bool { return isUnder(host, currentAzure().clusters) }

// endpoints takes only the servers and their CAs from the kubeconfigs that Azure hands out.
func (a aks) endpoints(ctx context.Context, name string) ([]endpoint, error) {
	api := currentAzure().management
	token, err := a.AzureToken(ctx, api+"/.default")
	if err != nil {
		return nil, err
	}
	var answer struct{ Kubeconfigs []struct{ Value []byte } }
	if err := call(ctx, http.MethodPost, api+name+aksCredentials, "", withBearer(token), &answer); err != nil {
		return nil, fmt.Errorf("describing %s: %w: check the name, and that the identity has the "+
			"Azure Kubernetes Service Cluster User Role", name, err)
	}
	var named []endpoint
	for _, kubeconfig := range answer.Kubeconfigs {
		// The library's error would quote the file.
		file, err := clientcmd.Load(kubeconfig.Value)
		if err != nil {
			return nil, fmt.Errorf("the kubeconfig that Azure gave for %s can't be read", name)
		}
		if !usesEntra(file) {
			return nil, fmt.Errorf("%s does not take tokens of Microsoft Entra ID: "+
				"turn that on with az aks update --enable-aad, or use a kubeconfig in a Secret", name)
		}
		for _, cluster := range file.Clusters {
			named = addEndpoint(named, cluster.Server, cluster.CertificateAuthorityData)
		}
	}
	return named, nil
}

// usesEntra is false for a cluster with local accounts alone, whose kubeconfig has a certificate and no plugin.
func usesEntra(file *clientcmdapi.Config) bool {
	for _, user := range file.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil {
			return true
		}
	}
	return false
}

func (a aks) token(ctx context.Context, _ string) (Token, error) { return a.AzureToken(ctx, aksScope) }
