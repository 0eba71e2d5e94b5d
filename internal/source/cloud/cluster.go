package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/managed"
)

// endpointsKeptFor is how long a cloud's word on a cluster stands. A cluster's CA may be rotated.
const endpointsKeptFor = 10 * time.Minute

// endpoint is one API server of a cluster.
type endpoint struct {
	// host has a port only if that is not HTTPS's.
	host string
	// ca is empty if the server has a public certificate.
	ca []byte
}

// clusterService is EKS, AKS or GKE.
type clusterService interface {
	// checkName refuses what is not the full name of a cluster. An empty name passes if a token needs none.
	checkName(name string) error
	// owns says whether a host is in a domain that has nothing but the service's API servers.
	owns(host string) bool
	// endpoints asks the cloud for a cluster's API servers. The first is the default.
	endpoints(ctx context.Context, name string) ([]endpoint, error)
	token(ctx context.Context, name string) (Token, error)
}

// Login returns the login to managed clusters. home is where ServiceAccounts are read, and their tokens asked for.
func (c *Cache) Login(home client.Client) managed.Login {
	return func(ctx context.Context, cluster managed.Cluster) (managed.Access, error) {
		identity := c.Pod(cluster.Provider)
		if cluster.Account.Name != "" {
			var object corev1.ServiceAccount
			err := home.Get(ctx, cluster.Account, &object)
			if err != nil {
				return managed.Access{}, fmt.Errorf(`its key "serviceAccountName": %w`, err)
			}
			if identity, err = c.Account(cluster.Provider, &object, home, cluster.Audiences...); err != nil {
				return managed.Access{}, err
			}
		}
		return identity.access(ctx, cluster)
	}
}

func (i *Identity) access(ctx context.Context, cluster managed.Cluster) (managed.Access, error) {
	service := map[string]clusterService{AWS: eks{i}, Azure: aks{i}, GCP: gke{i}}[i.provider]
	if service == nil {
		return managed.Access{}, fmt.Errorf("there is no provider %q", i.provider)
	}
	if err := service.checkName(cluster.Name); err != nil {
		return managed.Access{}, err
	}
	server, err := i.locate(ctx, service, cluster)
	if err != nil {
		return managed.Access{}, err
	}
	token, err := service.token(ctx, cluster.Name)
	if err != nil {
		return managed.Access{}, err
	}
	address := "https://" + server.host
	return managed.Access{Address: address, CA: server.ca, Token: token.Value, Expires: token.Expires}, nil
}

// locate returns an API server that is in the cloud's own domain, or that the cloud has named.
func (i *Identity) locate(ctx context.Context, service clusterService, cluster managed.Cluster) (endpoint, error) {
	host, err := serverHost(cluster.Address)
	if err != nil {
		return endpoint{}, fmt.Errorf(`its key "address" %w`, err)
	}
	switch {
	case service.owns(host) && (len(cluster.CA) > 0 || hasPublicCertificate(host)):
		return endpoint{host, cluster.CA}, nil
	case cluster.Name == "":
		return endpoint{}, fmt.Errorf(`its key "cluster" is missing. Without it, provider %s needs an "address" in `+
			`the cloud's own domain and a "ca.crt", as its token goes to no other server`, i.provider)
	}
	named, err := cached(ctx, i, "cluster "+cluster.Name, func(ctx context.Context) ([]endpoint, time.Time, error) {
		named, err := service.endpoints(ctx, cluster.Name)
		return named, time.Now().Add(renewBefore + endpointsKeptFor), err
	})
	if err != nil {
		return endpoint{}, err
	}
	server, err := choose(named, host)
	switch {
	case err != nil, len(cluster.CA) == 0:
		return server, err
	case service.owns(server.host):
		return endpoint{server.host, cluster.CA}, nil
	case !slices.EqualFunc(bytes.Fields(cluster.CA), bytes.Fields(server.ca), bytes.Equal):
		// At a bare IP address, only the certificate shows that the server is the cloud's.
		return endpoint{}, errors.New(`its key "ca.crt" is not the CA that the cloud names for the cluster: remove it`)
	}
	return server, nil
}

func choose(named []endpoint, host string) (endpoint, error) {
	var hosts []string
	for _, server := range named {
		if host == "" || server.host == host {
			return server, nil
		}
		hosts = append(hosts, server.host)
	}
	if len(hosts) == 0 {
		return endpoint{}, errors.New("the cloud names no API server for the cluster: wait until it is created")
	}
	return endpoint{}, fmt.Errorf(`its key "address" is not one that the cloud names for the cluster (%s), `+
		`and a cloud's token goes to no other server: correct or remove it`, strings.Join(hosts, ", "))
}

// serverHost returns the host of an API server's address, which may lack its scheme. It returns "" for "".
func serverHost(address string) (string, error) {
	if address == "" {
		return "", nil
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(strings.TrimSuffix(address, "/"))
	if err != nil || u.Host == "" || *u != (url.URL{Scheme: "https", Host: u.Host}) {
		return "", errors.New("must be https:// and a host, with no path")
	}
	return canonicalHost(u.Host), nil
}

// addEndpoint appends what a cloud has named, unless that is empty, known or no address.
func addEndpoint(to []endpoint, address string, ca []byte) []endpoint {
	host, _ := serverHost(address)
	if host == "" || slices.ContainsFunc(to, func(e endpoint) bool { return e.host == host }) {
		return to
	}
	if hasPublicCertificate(host) {
		ca = nil
	}
	return append(to, endpoint{host, ca})
}

func wrongClusterName(name, example string) error {
	return fmt.Errorf(`its key "cluster" is %.300q: write it like %s`, name, example)
}
