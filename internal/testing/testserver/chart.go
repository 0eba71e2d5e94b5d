package testserver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

// Chart is a small chart with one ConfigMap, which shows its version and the value message.
type Chart struct {
	Name, Version string
	// Metadata is added to the end of Chart.yaml.
	Metadata string
	// Files are added to the chart's own, or replace them.
	Files map[string]string
}

const configMapTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
data:
  version: {{ .Chart.Version | quote }}
  message: {{ .Values.message | quote }}
`

// In returns the chart's files as they would lie in a folder.
func (c Chart) In(folder string) map[string]string {
	files := map[string]string{
		"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n%s",
			c.Name, c.Version, c.Metadata),
		"values.yaml":              "message: hello\n",
		"templates/configmap.yaml": configMapTemplate,
	}
	maps.Copy(files, c.Files)
	placed := map[string]string{}
	for name, content := range files {
		placed[path.Join(folder, name)] = content
	}
	return placed
}

// Archive returns the packaged chart. Equal charts give equal bytes.
func (c Chart) Archive(t testing.TB) []byte {
	t.Helper()
	return Tarball(t, c.In(c.Name))
}

// Dir writes the chart into a new folder, and returns its path.
func (c Chart) Dir(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), c.Name)
	for name, content := range c.In(dir) {
		failOnError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		failOnError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return dir
}

// Tarball returns a gzipped tar of the files under exactly these names, and then of the further empty entries.
func Tarball(t testing.TB, files map[string]string, entries ...tar.Header) []byte {
	t.Helper()
	var out bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	failOnError(t, err)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		failOnError(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := archive.Write([]byte(files[name]))
		failOnError(t, err)
	}
	for _, entry := range entries {
		failOnError(t, archive.WriteHeader(&entry))
	}
	failOnError(t, archive.Close())
	failOnError(t, zipped.Close())
	return out.Bytes()
}
