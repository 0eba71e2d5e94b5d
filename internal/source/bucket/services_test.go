package bucket_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func zipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

// objectsThrough lets serve send each object, given its stored bytes.
func objectsThrough(serve func(w http.ResponseWriter, acceptsGzip bool, stored string)) testserver.S3Options {
	return testserver.S3Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, ".tgz") {
				next.ServeHTTP(w, r)
				return
			}
			object := httptest.NewRecorder()
			next.ServeHTTP(object, r)
			maps.Copy(w.Header(), object.Header())
			w.Header().Del("Content-Length")
			serve(w, strings.Contains(r.Header.Get("Accept-Encoding"), "gzip"), object.Body.String())
		})
	}}
}

func TestAnObjectIsReadAsItIsStored(t *testing.T) {
	const content = "an archive"
	for name, serve := range map[string]func(http.ResponseWriter, bool, string){
		"S3 repeats the stored Content-Encoding": func(w http.ResponseWriter, _ bool, stored string) {
			w.Header().Set("Content-Encoding", "gzip")
			fmt.Fprint(w, stored)
		},
		"Google unzips it unless gzip is accepted": func(w http.ResponseWriter, acceptsGzip bool, stored string) {
			w.Header().Set("X-Goog-Stored-Content-Encoding", "gzip")
			if !acceptsGzip {
				fmt.Fprint(w, content)
				return
			}
			w.Header().Set("Content-Encoding", "gzip")
			fmt.Fprint(w, stored)
		},
		"a proxy zips whatever it may": func(w http.ResponseWriter, acceptsGzip bool, stored string) {
			if acceptsGzip {
				w.Header().Set("Content-Encoding", "gzip")
				stored = zipped(stored)
			}
			fmt.Fprint(w, stored)
		},
	} {
		t.Run(name, func(t *testing.T) {
			objects, server := files{"web-1.0.0.tgz": zipped(content)}, objectsThrough(serve)
			server.AccessKey, server.SecretKey = accessKey, secretKey
			_, opts := served(t, server, objects)
			opts.Secret = keys(accessKey, secretKey)
			wantFiles(t, opts, objects)
		})
	}
}

func refuse(w http.ResponseWriter, status int, code, region string) {
	w.Header().Set("X-Amz-Bucket-Region", region)
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Endpoint>elsewhere.test</Endpoint></Error>", code)
}

func TestABucketInAnotherRegion(t *testing.T) {
	const region = "eu-west-1"
	for _, test := range []struct {
		code                  string
		status                int
		endpoint, givenRegion string
	}{
		{"PermanentRedirect", http.StatusMovedPermanently, "s3.amazonaws.com", ""},
		{"PermanentRedirect", http.StatusMovedPermanently, "s3.us-east-2.amazonaws.com", ""},
		{"TemporaryRedirect", http.StatusTemporaryRedirect, "s3.amazonaws.com", ""},
		{"AuthorizationHeaderMalformed", http.StatusBadRequest, "s3.amazonaws.com", ""},
		{"IllegalLocationConstraintException", http.StatusBadRequest, "s3.amazonaws.com", "us-east-1"},
	} {
		t.Run(test.code+" from "+test.endpoint, func(t *testing.T) {
			server, opts := served(t, intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if !strings.HasSuffix(r.Host, ".amazonaws.com") {
					t.Errorf("a request went to %s", r.Host)
				}
				switch signedForIt := strings.Contains(r.Header.Get("Authorization"), "/"+region+"/s3/"); {
				case r.URL.Query().Has("location"):
					// A role that may only list and read lacks s3:GetBucketLocation.
					refuse(w, http.StatusForbidden, "AccessDenied", "")
				case !signedForIt || !strings.Contains(r.Host, region):
					w.Header().Set("Location", "http://elsewhere.test"+r.RequestURI)
					refuse(w, test.status, test.code, region)
				default:
					r.URL.Path = "/charts" + r.URL.Path
					return false
				}
				return true
			}), chart)
			// Every name leads to the server on loopback.
			opts.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
				return (&net.Dialer{}).DialContext(ctx, "tcp", server.Endpoint)
			}}
			opts.Endpoint, opts.Region, opts.Secret = test.endpoint, test.givenRegion, keys(accessKey, secretKey)
			wantFiles(t, opts, chart)
		})
	}
}

func TestARegionIsFollowedOnce(t *testing.T) {
	var requests atomic.Int32
	_, opts := served(t, intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		refuse(w, http.StatusMovedPermanently, "PermanentRedirect", fmt.Sprint("eu-west-", requests.Add(1)))
		return true
	}), chart)
	wantRefusal(t, opts, "it is in another region")
	if got := requests.Load(); got != 2 {
		t.Errorf("%d requests", got)
	}
}
