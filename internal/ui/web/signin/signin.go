// Package signin signs people in with OpenID Connect, and gives each a connection that impersonates them.
package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/helmrun/helmrun/internal/kube"
)

// CallbackPath is where the provider sends people back.
const CallbackPath = "/auth/callback"

const (
	providerTimeout = 15 * time.Second
	// attemptLife is how long someone may take at the provider.
	attemptLife = 10 * time.Minute
	// maxDestination keeps an attempt within the size of a cookie.
	maxDestination = 1000
)

// Provider signs people in, and keeps their sessions in memory.
type Provider struct {
	options  Options
	page     *url.URL
	home     *kube.Cluster
	http     *http.Client
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
	sessions *cache.Expiring
}

// New reads the provider's settings from its issuer. home must be able to impersonate. The options must be valid.
func New(ctx context.Context, options Options, home *kube.Cluster) (*Provider, error) {
	page, err := url.Parse(strings.TrimSuffix(options.URL, "/"))
	if err != nil {
		return nil, err
	}
	p := &Provider{
		options:  options,
		page:     page,
		home:     home,
		http:     &http.Client{Timeout: providerTimeout},
		sessions: cache.NewExpiring(),
	}
	var secret []byte
	if options.ClientSecretFile != "" {
		if secret, err = os.ReadFile(options.ClientSecretFile); err != nil {
			return nil, fmt.Errorf("--oidc-client-secret-file: %w", err)
		}
	}
	issuer, err := oidc.NewProvider(oidc.ClientContext(ctx, p.http), options.Issuer)
	if err != nil {
		return nil, fmt.Errorf("reading the settings of --oidc-issuer %s: %w", options.Issuer, err)
	}
	p.verifier = issuer.Verifier(&oidc.Config{ClientID: options.ClientID})
	p.oauth = oauth2.Config{
		ClientID:     options.ClientID,
		ClientSecret: strings.TrimSpace(string(secret)),
		Endpoint:     issuer.Endpoint(),
		RedirectURL:  page.String() + CallbackPath,
		Scopes:       append([]string{oidc.ScopeOpenID}, options.Scopes...),
	}
	return p, nil
}

// Page is where people open the page.
func (p *Provider) Page() url.URL { return *p.page }

// Begin sends the browser to the provider, from which it will come back to the page that it has asked for.
// The attempt is kept in a cookie, so a stranger's requests take up no memory.
func (p *Provider) Begin(w http.ResponseWriter, r *http.Request) {
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"nonce": {nonce}, "verifier": {verifier}}
	if destination := r.URL.RequestURI(); len(destination) <= maxDestination {
		attempt.Set("destination", destination)
	}
	// Each attempt has a cookie of its own, as several tabs may sign in at once.
	http.SetCookie(w, p.cookie("attempt-"+state, attempt.Encode(), attemptLife))
	to := p.oauth.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier))
	http.Redirect(w, r, to, http.StatusFound)
}

// Finish takes the provider's answer, and starts a session. It returns the URL that was first asked for.
func (p *Provider) Finish(w http.ResponseWriter, r *http.Request) (*Session, string, error) {
	answer := r.URL.Query()
	name := "attempt-" + answer.Get("state")
	stored, err := r.Cookie(p.cookieName(name))
	if err != nil {
		return nil, "", errors.New("this browser has not begun that sign-in, or began it too long ago")
	}
	http.SetCookie(w, p.cookie(name, "", -time.Second))
	attempt, err := url.ParseQuery(stored.Value)
	if err != nil || attempt.Get("nonce") == "" {
		return nil, "", errors.New("the cookie of this sign-in is damaged")
	} else if refusal := answer.Get("error"); refusal != "" {
		return nil, "", fmt.Errorf("the provider has refused: %s %s", refusal, answer.Get("error_description"))
	}
	ctx := oidc.ClientContext(r.Context(), p.http)
	tokens, err := p.oauth.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return nil, "", tokenError(err)
	}
	id, err := p.verify(ctx, tokens)
	if err != nil {
		return nil, "", err
	} else if id.Nonce != attempt.Get("nonce") {
		return nil, "", errors.New("the ID token was issued for another sign-in")
	}
	session, err := p.startSession(w, id, tokens)
	// After the page's own origin and a slash, no text can name another site.
	return session, p.page.String() + "/" + strings.TrimPrefix(attempt.Get("destination"), "/"), err
}

func (p *Provider) verify(ctx context.Context, tokens *oauth2.Token) (*oidc.IDToken, error) {
	raw, _ := tokens.Extra("id_token").(string)
	id, err := p.verifier.Verify(ctx, raw)
	if err != nil {
		return nil, fmt.Errorf("the ID token is not valid: %w", err)
	}
	return id, nil
}

// tokenError leaves out the provider's own words, which may quote the client's secret.
func tokenError(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the provider has issued no token (%s %s). If that lasts, check the client's ID and secret",
			refusal.Response.Status, refusal.ErrorCode)
	}
	return fmt.Errorf("asking the provider for a token: %w", err)
}

func (p *Provider) cookie(name, value string, life time.Duration) *http.Cookie {
	return &http.Cookie{
		Name:     p.cookieName(name),
		Value:    value,
		Path:     "/",
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		Secure:   p.page.Scheme == "https",
		// With Strict, a link from a chat would not find the session.
		SameSite: http.SameSiteLaxMode,
	}
}

func (p *Provider) cookieName(name string) string {
	if p.page.Scheme == "https" {
		// No other host of the domain can set a cookie with this prefix.
		return "__Host-helmrun-" + name
	}
	return "helmrun-" + name
}
