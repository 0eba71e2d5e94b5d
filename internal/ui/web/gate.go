package web

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/helmrun/helmrun/internal/ui/web/access"
	"github.com/helmrun/helmrun/internal/ui/web/signin"
)

// tokenField is the token's name in the printed URL and in forms.
const tokenField = "token"

// A gate says who has made a request.
type gate interface {
	// url is the one to open.
	url() string
	servesHost(host string) bool
	addRoutes(*http.ServeMux)
	// admit returns nil if it has answered the request itself.
	admit(http.ResponseWriter, *http.Request) *visitor
}

type visitor struct {
	*access.Person
	// token must come with each action.
	token string
	// formToken is what the page's forms may hold: the token, or nothing if the reader is not known to have it.
	formToken string
	// locked says that the browser lacks the token.
	locked   bool
	signedIn bool
}

func (v *visitor) hasToken(given string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(v.token)) == 1
}

// loopbackGate takes every visitor for the user who has started the server.
//
// A browser sends its cookies to every port of a host, and so to another user's server. The token is therefore kept
// by page.js, in storage that is for this port alone. The cookie only says that the browser has it.
type loopbackGate struct {
	user    *access.Person
	address netip.AddrPort
	token   string
	cookie  *http.Cookie
}

func newLoopbackGate(user *access.Person, address netip.AddrPort) loopbackGate {
	token := rand.Text()
	return loopbackGate{user: user, address: address, token: token, cookie: &http.Cookie{
		Name:     fmt.Sprintf("helmrun-unlocked-%d", address.Port()),
		Value:    fmt.Sprintf("%.8x", sha256.Sum256([]byte(token))),
		Path:     "/",
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	}}
}

func (g loopbackGate) url() string {
	return "http://" + g.address.String() + withQuery("/", tokenField, g.token)
}

// servesHost takes any port, since a tunnel may change that.
func (loopbackGate) servesHost(host string) bool {
	return signin.IsLoopback((&url.URL{Host: host}).Hostname())
}

func (loopbackGate) addRoutes(*http.ServeMux) {}

func (g loopbackGate) admit(w http.ResponseWriter, r *http.Request) *visitor {
	v := &visitor{Person: g.user, token: g.token}
	if v.hasToken(r.URL.Query().Get(tokenField)) {
		http.SetCookie(w, g.cookie)
		v.formToken = g.token
		return v
	}
	cookie, err := r.Cookie(g.cookie.Name)
	v.locked = err != nil || cookie.Value != g.cookie.Value
	return v
}

// signInGate admits those who have signed in, as themselves.
type signInGate struct {
	provider *signin.Provider
	log      *slog.Logger
}

func (g signInGate) url() string {
	page := g.provider.Page()
	return page.String() + "/"
}

func (g signInGate) servesHost(host string) bool {
	page := g.provider.Page()
	return strings.EqualFold((&url.URL{Host: host}).Hostname(), page.Hostname())
}

func (g signInGate) admit(w http.ResponseWriter, r *http.Request) *visitor {
	session, err := g.provider.Session(r)
	switch {
	case err != nil:
		unanswered := &problem{
			Status: http.StatusServiceUnavailable, Title: "The provider of your sign-in does not answer",
			Detail: err.Error(), Advice: "Try again in a moment.",
		}
		unanswered.ServeHTTP(w, r)
	case session != nil:
		token := session.FormToken
		return &visitor{Person: session.Person(), token: token, formToken: token, signedIn: true}
	case r.Method == http.MethodGet && !isRefresh(r):
		g.provider.Begin(w, r)
	case r.Method == http.MethodGet:
		sessionEnded("", r.URL.RequestURI()).ServeHTTP(w, r)
	default:
		sessionEnded("Nothing was changed.", "/").ServeHTTP(w, r)
	}
	return nil
}

func sessionEnded(detail, destination string) *problem {
	return &problem{
		Status: http.StatusUnauthorized, Title: "Your sign-in has ended", Advice: detail,
		Link: link{"Sign in again", destination},
	}
}

func (g signInGate) addRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET "+signin.CallbackPath, func(w http.ResponseWriter, r *http.Request) {
		session, destination, err := g.provider.Finish(w, r)
		if err != nil {
			g.log.Warn("a sign-in has failed", "error", err)
			failed := &problem{
				Status: http.StatusForbidden, Title: "You could not be signed in", Detail: err.Error(),
				Link: link{"Try again", "/"},
			}
			failed.ServeHTTP(w, r)
			return
		}
		g.log.Info("signed in", "user", session.Person().Name)
		http.Redirect(w, r, destination, http.StatusSeeOther)
	})
	mux.HandleFunc("POST /auth/sign-out", func(w http.ResponseWriter, r *http.Request) {
		g.provider.End(w, r)
		// No redirect: the provider would sign them in again.
		signedOut := &problem{Status: http.StatusOK, Title: "You are signed out", Link: link{"Sign in", "/"}}
		signedOut.ServeHTTP(w, r)
	})
}
