package toolbox

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const script = "#!/bin/sh\necho tool v1.2.3\n"

// emptyMachine has an empty cache, and a PATH of one empty folder, which it returns.
func emptyMachine(t *testing.T) string {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	return bin
}

// published returns a program whose makers publish data as file, and the count of its downloads.
func published(t *testing.T, file string, data []byte, checksums string) (Program, *atomic.Int32) {
	downloads := new(atomic.Int32)
	mux := http.NewServeMux()
	mux.HandleFunc("/1.2.3/sums", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, checksums) })
	mux.HandleFunc("/1.2.3/"+file, func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = w.Write(data)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return Program{
		name: "tool", version: "1.2.3", versionArgs: []string{"version"},
		release: release{base: server.URL + "/{version}/", file: file, checksums: "sums"},
	}, downloads
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func archiveOf(t *testing.T, name string) []byte {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	headerErr := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(script))})
	_, err := archive.Write([]byte(script))
	if err := errors.Join(headerErr, err, archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestDownload(t *testing.T) {
	plain, archive, other := []byte(script), archiveOf(t, "linux/tool"), archiveOf(t, "README")
	for name, tc := range map[string]struct {
		file      string
		data      []byte
		checksums string
		wantErr   string
	}{
		"bare checksum":        {"tool", plain, sum(plain) + "\n", ""},
		"archive in a list":    {"tool.tgz", archive, "00  other.tgz\n" + sum(archive) + "  tool.tgz\n", ""},
		"changed file":         {"tool", []byte(script + "#"), sum(plain), "published checksum"},
		"file not in the list": {"tool", plain, sum(plain) + "  other\n", "published checksum"},
		"no checksums":         {"tool", plain, "", "published checksum"},
		"archive without it":   {"tool.tgz", other, sum(other), "looking for tool"},
	} {
		t.Run(name, func(t *testing.T) {
			emptyMachine(t)
			program, _ := published(t, tc.file, tc.data, tc.checksums)
			path, err := Path(t.Context(), program)
			if tc.wantErr != "" {
				if err == nil || !strings.Contains(err.Error(), tc.wantErr) {
					t.Fatalf("got %q, %v; want an error with %q", path, err, tc.wantErr)
				}
				if path, err := Path(t.Context(), program); err == nil {
					t.Fatalf("the refused download was kept as %s", path)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if out, err := exec.Command(path).Output(); err != nil || string(out) != "tool v1.2.3\n" {
				t.Errorf("running it gave %q, %v", out, err)
			}
		})
	}
}

func TestConcurrentCallersInstallOnce(t *testing.T) {
	emptyMachine(t)
	program, downloads := published(t, "tool", []byte(script), sum([]byte(script)))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if _, err := Path(t.Context(), program); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if got := downloads.Load(); got != 1 {
		t.Errorf("%d downloads, want 1", got)
	}
}

func TestPATHIsUsedIfItsVersionFits(t *testing.T) {
	for version, wantUsed := range map[string]bool{
		"v1.2.9+abc": true,
		"v1.20.3":    false,
		"v2.2.3":     false,
		"unknown":    false,
	} {
		t.Run(version, func(t *testing.T) {
			own := filepath.Join(emptyMachine(t), "tool")
			if err := os.WriteFile(own, []byte("#!/bin/sh\necho "+version+"\n"), 0o755); err != nil {
				t.Fatal(err)
			}
			program, _ := published(t, "tool", []byte(script), sum([]byte(script)))
			if path, err := Path(t.Context(), program); err != nil || (path == own) != wantUsed {
				t.Errorf("got %q, %v; want the one on PATH: %t", path, err, wantUsed)
			}
		})
	}
}

func TestMissingSystemPackageIsNamed(t *testing.T) {
	emptyMachine(t)
	_, err := Path(t.Context(), Program{name: "absent-tool", debian: "its-package"})
	if err == nil || !strings.Contains(err.Error(), "apt-get install its-package") {
		t.Errorf("got %v, want the command that installs it", err)
	}
}

// The cache is keyed by these versions, so a newer module with an old key would never be built.
func TestBuiltVersionsAreTheTestModules(t *testing.T) {
	root, err := Root()
	if err != nil {
		t.Fatal(err)
	}
	mod, err := os.ReadFile(filepath.Join(root, "test", "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	for module, version := range map[string]string{TektonModule: TektonVersion, etcdModule: Etcd.version} {
		if !strings.Contains(strings.Join(strings.Fields(string(mod)), " "), " "+module+" v"+version+" ") {
			t.Errorf("test/go.mod does not require %s v%s: change programs.go to match", module, version)
		}
	}
}
