package cloud

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
)

const (
	googleRegistryUser = "oauth2accesstoken"
	acrUser            = "00000000-0000-0000-0000-000000000000"
	acrScope           = "https://containerregistry.azure.net/.default"
	// acrTokenLife is well within the three hours for which ACR's refresh tokens last.
	acrTokenLife = time.Hour
)

var googleRegistry = regexp.MustCompile(`^(([a-z0-9-]+\.)?gcr\.io|[a-z0-9-]+-docker\.pkg\.dev)$`)

// Registry is how an identity reaches one registry.
type Registry struct {
	Login authn.Authenticator
	// Transport keeps the login from every other host, such as a token service that the registry names.
	Transport http.RoundTripper
}

// Registry returns the login for one of the cloud's registries, which is renewed before it runs out.
// next is the transport of route.
func (i *Identity) Registry(host string, route Route, next http.RoundTripper) (Registry, error) {
	host = canonicalHost(host)
	isClouds := i.ownsRegistry(host)
	switch {
	case i.provider == AWS && host == publicECR:
		return Registry{authn.Anonymous, next}, nil
	case !isClouds && (i.provider != AWS || customECR() == ""):
		return Registry{}, i.foreignRegistry(host)
	case isClouds && route.Plain:
		return Registry{}, fmt.Errorf("provider %s sends its token over HTTPS alone: remove spec.insecure", i.provider)
	}
	r := &registry{identity: i, host: host, next: next}
	return Registry{r, r}, route.Check()
}

// canonicalHost leaves out the port of HTTPS. With any other, a host is no cloud's.
func canonicalHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ":443") }

func (i *Identity) ownsRegistry(host string) bool {
	switch i.provider {
	case AWS:
		return ecrHost.MatchString(host)
	case GCP:
		return googleRegistry.MatchString(host)
	}
	return isUnder(host, currentAzure().registries)
}

var hostName = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)

// isUnder says whether host is a plain name in a domain, which begins with a dot.
func isUnder(host, domain string) bool {
	return hostName.MatchString(host) && strings.HasSuffix(host, domain)
}

func (i *Identity) foreignRegistry(host string) error {
	own := map[string]string{
		AWS:   "an ECR registry",
		GCP:   "one of Google's (*-docker.pkg.dev and gcr.io)",
		Azure: "one of Azure's (*" + currentAzure().registries + ")",
	}
	return fmt.Errorf("provider %s sends its token only to its own registries, and %s is not %s: "+
		"correct spec.url, or use provider generic with a Secret", i.provider, host, own[i.provider])
}

type registry struct {
	identity *Identity
	host     string
	next     http.RoundTripper
}

// RoundTrip lets a plain download go anywhere, as registries keep their blobs on other hosts.
func (r *registry) RoundTrip(req *http.Request) (*http.Response, error) {
	host := canonicalHost(req.URL.Host)
	mayHoldLogin := req.Header.Get("Authorization") != "" || req.Body != nil && req.Body != http.NoBody
	isClouds := req.URL.Scheme == "https" && r.identity.ownsRegistry(host)
	isOperators := host == r.host && !r.identity.ownsRegistry(host)
	if mayHoldLogin && !isClouds && !isOperators {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, fmt.Errorf("the registry asks to have the token of provider %s sent to %s://%s, "+
			"which is not one of that cloud's registries", r.identity.provider, req.URL.Scheme, req.URL.Host)
	}
	return r.next.RoundTrip(req)
}

func (r *registry) Authorization() (*authn.AuthConfig, error) {
	return r.AuthorizationContext(context.Background())
}

func (r *registry) AuthorizationContext(ctx context.Context) (*authn.AuthConfig, error) {
	switch i := r.identity; i.provider {
	case AWS:
		return i.ecrLogin(ctx, r.host)
	case GCP:
		token, err := i.GoogleToken(ctx)
		return &authn.AuthConfig{Username: googleRegistryUser, Password: token.Value}, err
	default:
		token, err := i.acrToken(ctx, r.host)
		return &authn.AuthConfig{Username: acrUser, Password: token.Value}, err
	}
}

// acrToken trades an access token for one that is good for one registry.
func (i *Identity) acrToken(ctx context.Context, host string) (Token, error) {
	return cachedToken(ctx, i, "acr "+host, func(ctx context.Context) (Token, error) {
		access, err := i.AzureToken(ctx, acrScope)
		if err != nil {
			return Token{}, err
		}
		form := url.Values{"grant_type": {"access_token"}, "service": {host}, "access_token": {access.Value}}
		asForm := withHeader("Content-Type", "application/x-www-form-urlencoded")
		var answer struct {
			Token string `json:"refresh_token"`
		}
		err = call(ctx, http.MethodPost, "https://"+host+"/oauth2/exchange", form.Encode(), asForm, &answer)
		if err != nil {
			return Token{}, fmt.Errorf("getting a token from ACR: %w: the identity needs the role AcrPull", err)
		}
		return Token{answer.Token, time.Now().Add(acrTokenLife)}, nil
	})
}
