package bucket_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/helmrun/helmrun/internal/source/bucket"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/transport"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const (
	gcsHost   = "storage.googleapis.com"
	blobHost  = "shop.blob.core.windows.net"
	otherHost = "elsewhere.test"
	goodToken = "token-" + hidden
)

// hosts is a proxy on loopback, and the one server that it leads to, which answers under each of their names.
type hosts struct {
	*transport.Transport
	proxy *testserver.Server
	// before may answer a request in a host's place.
	before atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func serveHosts(t *testing.T, handlers map[string]http.Handler) *hosts {
	h := &hosts{}
	names, authority := append(slices.Collect(maps.Keys(handlers)), otherHost), testserver.NewAuthority(t)
	server := testserver.Serve(t, testserver.Options{TLS: authority.Server(names...)},
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch before := h.before.Load(); {
			case r.Host == otherHost:
				t.Errorf("a request went to %s", r.Host)
			case before == nil || !(*before)(w, r):
				handlers[r.Host].ServeHTTP(w, r)
			}
		}))
	routes := map[string]string{}
	for _, name := range names {
		routes[net.JoinHostPort(name, "443")] = server.Address
	}
	h.proxy = testserver.NewProxy(t, testserver.Options{}, routes)
	proxy, err := transport.Parse(h.proxy.URL, "http")
	if err == nil {
		h.Transport, err = transport.NewTransport(transport.Config{CA: authority.PEM, Proxy: proxy})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	return h
}

func (h *hosts) intercept(answer func(http.ResponseWriter, *http.Request) bool) {
	h.before.Store(&answer)
}

func isGoodToken(token string) bool { return token == goodToken }

func giveGoodToken(context.Context) (cloud.Token, error) { return cloud.Token{Value: goodToken}, nil }

type cloudStore struct {
	*testserver.Objects
	*hosts
	opts bucket.Options
}

// inEachCloud runs a test on an empty private bucket of each provider. Azure's is read with a SAS token in its URLs.
func inEachCloud(t *testing.T, test func(*testing.T, cloudStore)) {
	t.Run("gcp", func(t *testing.T) {
		store := &testserver.GCS{Admits: isGoodToken}
		h := serveHosts(t, map[string]http.Handler{gcsHost: store})
		test(t, cloudStore{&store.Objects, h, bucket.Options{
			Provider: cloud.GCP, Endpoint: gcsHost, Bucket: "charts", Transport: h, Token: giveGoodToken,
		}})
	})
	t.Run("azure", func(t *testing.T) {
		store := &testserver.AzureBlob{Signature: hidden}
		h := serveHosts(t, map[string]http.Handler{blobHost: store})
		test(t, cloudStore{&store.Objects, h, bucket.Options{
			Provider: cloud.Azure, Endpoint: "https://" + blobHost, Bucket: "charts", Transport: h,
			Secret: secret(files{"sasKey": "sv=2024-11-04&sp=rl&sig=" + hidden}),
		}})
	})
}

func secret(data files) map[string][]byte {
	converted := map[string][]byte{}
	for key, value := range data {
		converted[key] = []byte(value)
	}
	return converted
}

func isListing(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/o") || r.URL.Query().Has("comp")
}

func TestCloudsRevision(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		s.Put(files{".sourceignore": "*.log", "a/": "", "a/x": "1", "b": "2", "run.log": "3"})
		lines := map[string]string{
			cloud.GCP:   "a/x CI3EAE=\nb CI4EAE=\n",
			cloud.Azure: "a/x \"0x8D3\"\nb \"0x8D4\"\n",
		}
		want := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(lines[s.opts.Provider])))
		if got := list(t, s.opts).Revision; got != want {
			t.Errorf("revision = %s, want %s", got, want)
		}
		s.Put(files{"run.log": "4"})
		if list(t, s.opts).Revision != want {
			t.Error("an ignored object changed the revision")
		}
		s.Put(files{"b": "5"})
		if list(t, s.opts).Revision == want {
			t.Error("a changed object kept the revision")
		}
	})
}

func TestCloudsSelectObjects(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		wantFiles(t, s.opts, files{})
		web := files{"web/Chart.yaml": "a", "web/files/a b+c%?#é.png": "b", "web/index.html": "<html>", "web/empty": ""}
		s.Put(web)
		s.Put(files{".sourceignore": "*.log\r\n", "web/run.log": "c", "db/Chart.yaml": "d", "web/files/": ""})
		s.opts.Prefix = "web/"
		wantFiles(t, s.opts, web)
		s.opts.Prefix, s.opts.Ignore = "", "web/\n!*.log"
		wantFiles(t, s.opts, files{"db/Chart.yaml": "d", "web/run.log": "c"})

		// Permissions that stop at the prefix can't read the root's .sourceignore.
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, ".sourceignore") {
				w.WriteHeader(http.StatusForbidden)
				return true
			}
			return false
		})
		wantRefusal(t, s.opts, "access is denied")
		s.opts.Prefix = "db/"
		wantFiles(t, s.opts, files{"db/Chart.yaml": "d"})
	})
}

func TestCloudsListEveryPage(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		for i := range 1100 {
			s.Put(files{fmt.Sprintf("m/%d", i): ""})
		}
		s.Put(files{"a": "first", "z": "last"})
		s.opts.Ignore = "m/"
		wantFiles(t, s.opts, files{"a": "first", "z": "last"})
	})
}

func TestCloudsChangeAfterListing(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		s.Put(files{"a": "1"})
		listing := list(t, s.opts)
		for _, change := range []func(){func() { s.Put(files{"a": "2"}) }, func() { s.Delete("a") }} {
			change()
			if err := listing.Download(t.Context(), t.TempDir()); !errors.Is(err, bucket.ErrChanged) {
				t.Errorf("got %v, want ErrChanged", err)
			}
		}
	})
}

