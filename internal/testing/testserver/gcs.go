package testserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// GCS answers objects.list and objects.get as Cloud Storage's JSON API does.
type GCS struct {
	Objects
	// Admits says whether an access token may read the bucket. If it is nil, the bucket is public.
	Admits func(token string) bool
}

func (g *GCS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rest, isBucket := strings.CutPrefix(r.URL.Path, "/storage/v1/b/"+objectsBucket+"/o")
	token, hasToken := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case !isBucket:
		refuseAsGCS(w, r, http.StatusNotFound)
	case g.Admits != nil && !hasToken:
		refuseAsGCS(w, r, http.StatusUnauthorized)
	case g.Admits != nil && !g.Admits(token):
		refuseAsGCS(w, r, http.StatusForbidden)
	case rest == "":
		g.list(w, r)
	default:
		g.download(w, r, strings.TrimPrefix(rest, "/"))
	}
}

// refuseAsGCS quotes the credentials, so that a test sees if a client repeats its words.
func refuseAsGCS(w http.ResponseWriter, r *http.Request, status int) {
	answerJSON(w, status, map[string]any{
		"error": map[string]any{"code": status, "message": "refused: " + r.Header.Get("Authorization")},
	})
}

func answerJSON(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}

func (g *GCS) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	page, next := g.page(query.Get("prefix"), query.Get("pageToken"), query.Get("maxResults"))
	var items []map[string]string
	for _, object := range page {
		item := map[string]string{
			"name":            object.key,
			"etag":            fmt.Sprintf("CI%dEAE=", object.generation),
			"size":            strconv.Itoa(len(object.content)),
			"generation":      fmt.Sprint(object.generation),
			"contentEncoding": object.encoding,
		}
		for field := range item {
			if query.Has("fields") && !strings.Contains(query.Get("fields"), field) {
				delete(item, field)
			}
		}
		items = append(items, item)
	}
	answerJSON(w, http.StatusOK, map[string]any{"items": items, "nextPageToken": next})
}

func (g *GCS) download(w http.ResponseWriter, r *http.Request, key string) {
	object, ok := g.get(key)
	query := r.URL.Query()
	switch wanted := query.Get("ifGenerationMatch"); {
	case !ok || query.Get("alt") != "media":
		refuseAsGCS(w, r, http.StatusNotFound)
		return
	case wanted != "" && wanted != fmt.Sprint(object.generation):
		refuseAsGCS(w, r, http.StatusPreconditionFailed)
		return
	}
	w.Header().Set("ETag", fmt.Sprintf("CI%dEAE=", object.generation))
	if object.encoding == "gzip" && !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		fmt.Fprint(w, object.unzipped())
		return
	}
	if object.encoding != "" {
		w.Header().Set("Content-Encoding", object.encoding)
	}
	fmt.Fprint(w, object.content)
}
