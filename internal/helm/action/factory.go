package action

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/kubectl/pkg/validation"

	"github.com/helmrun/helmrun/internal/kube"
)

// factory gives Helm its clients, all from one connection, with no kubeconfig and no cache on disk.
type factory struct {
	cluster *kube.Cluster
	core    *kubernetes.Clientset
}

func (f factory) ToRESTConfig() (*rest.Config, error)    { return rest.CopyConfig(f.cluster.Config), nil }
func (f factory) ToRESTMapper() (meta.RESTMapper, error) { return f.cluster.Mapper, nil }

func (f factory) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return memory.NewMemCacheClient(f.core.Discovery()), nil
}

func (f factory) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(), &clientcmd.ConfigOverrides{})
}

func (f factory) DynamicClient() (dynamic.Interface, error) {
	return dynamic.NewForConfigAndClient(f.cluster.Config, f.cluster.HTTP)
}

func (f factory) KubernetesClientSet() (*kubernetes.Clientset, error) { return f.core, nil }
func (f factory) NewBuilder() *resource.Builder                       { return resource.NewBuilder(f) }

// Validator checks nothing. The Helm CLI downloads megabytes of OpenAPI only to learn that the server validates
// fields itself, as every supported one does, and then leaves the check to it.
func (f factory) Validator(string) (validation.Schema, error) { return validation.NullSchema{}, nil }
