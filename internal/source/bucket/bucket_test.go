package bucket_test

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/source/bucket"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// hidden stands for a credential, which no message may quote.
const hidden = "s3cr3t-value"

type files = map[string]string

var chart = files{"web/Chart.yaml": "name: web"}

func served(t *testing.T, opts testserver.S3Options, objects files) (*testserver.S3, bucket.Options) {
	server := testserver.NewS3(t, opts)
	server.Put("charts", objects)
	return server, bucket.Options{Endpoint: server.Endpoint, Bucket: "charts", Insecure: true}
}

// intercept lets a function answer a request in the server's place.
func intercept(answer func(http.ResponseWriter, *http.Request) bool) testserver.S3Options {
	return testserver.S3Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !answer(w, r) {
				next.ServeHTTP(w, r)
			}
		})
	}}
}

func list(t *testing.T, opts bucket.Options) *bucket.Listing {
	t.Helper()
	listing, err := bucket.List(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

func wantFiles(t *testing.T, opts bucket.Options, want files) {
	t.Helper()
	dir := t.TempDir()
	if err := list(t, opts).Download(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	got := files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(os.DirFS(dir), name)
		got[name] = string(content)
		return err
	})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, files (-want +got):\n%s", err, diff)
	}
}

func wantRefusal(t *testing.T, opts bucket.Options, want string) {
	t.Helper()
	listing, err := bucket.List(t.Context(), opts)
	if err == nil {
		err = listing.Download(t.Context(), t.TempDir())
	}
	if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), opts.URL()) ||
		strings.Contains(err.Error(), hidden) {
		t.Errorf("got error %v\nwant %q, the URL and no credential", err, want)
	}
}

func TestRevision(t *testing.T) {
	server, opts := served(
		t,
		testserver.S3Options{},
		files{"b": "2", "a/x": "1", "a/": "", ".sourceignore": "*.log", "run.log": "3"},
	)
	want := fmt.Sprintf(
		"sha256:%x",
		sha256.Sum256(fmt.Appendf(nil, "a/x %x\nb %x\n", md5.Sum([]byte("1")), md5.Sum([]byte("2")))),
	)
	if got := list(t, opts).Revision; got != want {
		t.Errorf("revision = %s, want %s", got, want)
	}
	server.Put("charts", files{"run.log": "4"})
	if list(t, opts).Revision != want {
		t.Error("an ignored object changed the revision")
	}
	server.Put("charts", files{"b": "5"})
	if list(t, opts).Revision == want {
		t.Error("a changed object kept the revision")
	}
}

func TestSelectsObjects(t *testing.T) {
	web := files{"web/Chart.yaml": "a", "web/files/a b+c%.png": "b", "web/files/index.html": "<html>", "web/empty": ""}
	server, opts := served(t, testserver.S3Options{}, web)
	server.Put("charts", files{".sourceignore": "*.log", "web/run.log": "c", "db/Chart.yaml": "d"})

	opts.Prefix = "web/"
	wantFiles(t, opts, web)
	opts.Prefix, opts.Ignore = "", "web/\n!*.log"
	wantFiles(t, opts, files{"db/Chart.yaml": "d", "web/run.log": "c"})
}

func TestMoreThanOnePage(t *testing.T) {
	objects := files{}
	for i := range 1100 {
		objects[fmt.Sprintf("folder%d/%d", i%7, i)] = fmt.Sprint(i)
	}
	_, opts := served(t, testserver.S3Options{}, objects)
	wantFiles(t, opts, objects)
}

func TestChangeAfterListing(t *testing.T) {
	server, opts := served(t, testserver.S3Options{}, files{"a": "1"})
	listing := list(t, opts)
	for _, change := range []func(){func() { server.Put("charts", files{"a": "2"}) },
		func() { server.Delete("charts", "a") }} {
		change()
		if err := listing.Download(t.Context(), t.TempDir()); !errors.Is(err, bucket.ErrChanged) {
			t.Errorf("got %v, want ErrChanged", err)
		}
	}
}

func TestUnsafeKeys(t *testing.T) {
	for _, key := range []string{"../x", "a/../../x", "/etc/x", "a//x", "./x"} {
		_, opts := served(t, testserver.S3Options{}, files{key: "1", "good": "2"})
		wantRefusal(t, opts, fmt.Sprintf("the key %q is not a path inside the bucket", key))
		opts.Ignore = "x"
		wantFiles(t, opts, files{"good": "2"})
	}
	_, opts := served(t, testserver.S3Options{}, files{"a": "1", "a/b/c": "2"})
	wantRefusal(t, opts, `"a" is both an object and the folder of "a/b/c"`)
}

func TestSizeLimit(t *testing.T) {
	var downloads atomic.Int32
	large := strings.Repeat("a", 600<<10)
	_, opts := served(t, intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".bin") {
			downloads.Add(1)
		}
		return false
	}), files{"a.bin": large, "b.bin": large})
	opts.MaxSize = 1 << 20
	wantRefusal(t, opts, "larger than 1Mi: narrow them with spec.prefix or spec.ignore, or raise --max-checkout-size")
	if downloads.Load() > 0 {
		t.Error("objects were downloaded before the refusal")
	}
	opts.Ignore = "b.bin"
	wantFiles(t, opts, files{"a.bin": large})
}

func TestBadServers(t *testing.T) {
	object := func(length int, body string) testserver.S3Options {
		return intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path != "/charts/a" {
				return false
			}
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, md5.Sum([]byte("1234"))))
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			w.Header().Set("Content-Length", fmt.Sprint(length))
			fmt.Fprint(w, body)
			return true
		})
	}
	for want, server := range map[string]testserver.S3Options{
		`object "a": the download was cut off after 2 of 4 bytes`: object(4, "12"),
		"its size is not the 4 bytes that were listed":            object(8, "12345678"),
		"the answer is a web page": intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			fmt.Fprint(w, "<html>"+hidden)
			return true
		}),
		"the server answered with status 502": intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			http.Error(w, hidden, http.StatusBadGateway)
			return true
		}),
	} {
		_, opts := served(t, server, files{"a": "1234"})
		wantRefusal(t, opts, want)
	}

	_, opts := served(t, testserver.S3Options{}, chart)
	missing, withScheme := opts, opts
	missing.Bucket = "chart"
	wantRefusal(t, missing, "there is no such bucket")
	withScheme.Endpoint = "http://ci:" + hidden + "@" + opts.Endpoint
	wantRefusal(t, withScheme, "spec.endpoint must be a host")
}

func TestTimeOut(t *testing.T) {
	_, opts := served(t, intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("list-type") {
			<-r.Context().Done()
		}
		return false
	}), chart)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := bucket.List(ctx, opts)
	if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "raise spec.timeout") {
		t.Errorf("got %v, want a time-out", err)
	}
}
