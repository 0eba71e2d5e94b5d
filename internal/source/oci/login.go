package oci

import (
	"context"
	"net/http"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	registrytransport "github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// Login checks that a registry answers and, as helm registry login does, that it accepts the credentials, if there are
// any. It names no repository, so it says nothing of what they may pull.
func Login(
	ctx context.Context,
	registry name.Registry,
	auth authn.Authenticator,
	base http.RoundTripper,
	insecure bool,
) error {
	guarded := registrytransport.NewUserAgent(guard{base, registry, insecure}, transport.UserAgent)
	if err := login(Bounded(ctx), registry, auth, guarded); err != nil {
		return failure.Errorf("oci://%s: %w", registry.RegistryStr(), causeOf(registry, err))
	}
	return nil
}

func login(ctx context.Context, registry name.Registry, auth authn.Authenticator, base http.RoundTripper) error {
	// Registries that let anyone pull may still refuse an anonymous login.
	if auth == authn.Anonymous {
		_, err := registrytransport.Ping(ctx, registry, base)
		return err
	}
	authorized, err := registrytransport.NewWithContext(ctx, registry, auth, base, nil)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+registry.RegistryStr()+"/v2/", nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: authorized}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return registrytransport.CheckError(response, http.StatusOK)
}
