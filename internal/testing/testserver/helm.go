package testserver

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

// HelmRepository is an HTTP Helm repository that answers conditional requests.
type HelmRepository struct {
	*Server
	// URL is the repository's. It is a folder, with no final slash, and the index gives bare file names.
	URL string

	t       testing.TB
	content sync.Mutex
	files   map[string][]byte
	entries map[string][]IndexEntry
}

// IndexEntry is one version in an index.
type IndexEntry struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	URLs    []string `json:"urls"`
	Digest  string   `json:"digest,omitempty"`
}

const helmFolder = "/charts"

// NewHelmRepository serves the charts until the test ends.
func NewHelmRepository(t testing.TB, opts Options, charts ...Chart) *HelmRepository {
	t.Helper()
	h := &HelmRepository{t: t, files: map[string][]byte{}, entries: map[string][]IndexEntry{}}
	h.Server = Serve(t, opts, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !opts.admits(w, r) {
			return
		}
		name, inside := strings.CutPrefix(r.URL.Path, helmFolder+"/")
		data := h.file(name)
		if !inside || data == nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
	}))
	h.URL = h.Server.URL + helmFolder
	h.Add(charts...)
	return h
}

func (h *HelmRepository) file(name string) []byte {
	h.content.Lock()
	defer h.content.Unlock()
	if h.files[name] == nil && name == "index.yaml" {
		var err error
		if h.files[name], err = yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": h.entries}); err != nil {
			h.t.Error(err)
		}
	}
	return h.files[name]
}

// Add publishes charts.
func (h *HelmRepository) Add(charts ...Chart) {
	h.t.Helper()
	for _, chart := range charts {
		h.AddArchive(chart.Name, chart.Version, chart.Archive(h.t))
	}
}

// AddArchive publishes any bytes as NAME-VERSION.tgz, with their true digest.
func (h *HelmRepository) AddArchive(name, version string, archive []byte) {
	file := name + "-" + version + ".tgz"
	h.Put(file, archive)
	h.List(IndexEntry{
		Name:    name,
		Version: version,
		URLs:    []string{file},
		Digest:  fmt.Sprintf("%x", sha256.Sum256(archive)),
	})
}

// List puts an entry in the index, in place of any with its version.
func (h *HelmRepository) List(entry IndexEntry) {
	h.content.Lock()
	defer h.content.Unlock()
	others := slices.DeleteFunc(h.entries[entry.Name], func(old IndexEntry) bool {
		return old.Version == entry.Version
	})
	h.entries[entry.Name] = append(others, entry)
	delete(h.files, "index.yaml")
}

// Put serves a file in the repository's folder, such as a .prov file, and leaves the index alone.
// An index.yaml that is put lasts until the next entry is listed. Nil removes a file.
func (h *HelmRepository) Put(name string, data []byte) {
	h.content.Lock()
	defer h.content.Unlock()
	h.files[name] = data
}
