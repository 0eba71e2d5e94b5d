package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/ui/web/access"
)

const (
	sessionCookie = "session"
	// sessionLife is the longest that a session is renewed.
	sessionLife = 12 * time.Hour
)

// Session is one browser's sign-in. It lasts as long as its ID token, which a refresh token renews.
// So someone whom the provider has removed, or taken out of a group, soon is here too.
type Session struct {
	// FormToken must come with each action.
	FormToken string

	mu           sync.Mutex
	person       *access.Person
	subject      string
	expiry       time.Time
	refreshToken string
}

// Person returns who has signed in.
func (s *Session) Person() *access.Person {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.person
}

func (p *Provider) startSession(w http.ResponseWriter, id *oidc.IDToken, tokens *oauth2.Token) (*Session, error) {
	session := &Session{FormToken: rand.Text(), subject: id.Subject}
	if err := p.accept(session, id, tokens); err != nil {
		return nil, err
	}
	key := rand.Text()
	p.sessions.Set(key, session, sessionLife)
	http.SetCookie(w, p.cookie(sessionCookie, key, sessionLife))
	return session, nil
}

// accept makes the session that of the person in an ID token.
func (p *Provider) accept(session *Session, id *oidc.IDToken, tokens *oauth2.Token) error {
	var claims map[string]any
	if err := id.Claims(&claims); err != nil {
		return fmt.Errorf("reading the ID token: %w", err)
	}
	identity, err := p.options.identityOf(claims)
	if err != nil {
		return err
	}
	cluster, err := p.home.With(func(config *rest.Config) { config.Impersonate = identity })
	if err != nil {
		return err
	}
	session.person = access.NewPerson(identity.UserName, cluster)
	session.expiry, session.refreshToken = id.Expiry, tokens.RefreshToken
	return nil
}

// errUnanswered is in the error of a renewal that may yet succeed.
var errUnanswered = errors.New("the sign-in can't be renewed for now")

// Session returns the request's session, or nil if it has none that is still good.
// With an error, the session is kept for when the provider answers again.
func (p *Provider) Session(r *http.Request) (*Session, error) {
	cookie, err := r.Cookie(p.cookieName(sessionCookie))
	if err != nil {
		return nil, nil //nolint:nilerr // There is no cookie.
	}
	stored, _ := p.sessions.Get(cookie.Value)
	session, found := stored.(*Session)
	if !found {
		return nil, nil
	}
	// A refresh token may be good for one use, so a browser that hangs up must not interrupt that.
	switch err := p.renew(context.WithoutCancel(r.Context()), session); {
	case err == nil:
		return session, nil
	case errors.Is(err, errUnanswered):
		return nil, err
	}
	p.sessions.Delete(cookie.Value)
	return nil, nil
}

func (p *Provider) renew(ctx context.Context, session *Session) error {
	session.mu.Lock()
	defer session.mu.Unlock()
	if time.Now().Before(session.expiry) {
		return nil
	}
	ctx = oidc.ClientContext(ctx, p.http)
	tokens, err := p.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: session.refreshToken}).Token()
	_, unreachable := errors.AsType[*url.Error](err)
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	if unreachable || refused && refusal.Response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("%w: %w", errUnanswered, tokenError(err))
	} else if err != nil {
		return err
	}
	id, err := p.verify(ctx, tokens)
	if err != nil {
		return err
	} else if id.Subject != session.subject {
		return errors.New("the new ID token is someone else's")
	}
	return p.accept(session, id, tokens)
}

// End ends the request's session.
func (p *Provider) End(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie(p.cookieName(sessionCookie)); err == nil {
		p.sessions.Delete(cookie.Value)
	}
	http.SetCookie(w, p.cookie(sessionCookie, "", -time.Second))
}
