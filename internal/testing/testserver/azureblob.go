package testserver

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// AzureBlob answers List Blobs and Get Blob as the blob service of the storage account shop does.
// A key that ends in a slash is listed as a folder of a hierarchical namespace.
type AzureBlob struct {
	Objects
	// Admits says whether an access token may read the container. It may be nil.
	Admits func(token string) bool
	// Key is the account's key, in base64. Signature is the sig of the one SAS token that is valid.
	Key, Signature string
	// Public lets anybody read the container.
	Public bool
}

func (a *AzureBlob) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// An emulator has the account's name in the path.
	bucket, key, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/shop"), "/"), "/")
	status, code := a.refusal(r)
	object, exists := a.get(key)
	switch query := r.URL.Query(); {
	case code != "":
		refuseAsAzure(w, r, status, code)
	case bucket != objectsBucket:
		refuseAsAzure(w, r, http.StatusNotFound, "ContainerNotFound")
	case key == "" && query.Get("restype") == "container" && query.Get("comp") == "list":
		a.list(w, r)
	case !exists:
		refuseAsAzure(w, r, http.StatusNotFound, "BlobNotFound")
	default:
		w.Header().Set("ETag", fmt.Sprintf(`"0x8D%d"`, object.generation))
		if object.encoding != "" {
			w.Header().Set("Content-Encoding", object.encoding)
		}
		fmt.Fprint(w, object.content)
	}
}

func (a *AzureBlob) refusal(r *http.Request) (status int, code string) {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch signature := r.URL.Query().Get("sig"); {
	case scheme == "Bearer" && (a.Admits == nil || !a.Admits(credential)):
		return http.StatusForbidden, "AuthorizationPermissionMismatch"
	case scheme == "SharedKey" && credential != "shop:"+a.sign(r), signature != "" && signature != a.Signature:
		return http.StatusForbidden, "AuthenticationFailed"
	case scheme == "" && signature == "" && !a.Public:
		return http.StatusUnauthorized, "NoAuthenticationInformation"
	}
	return 0, ""
}

// sign returns the Shared Key signature of a request with no body, conditions or range.
func (a *AzureBlob) sign(r *http.Request) string {
	const standardHeaders = 11
	lines := append([]string{r.Method}, make([]string, standardHeaders)...)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if lower := strings.ToLower(name); strings.HasPrefix(lower, "x-ms-") {
			lines = append(lines, lower+":"+r.Header.Get(name))
		}
	}
	lines = append(lines, "/shop"+r.URL.EscapedPath())
	query := r.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		lines = append(lines, name+":"+query.Get(name))
	}
	key, _ := base64.StdEncoding.DecodeString(a.Key)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(strings.Join(lines, "\n")))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// refuseAsAzure quotes the credentials, as Azure quotes a wrong signature.
func refuseAsAzure(w http.ResponseWriter, r *http.Request, status int, code string) {
	w.Header().Set("X-Ms-Error-Code", code)
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s %s</Message></Error>",
		code, r.Header.Get("Authorization"), r.URL.Query().Get("sig"))
}

func (a *AzureBlob) list(w http.ResponseWriter, r *http.Request) {
	type blob struct {
		Name string
		Etag string `xml:"Properties>Etag"`
		Size int    `xml:"Properties>Content-Length"`
		Type string `xml:"Properties>ResourceType,omitempty"`
	}
	var results struct {
		XMLName    xml.Name `xml:"EnumerationResults"`
		Blobs      struct{ Blob []blob }
		NextMarker string
	}
	query := r.URL.Query()
	page, next := a.page(query.Get("prefix"), query.Get("marker"), query.Get("maxresults"))
	for _, object := range page {
		listed := blob{Name: object.key, Etag: fmt.Sprintf("0x8D%d", object.generation), Size: len(object.content)}
		if folder, ok := strings.CutSuffix(object.key, "/"); ok {
			listed.Name, listed.Type = folder, "directory"
		}
		results.Blobs.Blob = append(results.Blobs.Blob, listed)
	}
	results.NextMarker = next
	w.Header().Set("Content-Type", "application/xml")
	_ = xml.NewEncoder(w).Encode(results)
}