func TestCloudsReadAnObjectAsItIsStored(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		s.PutEncoded("web-1.0.0.tgz", zipped("an archive"), "gzip")
		wantFiles(t, s.opts, files{"web-1.0.0.tgz": zipped("an archive")})
	})
}

func TestCloudsLimitsAndKeys(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		large := strings.Repeat("a", 600<<10)
		s.Put(files{"a.bin": large, "b.bin": large, "../x": "1"})
		s.opts.MaxSize = 1 << 20
		wantRefusal(t, s.opts, `the key "../x" is not a path inside the bucket`)
		s.opts.Ignore = "x"
		wantRefusal(t, s.opts, "larger than 1Mi")
		s.opts.Ignore = "x\nb.bin"
		wantFiles(t, s.opts, files{"a.bin": large})
		s.opts.Bucket = "chart"
		wantRefusal(t, s.opts, "there is no such bucket")
	})
}

func TestCloudsWithBadServers(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		s.Put(files{"a": "1234"})
		for want, answer := range map[string]func(http.ResponseWriter){
			"the answer is a web page": func(w http.ResponseWriter) { fmt.Fprint(w, "<html>"+hidden) },
			"501 Not Implemented": func(w http.ResponseWriter) {
				http.Error(w, hidden, http.StatusNotImplemented)
			},
			"no redirect is followed": func(w http.ResponseWriter) {
				w.Header().Set("Location", "https://"+otherHost+"/?sig="+hidden)
				w.WriteHeader(http.StatusTemporaryRedirect)
			},
			"larger than 16 MiB": func(w http.ResponseWriter) {
				fmt.Fprint(w, `{"kind": "`, strings.Repeat("a", 17<<20))
			},
			"bucket " + s.opts.URL() + ": ": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		} {
			s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if isListing(r) {
					answer(w)
				}
				return isListing(r)
			})
			wantRefusal(t, s.opts, want)
		}
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, "/a") {
				return false
			}
			w.Header().Set("ETag", `"0x8D1"`)
			w.Header().Set("Content-Length", "4")
			fmt.Fprint(w, "12")
			return true
		})
		wantRefusal(t, s.opts, `object "a": the download was cut off after 2 of 4 bytes`)
	})
}

func TestCloudsRetryAndObeyRetryAfter(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		s.Put(chart)
		var once sync.Once
		s.intercept(func(w http.ResponseWriter, _ *http.Request) (failed bool) {
			once.Do(func() {
				w.WriteHeader(http.StatusServiceUnavailable)
				failed = true
			})
			return failed
		})
		wantFiles(t, s.opts, chart)

		var requests atomic.Int32
		s.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			requests.Add(1)
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		wantRefusal(t, s.opts, "429 Too Many Requests")
		wantRefusal(t, s.opts, "429 Too Many Requests")
		if got := requests.Load(); got != 1 {
			t.Errorf("%d requests, want 1", got)
		}
	})
}

func TestCloudsTimeOut(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		ctx, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		_, err := bucket.List(ctx, s.opts)
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "raise spec.timeout") {
			t.Errorf("got %v, want a time-out", err)
		}
	})
}

func TestCloudsWithNoCredentials(t *testing.T) {
	inEachCloud(t, func(t *testing.T, s cloudStore) {
		s.opts.Secret, s.opts.Token = nil, nil
		if _, err := bucket.List(t.Context(), s.opts); !errors.Is(err, bucket.ErrNotPublic) {
			t.Errorf("got %v, want ErrNotPublic", err)
		}
	})
}

// roundTripper stands for the network where no request may be made.
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestATokenGoesOnlyToItsCloud(t *testing.T) {
	t.Setenv("AZURE_AUTHORITY_HOST", "")
	for provider, endpoints := range map[string]map[string]bool{
		cloud.GCP: {
			"storage.googleapis.com":                  true,
			"https://Storage.googleapis.com:443/":     true,
			"storage.europe-west3.rep.googleapis.com": true,
			"storage-shop.p.googleapis.com":           true,
			"http://storage.googleapis.com":           false,
			"storage.googleapis.com:8443":             false,
			"storage.googleapis.com.example.test":     false,
			"example.test/storage.googleapis.com":     false,
			"storage.googleapis.com@example.test":     false,
			"shop.firebase.googleapis.com":            false,
			blobHost:                                  false,
		},
		cloud.Azure: {
			blobHost: true,
			"https://shop.privatelink.blob.core.windows.net/":   true,
			"https://shop.z17.blob.storage.azure.net":           true,
			"http://" + blobHost:                                false,
			"https://shop.blob.core.chinacloudapi.cn":           false,
			"https://shop.azurewebsites.net":                    false,
			"https://" + blobHost + ".example.test":             false,
			"https://example.test?shop.blob.core.windows.net":   false,
			"https://shop.blob.core.windows.net:1@example.test": false,
			gcsHost: false,
		},
	} {
		for endpoint, want := range endpoints {
			var sent bool
			_, err := bucket.List(t.Context(), bucket.Options{
				Provider: provider, Endpoint: endpoint, Bucket: "charts", Token: giveGoodToken,
				Transport: roundTripper(func(*http.Request) (*http.Response, error) {
					sent = true
					return nil, errors.New("no network")
				}),
			})
			if sent != want || !want && !strings.Contains(err.Error(), "spec.endpoint") {
				t.Errorf("the token of %s went to %s: %t, want %t: %v", provider, endpoint, sent, want, err)
			}
		}
	}
}
