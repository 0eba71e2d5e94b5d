package images

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

type entry struct {
	Mode          int64
	Content, Link string
}

func filesOf(image v1.Image) map[string]entry {
	stream := mutate.Extract(image)
	defer stream.Close()
	files := map[string]entry{}
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files["/"+must(header, err).Name] = entry{header.Mode, string(must(io.ReadAll(archive))), header.Linkname}
	}
}

func TestBuildHoldsItsFiles(t *testing.T) {
	source := write(t, filepath.Join(t.TempDir(), "tool"), "binary")
	image := must(Builder{Cache: t.TempDir(), Arch: "arm64"}.Build(Spec{Layers: [][]File{
		{Dir("/tmp", 0o1777), Data("/etc/motd", []byte("hello"))},
		{Symlink("/bin/sh", "tool"), Executable("/bin/tool", source)},
	}}))
	if err := validate.Image(image); err != nil {
		t.Error(err)
	}
	want := map[string]entry{
		"/tmp": {Mode: 0o1777}, "/etc": {Mode: 0o755}, "/bin": {Mode: 0o755},
		"/etc/motd": {Mode: 0o644, Content: "hello"},
		"/bin/tool": {Mode: 0o755, Content: "binary"},
		"/bin/sh":   {Mode: 0o777, Link: "tool"},
	}
	if diff := cmp.Diff(want, filesOf(image)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
	if config := must(image.ConfigFile()); config.Config.User != "65532:65532" || config.Architecture != "arm64" {
		t.Errorf("user %q, architecture %q", config.Config.User, config.Architecture)
	}
}

func TestBuildRefusesBadFiles(t *testing.T) {
	for want, files := range map[string][]File{
		`"bin/sh": the path must be absolute`:   {Data("bin/sh", nil)},
		`"/a/../b": the path must be absolute`:  {Data("/a/../b", nil)},
		`"/a" is given twice`:                   {Data("/a", nil), Dir("/a", 0o755)},
		`"/bin/tool": open /no/such/executable`: {Executable("/bin/tool", "/no/such/executable")},
	} {
		_, err := Builder{Cache: t.TempDir()}.Build(Spec{Layers: [][]File{files}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCacheReusesAndPrunesLayers(t *testing.T) {
	builder := Builder{Cache: t.TempDir()}
	build := func(text string) []string {
		must(builder.Build(Spec{Layers: [][]File{{Data("/file", []byte(text))}}}))
		return must(filepath.Glob(filepath.Join(builder.Cache, "layers", "*", "*")))
	}
	first := build("one")[0]
	before := must(os.Stat(first))
	if stored := build("one"); len(stored) != 1 || !os.SameFile(before, must(os.Stat(first))) {
		t.Errorf("an unchanged layer was compressed again: %v", stored)
	}
	if stored := build("two"); len(stored) != 2 {
		t.Errorf("a layer that was just used must stay: %v", stored)
	}
	if err := os.Chtimes(first, time.Time{}, time.Now().Add(-2*supersededGrace)); err != nil {
		t.Fatal(err)
	}
	build("three")
	if _, err := os.Stat(first); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a superseded layer stayed: %v", err)
	}
}

func TestPushUploadsOnlyWhatChanged(t *testing.T) {
	var uploads atomic.Int32
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			uploads.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	builder, tag := Builder{Cache: t.TempDir()}, server.Listener.Addr().String()+"/team/app:dev"

	for _, push := range []struct {
		text  string
		blobs int32 // The configuration is a blob too.
	}{{"one", 3}, {"one", 0}, {"two", 2}} {
		image := must(builder.Build(Spec{Layers: [][]File{{Data("/a", nil)}, {Data("/b", []byte(push.text))}}}))
		pinned := must(Push(t.Context(), image, tag))
		if got := uploads.Swap(0); got != push.blobs {
			t.Errorf("uploaded %d blobs, want %d", got, push.blobs)
		}
		if want := tag + "@" + must(image.Digest()).String(); pinned != want {
			t.Errorf("pinned as %s, want %s", pinned, want)
		}
		if got := filesOf(must(remote.Image(must(name.ParseReference(pinned)))))["/b"].Content; got != push.text {
			t.Errorf("pulled %q, want %q", got, push.text)
		}
	}
}

func TestPushNeverGuessesARegistry(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel() // Were the guard broken, nothing would be sent.
	_, err := Push(ctx, must(Builder{Cache: t.TempDir()}.Build(Spec{})), "team/app:dev")
	if err == nil || !strings.Contains(err.Error(), "names no registry") {
		t.Errorf("got %v", err)
	}
}
