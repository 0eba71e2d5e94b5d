package testserver

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// GitHubApp is the App 7, with the key RSAKey, and its installation 42 on the organization shop and the user robot.
type GitHubApp struct {
	// Repositories are the names of those that the installation may read.
	Repositories []string
	// LacksContents takes the permission Contents from the App.
	LacksContents bool
	// Life is that of a token. Zero means an hour.
	Life time.Duration

	mu     sync.Mutex
	valid  map[string][]string
	grants []string
}

// Grants describes each token so far, as in "contents:read of web". With no name, it is for every repository.
func (g *GitHubApp) Grants() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.grants)
}

// Revoke ends every token so far.
func (g *GitHubApp) Revoke() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.valid = nil
}

// Wrap puts the REST API before a Git server, at the root and under /api/v3, and makes that server demand a token.
func (g *GitHubApp) Wrap(git http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		repository, _, isGit := strings.Cut(strings.Replace(r.URL.Path, "/info/refs", "/git-", 1), "/git-")
		if !isGit {
			g.serveAPI(w, r)
			return
		}
		user, token, _ := r.BasicAuth()
		g.mu.Lock()
		readable := g.valid[token]
		g.mu.Unlock()
		switch {
		case user != "x-access-token" || readable == nil:
			http.Error(w, "refused: "+token, http.StatusUnauthorized)
		case !slices.Contains(readable, strings.TrimSuffix(path.Base(repository), ".git")):
			http.NotFound(w, r)
		default:
			r.Header.Del("Authorization")
			git.ServeHTTP(w, r)
		}
	})
}

func (g *GitHubApp) serveAPI(w http.ResponseWriter, r *http.Request) {
	route := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/api/v3")
	switch {
	case !isGitHubApp(r):
		answerJSON(w, http.StatusUnauthorized, map[string]string{"message": r.Header.Get("Authorization")})
	case route == "GET /orgs/shop/installation", route == "GET /users/robot/installation":
		answerJSON(w, http.StatusOK, map[string]int{"id": 42})
	case route == "POST /app/installations/42/access_tokens":
		g.grant(w, r)
	default:
		answerJSON(w, http.StatusNotFound, map[string]string{"message": "Not Found"})
	}
}

// isGitHubApp checks the App's JWT, which may last for no more than ten minutes.
func isGitHubApp(r *http.Request) bool {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), &claims,
		func(*jwt.Token) (any, error) { return RSAKey().Public(), nil }, jwt.WithValidMethods([]string{"RS256"}))
	return err == nil && claims.Issuer == "7" && claims.IssuedAt != nil &&
		claims.ExpiresAt != nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute
}

func (g *GitHubApp) grant(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Repositories []string
		Permissions  map[string]string
	}
	_ = json.NewDecoder(r.Body).Decode(&asked)
	isOutside := func(name string) bool { return !slices.Contains(g.Repositories, name) }
	if g.LacksContents && asked.Permissions["contents"] != "" || slices.ContainsFunc(asked.Repositories, isOutside) {
		answerJSON(w, http.StatusUnprocessableEntity, map[string]string{"message": "not granted to this installation"})
		return
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(asked.Permissions)) {
		words = append(words, name+":"+asked.Permissions[name])
	}
	token, readable := "ghs_s3cr3t"+rand.Text(), g.Repositories
	if asked.Repositories != nil {
		words, readable = slices.Concat(words, []string{"of"}, asked.Repositories), asked.Repositories
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.valid == nil {
		g.valid = map[string][]string{}
	}
	g.valid[token], g.grants = readable, append(g.grants, strings.Join(words, " "))
	answerJSON(w, http.StatusCreated, map[string]any{
		"token": token, "expires_at": time.Now().Add(cmp.Or(g.Life, time.Hour)).UTC().Format(time.RFC3339),
	})
}
