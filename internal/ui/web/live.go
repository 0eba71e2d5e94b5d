package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

// An open page asks about once a second whether its version is still current, which is answered from memory.
// A stream would do no better, and a browser allows only six of them to one server.

// versionHeader has the version that page.js is showing.
const versionHeader = "Helmrun-Version"

// A page is also refreshed now and then, for ages, permissions, and what no watch tells of.
const (
	unwatchedRefresh = time.Second
	quickRefresh     = 5 * time.Second
	slowRefresh      = 15 * time.Second
	rareRefresh      = time.Minute
)

func isRefresh(r *http.Request) bool { return len(r.Header.Values(versionHeader)) > 0 }

// version is a digest of the counts of changes, and of the time in steps of period.
func (v *visit) version(period time.Duration, counts []any) string {
	now := time.Now().Truncate(period).Unix()
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, v.request.URL.RequestURI(), v.locked, now, counts)))
}

// listVersion changes with any object of the kinds that the visitor may list.
func listVersion(kinds ...*watches.Kind) func(*visit) (string, error) {
	return func(v *visit) (string, error) {
		var counts []any
		for _, kind := range kinds {
			visible, err := v.sight(kind)
			if err != nil {
				return "", err
			}
			for _, namespace := range visible.namespaces {
				counts = append(counts, namespace, v.server.cache.Changes(kind, namespace, ""))
			}
		}
		return v.version(slowRefresh, counts), nil
	}
}

// objectVersion changes with the objects of the kinds that belong to the one in the path.
func objectVersion(period time.Duration, kinds ...*watches.Kind) func(*visit) (string, error) {
	return func(v *visit) (string, error) { return v.versionOf(v.key().Name, period, kinds) }
}

// namespaceVersion changes with any object of the kinds in the path's namespace.
func namespaceVersion(period time.Duration, kinds ...*watches.Kind) func(*visit) (string, error) {
	return func(v *visit) (string, error) { return v.versionOf("", period, kinds) }
}

func (v *visit) versionOf(name string, period time.Duration, kinds []*watches.Kind) (string, error) {
	namespace := v.key().Namespace
	if !isNamespace(namespace) {
		return "", errNoSuchPage
	}
	var counts []any
	for i, kind := range kinds {
		// Even that something has changed is not for everyone to know.
		allowed, err := v.May(v.ctx, listing(kind, namespace))
		var watch *watches.Watch
		if allowed {
			watch, err = v.server.sharedWatch(v.ctx, kind, namespace)
		}
		switch {
		case err != nil:
			return "", err
		case watch != nil && watch.Err() == nil:
			counts = append(counts, v.server.cache.Changes(kind, namespace, name))
		case allowed || i == 0:
			// The page reads from the API server, so it can do without a watch. The first kind is the page's own.
			period = unwatchedRefresh
		}
	}
	return v.version(period, counts), nil
}
