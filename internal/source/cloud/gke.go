package cloud

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
)

var gkeName = regexp.MustCompile(`^projects/[a-z0-9][a-z0-9.:-]*/locations/[a-z0-9-]+/clusters/[a-z0-9-]+$`)

type gke struct{ *Identity }

func (gke) checkName(name string) error {
	if name != "" && !gkeName.MatchString(name) {
		return wrongClusterName(name, "projects/PROJECT/locations/LOCATION/clusters/NAME")
	}
	return nil
}

func (gke) owns(host string) bool { return hasPublicCertificate(host) }

// hasPublicCertificate is true of GKE's DNS endpoints. Every other API server is signed by its cluster's CA.
func hasPublicCertificate(host string) bool { return isUnder(host, ".gke.goog") }

func (g gke) endpoints(ctx context.Context, name string) ([]endpoint, error) {
	token, err := g.GoogleToken(ctx)
	if err != nil {
		return nil, err
	}
	type addresses struct{ PublicEndpoint, PrivateEndpoint string }
	var answer struct {
		Endpoint                    string
		MasterAuth                  struct{ ClusterCACertificate []byte }
		PrivateClusterConfig        addresses
		ControlPlaneEndpointsConfig struct {
			DNSEndpointConfig struct{ Endpoint string }
			IPEndpointsConfig addresses
		}
	}
	if err := call(ctx, http.MethodGet, gkeAPI+name, "", withBearer(token), &answer); err != nil {
		return nil, fmt.Errorf("describing %s: %w: check the name, and that the identity has container.clusters.get",
			name, err)
	}
	var named []endpoint
	plane := answer.ControlPlaneEndpointsConfig
	for _, address := range []string{
		answer.Endpoint,
		plane.DNSEndpointConfig.Endpoint,
		plane.IPEndpointsConfig.PublicEndpoint,
		plane.IPEndpointsConfig.PrivateEndpoint,
		answer.PrivateClusterConfig.PublicEndpoint,
		answer.PrivateClusterConfig.PrivateEndpoint,
	} {
		named = addEndpoint(named, address, answer.MasterAuth.ClusterCACertificate)
	}
	return named, nil
}

func (g gke) token(ctx context.Context, _ string) (Token, error) { return g.GoogleToken(ctx) }
