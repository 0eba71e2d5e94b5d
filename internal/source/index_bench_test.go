//go:build unix

package source

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// writeIndex writes entries like those of large public repositories, with web as the last chart.
func writeIndex(b *testing.B, path, format string, megabytes, versions int) (entries int) {
	entry := map[string]any{
		"apiVersion":  "v2",
		"name":        "NAME",
		"version":     "VERSION",
		"appVersion":  "7.4.1",
		"created":     "2026-03-01T10:00:00.123456789Z",
		"description": strings.Repeat("A chart that installs a server, with its metrics and its volumes. ", 3),
		"annotations": map[string]string{
			"category": "Database",
			"images":   strings.Repeat("- name: server\n  image: registry.test/server:7.4.1-r0\n", 5),
		},
		"dependencies": []any{
			map[string]any{
				"name":       "common",
				"version":    "2.x.x",
				"repository": "oci://registry.test/charts",
				"tags":       []string{"common"},
			},
		},
		"keywords": []string{
			"database",
			"cache",
			"cluster",
		},
		"home":        "https://example.com",
		"icon":        "https://example.com/icon.png",
		"maintainers": []any{map[string]string{"name": "Example", "url": "https://example.com/charts"}},
		"sources":     []string{"https://example.com/charts/tree/main/NAME"},
		"urls":        []string{"NAME-VERSION.tgz"},
	}
	text, _ := json.Marshal(entry)
	start, chart, between, chartEnd, end := `{"apiVersion":"v1","entries":{`, `"%s":[`, ",", "]", "}}"
	if format == "yaml" {
		text, _ = yaml.Marshal([]any{entry})
		text = append([]byte("  "), bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\n"), []byte("\n  "))...)
		start, chart, between, chartEnd, end = "apiVersion: v1\nentries:\n", "  %s:\n", "\n", "", "\n"
	}
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	defer out.Flush()
	entries = megabytes*1e6/(len(text)-len("NAMENAMENAMEVERSIONVERSION")+len("webwebweb1.0.11.0.1")) + 1
	versions = min(versions, entries)
	charts := (entries + versions - 1) / versions
	fmt.Fprint(out, start)
	for c := charts - 1; c >= 0; c-- {
		name, after := fmt.Sprint("chart", c), chartEnd+between
		if c == 0 {
			name, after = "web", chartEnd+end
		}
		fmt.Fprintf(out, chart, name)
		for v := versions - 1; v >= 0; v-- {
			fmt.Fprint(
				out,
				strings.NewReplacer("NAME", name, "VERSION", fmt.Sprintf("%d.%d.0", 1+v/100, v%100)).
					Replace(string(text)),
			)
			if v > 0 {
				fmt.Fprint(out, between)
			}
		}
		fmt.Fprint(out, after)
	}
	return charts * versions
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// peakMemory samples all that the Go runtime holds of the system's memory, garbage included, until stop is called.
func peakMemory() (stop func() uint64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	done, result := make(chan struct{}), make(chan uint64)
	go func() {
		for peak := uint64(0); ; {
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-done:
				result <- peak
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	}()
	return func() uint64 {
		close(done)
		return <-result
	}
}

// BenchmarkLargeIndex is a whole Fetch over loopback. Its figures include the server, which is in the same process.
func BenchmarkLargeIndex(b *testing.B) {
	const usual, oneChart = 200, 1 << 30
	for _, c := range []struct {
		format              string
		megabytes, versions int
	}{
		{"yaml", 10, usual}, {"yaml", 30, usual}, {"yaml", 100, usual}, {"yaml", 100, oneChart},
		{"json", 10, usual}, {"json", 30, usual}, {"json", 100, usual}, {"json", 100, oneChart},
	} {
		name := fmt.Sprintf("%s/%dMB", c.format, c.megabytes)
		if c.versions == oneChart {
			name += "-in-one-chart"
		}
		b.Run(name, func(b *testing.B) {
			dir, w := b.TempDir(), newWorld(b)
			entries := writeIndex(b, filepath.Join(dir, "index.yaml"), c.format, c.megabytes, c.versions)
			info, err := os.Stat(filepath.Join(dir, "index.yaml"))
			if err != nil ||
				os.WriteFile(filepath.Join(dir, "web-1.99.0.tgz"), webChart("1.99.0").Archive(b), 0o600) != nil {
				b.Fatal("can't write the repository")
			}
			w.source(helmKind, testserver.Serve(b, serving{}, http.FileServer(http.Dir(dir))).URL, "")
			b.SetBytes(info.Size())
			runtime.GC()
			debug.FreeOSMemory()
			peak, began := peakMemory(), cpuTime()
			for b.Loop() {
				got, _, err := Fetch(b.Context(), w, release(helmKind, "chart: web, version: 1.x"), "", w.opts)
				if err != nil || got.Version != "1.99.0" {
					b.Fatal(got, err)
				}
			}
			b.ReportMetric((cpuTime()-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
			b.ReportMetric(float64(peak())/(1<<20), "peak-MiB")
			b.ReportMetric(float64(info.Size())/1e6, "index-MB")
			b.ReportMetric(float64(entries), "entries")
		})
	}
}
