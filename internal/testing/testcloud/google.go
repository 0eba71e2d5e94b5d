package testcloud

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// GoogleProvider is the workload identity provider of a cluster that is not GKE's.
const GoogleProvider = "projects/123456789012/locations/global/workloadIdentityPools/clusters/providers/home"

const (
	googleScope      = "https://www.googleapis.com/auth/cloud-platform"
	googleEmailScope = "https://www.googleapis.com/auth/userinfo.email"
	gkePool          = "shop.svc.id.goog"
	gkeHome          = "https://container.googleapis.com/v1/projects/shop/locations/europe-west1/clusters/home"
)

func googleAccountOf(principal string) string {
	return strings.ReplaceAll(principal, "/", "-") + "@shop.iam.gserviceaccount.com"
}

// GooglePrincipal returns who holds an access token with the scope cloud-platform, or "".
func (c *Cloud) GooglePrincipal(token string) string { return c.principal(token, googleScope) }

func (c *Cloud) serveGoogle() map[string]string {
	c.Handle("sts.googleapis.com", http.HandlerFunc(c.exchangeAtGoogle))
	c.Handle("iamcredentials.googleapis.com", http.HandlerFunc(c.impersonateAtGoogle))
	metadata := testserver.Serve(c.t, testserver.Options{}, http.HandlerFunc(c.googleMetadata))
	return map[string]string{
		"GCE_METADATA_HOST":              metadata.Address,
		"GOOGLE_APPLICATION_CREDENTIALS": "",
		// gcloud's own credentials are under it.
		"HOME": c.t.TempDir(),
	}
}

func (c *Cloud) exchangeAtGoogle(w http.ResponseWriter, r *http.Request) {
	tokenAudience, known := map[string]string{
		"//iam.googleapis.com/" + GoogleProvider:       "//iam.googleapis.com/" + GoogleProvider,
		"identitynamespace:" + gkePool + ":" + gkeHome: gkePool,
	}[r.FormValue("audience")]
	principal := subjectOf(r.FormValue("subject_token"), tokenAudience)
	if !known || principal == "" || r.URL.Path != "/v1/token" ||
		r.FormValue("grant_type") != "urn:ietf:params:oauth:grant-type:token-exchange" {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant", "error_description": r.Form.Encode()})
		return
	}
	token, expires := c.issue("", principal, strings.Fields(r.FormValue("scope"))...)
	reply(w, http.StatusOK, object{"access_token": token, "token_type": "Bearer", "expires_in": secondsUntil(expires)})
}

func (c *Cloud) impersonateAtGoogle(w http.ResponseWriter, r *http.Request) {
	account := strings.TrimPrefix(r.URL.Path, "/v1/projects/-/serviceAccounts/")
	principal := c.GooglePrincipal(bearer(r))
	var request struct{ Scope []string }
	if json.NewDecoder(r.Body).Decode(&request) != nil ||
		!c.trusts(strings.TrimSuffix(account, ":generateAccessToken"), principal) {
		refuseAsGoogle(w, r)
		return
	}
	token, expires := c.issue("", principal, request.Scope...)
	reply(w, http.StatusOK, object{"accessToken": token, "expireTime": expires.UTC().Format(time.RFC3339)})
}

func refuseAsGoogle(w http.ResponseWriter, r *http.Request) {
	reply(w, http.StatusForbidden, object{
		"error": object{"code": http.StatusForbidden, "status": "PERMISSION_DENIED", "message": bearer(r)},
	})
}

func (c *Cloud) googleMetadata(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(r.URL.Path, "/computeMetadata/v1/")
	fact := map[string]string{
		"project/project-id":                   "shop",
		"instance/attributes/cluster-location": "europe-west1",
		"instance/attributes/cluster-name":     "home",
	}[path]
	switch {
	case r.Header.Get("Metadata-Flavor") != "Google":
		w.WriteHeader(http.StatusForbidden)
	case path == "instance/service-accounts/default/token":
		token, expires := c.issue("", Pod, strings.Split(r.FormValue("scopes"), ",")...)
		reply(w, http.StatusOK, object{"access_token": token, "expires_in": secondsUntil(expires)})
	case fact == "":
		http.NotFound(w, r)
	default:
		fmt.Fprint(w, fact)
	}
}
