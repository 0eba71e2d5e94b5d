package testserver

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// S3Options says how NewS3 serves. The zero value is plain HTTP on loopback, open to all.
type S3Options struct {
	// Host is the address to listen on.
	Host string
	// AccessKey and SecretKey must sign every request if they are set, and SessionToken come with it.
	AccessKey, SecretKey, SessionToken string
	// TLS makes it HTTPS.
	TLS *tls.Config
	// Wrap is put around the whole handler, to count requests or to break them.
	Wrap func(http.Handler) http.Handler
}

// S3 is an object store in memory.
type S3 struct {
	// Endpoint is host:port, as a Bucket's spec takes it.
	Endpoint string

	t       testing.TB
	backend *s3mem.Backend
}

// NewS3 serves until the test ends.
func NewS3(t testing.TB, opts S3Options) *S3 {
	t.Helper()
	s := &S3{t: t, backend: s3mem.New()}
	store := gofakes3.New(s.backend).Server()
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if code := opts.refusal(r); code != "" {
			w.Header().Set("Content-Type", "application/xml")
			w.WriteHeader(http.StatusForbidden)
			// Amazon's refusals quote the access key too.
			fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, r.Header.Get("Authorization"))
			return
		}
		store.ServeHTTP(w, r)
	})
	if opts.Wrap != nil {
		handler = opts.Wrap(handler)
	}
	_, s.Endpoint, _ = strings.Cut(serveHandlerAt(t, opts.Host, opts.TLS, handler), "://")
	return s
}

// Put stores objects by key, in a bucket that it creates if need be.
func (s *S3) Put(bucket string, objects map[string]string) {
	s.t.Helper()
	if err := s.backend.CreateBucket(bucket); err != nil && !gofakes3.IsAlreadyExists(err) {
		s.t.Fatal(err)
	}
	for key, content := range objects {
		meta := map[string]string{
			"Last-Modified": "Mon, 02 Jan 2006 15:04:05 GMT",
			"Content-Type":  http.DetectContentType([]byte(content)),
		}
		_, err := s.backend.PutObject(bucket, key, meta, strings.NewReader(content), int64(len(content)), nil)
		if err != nil {
			s.t.Fatal(err)
		}
	}
}

// Delete removes an object.
func (s *S3) Delete(bucket, key string) {
	s.t.Helper()
	if _, err := s.backend.DeleteObject(bucket, key); err != nil {
		s.t.Fatal(err)
	}
}

var s3Authorization = regexp.MustCompile(
	`^AWS4-HMAC-SHA256 Credential=([^/]+)/([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)$`,
)

// refusal checks a request's Signature Version 4, which gofakes3 doesn't, and returns S3's code for what is wrong.
func (o S3Options) refusal(r *http.Request) string {
	if o.AccessKey == "" {
		return ""
	}
	fields := s3Authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	switch {
	case fields == nil:
		return "AccessDenied"
	case fields[1] != o.AccessKey:
		return "InvalidAccessKeyId"
	case r.Header.Get("X-Amz-Security-Token") != o.SessionToken:
		return "InvalidToken"
	}
	scope, signedHeaders, signature := fields[2], fields[3], fields[4]

	lines := []string{r.Method, r.URL.EscapedPath(), strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20")}
	for name := range strings.SplitSeq(signedHeaders, ";") {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}
		lines = append(lines, name+":"+value)
	}
	lines = append(lines, "", signedHeaders, r.Header.Get("X-Amz-Content-Sha256"))
	text := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x",
		r.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(strings.Join(lines, "\n"))))

	key := []byte("AWS4" + o.SecretKey)
	for _, part := range append(strings.Split(scope, "/"), text) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	if fmt.Sprintf("%x", key) != signature {
		return "SignatureDoesNotMatch"
	}
	return ""
}
