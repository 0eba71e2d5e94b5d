// Package kube holds the clients for one cluster and one identity.
package kube

import (
	"fmt"
	"net/http"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// Cluster is a connection. Making one sends no request.
type Cluster struct {
	Config *rest.Config
	HTTP   *http.Client
	// Mapper discovers kinds as they are asked for, those of new CRDs included.
	Mapper meta.RESTMapper
	// Client is uncached, and knows the kinds of NewScheme.
	Client client.WithWatch

	listing *lastListing
}

// NewScheme returns the kinds that helmrun reads and writes as Go types.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, coordinationv1.AddToScheme,
		authenticationv1.AddToScheme, authorizationv1.AddToScheme, rbacv1.AddToScheme,
		helmv2.AddToScheme, sourcev1.AddToScheme, v1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// New connects with config.
func New(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	// The API server's priority and fairness does the limiting; a limit here would only add delay.
	config.QPS = -1
	config.UserAgent = "helmrun"
	config.WarningHandlerWithContext = warningsToContext{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return deadline{next} })
	return connect(config, nil, NewScheme(), &lastListing{})
}

// With returns a connection to the same cluster with an edited configuration. It shares what was discovered.
func (c *Cluster) With(edit func(*rest.Config)) (*Cluster, error) {
	config := rest.CopyConfig(c.Config)
	edit(config)
	return connect(config, c.Mapper, c.Client.Scheme(), c.listing)
}

func connect(
	config *rest.Config,
	mapper meta.RESTMapper,
	scheme *runtime.Scheme,
	listing *lastListing,
) (*Cluster, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the connection: %w", err)
	}
	if mapper == nil {
		impatient := &http.Client{Transport: httpClient.Transport, Timeout: discoveryTimeout}
		if mapper, err = apiutil.NewDynamicRESTMapper(config, impatient); err != nil {
			return nil, fmt.Errorf("setting up discovery: %w", err)
		}
	}
	typed, err := client.NewWithWatch(config, client.Options{HTTPClient: httpClient, Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, fmt.Errorf("setting up the client: %w", err)
	}
	return &Cluster{Config: config, HTTP: httpClient, Mapper: mapper, Client: typed, listing: listing}, nil
}
