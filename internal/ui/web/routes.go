package web

import (
	"net/http"
	"net/url"

	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

func (s *server) addRoutes(mux *http.ServeMux) {
	const (
		release  = "/releases/{namespace}/{name}"
		approval = "/approvals/{namespace}/{name}"
		set      = "/sets/{namespace}/{name}"
	)
	ofRelease := objectVersion(slowRefresh, watches.Releases, watches.Runs, watches.Plans)
	ofSet := namespaceVersion(quickRefresh, watches.Sets, watches.Releases)
	for pattern, p := range map[string]page{
		"/{$}":                 {listReleases, listVersion(watches.Releases)},
		release:                {showTimeline, ofRelease},
		release + "/objects":   {showObjects, objectVersion(quickRefresh, watches.Releases)},
		release + "/graph":     {showGraph, listVersion(watches.Releases)},
		release + "/values":    {showValues, objectVersion(slowRefresh, watches.Releases)},
		release + "/revisions": {showRevisions, objectVersion(rareRefresh, watches.Releases)},
		release + "/rollback":  {showRollback, objectVersion(rareRefresh, watches.Releases)},
		"/approvals":           {listApprovals, listVersion(watches.Releases, watches.Plans, watches.Sets)},
		approval:               {showPlan, ofRelease},
		"/sets":                {listSets, listVersion(watches.Sets)},
		set:                    {showSet, ofSet},
		set + "/waves/{wave}":  {showWave, ofSet},
		set + "/removal":       {showRemoval, ofSet},
		set + "/rollback":      {showSetRollback, ofSet},
		"/":                    {notFound, listVersion()},
	} {
		mux.Handle("GET "+pattern, s.serve(p))
	}
	for pattern, do := range map[string]action{
		release + "/reconcile": reconcileRelease,
		release + "/retry":     retryRelease,
		release + "/suspend":   suspendRelease,
		release + "/resume":    resumeRelease,
		release + "/rollback":  rollBackRelease,
		approval:               decidePlan,
		set + "/reconcile":     reconcileSet,
		set + "/suspend":       suspendSet,
		set + "/resume":        resumeSet,
		set + "/rollback":      rollBackSet,
		set + "/waves/{wave}":  decideWave,
		set + "/removal":       approveRemoval,
	} {
		mux.Handle("POST "+pattern, s.act(do))
	}
	mux.HandleFunc("GET /assets/{file}", serveAsset)
}

// Namespaces and objects' names need no escaping in a path.

func releaseURL(namespace, name string) string { return "/releases/" + namespace + "/" + name }

func setURL(namespace, name string) string { return "/sets/" + namespace + "/" + name }

// planURL is that of one plan, or with no ID, of whichever the release has.
func planURL(namespace, name, id string) string {
	return withQuery("/approvals/"+namespace+"/"+name, "plan", id)
}

func waveURL(namespace, name, wave, revision string) string {
	return withQuery(setURL(namespace, name)+"/waves/"+url.PathEscape(wave), "revision", revision)
}

func removalURL(namespace, name, id string) string {
	return withQuery(setURL(namespace, name)+"/removal", "id", id)
}

// withQuery adds keys and values, in turn, to a path. It leaves out those whose value is empty.
func withQuery(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}
