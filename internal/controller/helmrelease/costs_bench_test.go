package helmrelease_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const (
	// burstTarget is how many times the requests and the CPU of 100 releases at once 1,000 may cost.
	burstTarget = 11

	idleReleases, idlePerNamespace = 5000, 100
	idleInterval                   = time.Minute
	idleTargetMiB                  = 500
	// loadPatience ends a load that is stuck.
	loadPatience = 30 * time.Minute

	// original is as long as the name of each copy.
	original = "idle-origi"
	// fourObjects adds three objects to the chart's ConfigMap.
	fourObjects = `values:
  objects:
    account: "{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ .Release.Name }} }}"
    secret: "{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }} }, data: {key: dmFsdWU=}}"
    more: "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}-more}, data: {key: value}}"`
)

// BenchmarkBurst measures the install of 100 releases at once in one namespace, and of 1,000.
func BenchmarkBurst(b *testing.B) {
	burst := func(count int) cost {
		r := benchmarkRig(b)
		log := warmController(r)
		defer log.stop()
		return measure(r, log, func() {
			for i := range count {
				r.Create(fmt.Sprint("web-", i))
			}
			for i := range count {
				r.Await(fmt.Sprint("web-", i), "Healthy=True")
			}
		})
	}
	for b.Loop() {
		compare(b, "burst", 100, burst(100), burst(1000), burstTarget)
	}
}

// BenchmarkIdleMemory starts the controller's own binary on copies of a settled release,
// and takes its peak resident memory once it has looked at each release for two intervals.
func BenchmarkIdleMemory(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "helmrun-controller")
	build := exec.CommandContext(b.Context(), "go", "build", "-ldflags=-s -w", "-o", binary, "./cmd/helmrun-controller")
	build.Dir = testenv.Root()
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	r := benchmarkRig(b)
	stop := start(r)
	r.Create(original, "interval: "+idleInterval.String(), "driftDetection: {mode: enabled}", fourObjects)
	r.Await(original, "Healthy=True", "4 of 4")
	r.Await(original, "Drifted=False")
	r.AwaitReleaseRun(original, 1, "Succeeded")
	stop()
	copyRelease(r, testenv.Shared(b).Etcd)

	for b.Loop() {
		controller := startProcess(r, binary)
		awaitCount := func(name string, least float64) {
			testenv.Eventually(b, loadPatience, func() error {
				time.Sleep(time.Second)
				if done := controller.sum("controller_runtime_reconcile_total", `controller="`+name+`"`); done < least {
					return fmt.Errorf("%s has made %v reconciles", name, done)
				}
				return nil
			})
		}
		awaitCount("helmrelease", idleReleases)
		awaitCount("monitor", idleReleases)
		time.Sleep(idleInterval)
		requests, cpu := controller.sum("rest_client_requests_total"), controller.sum("process_cpu_seconds_total")
		if requests < idleReleases {
			b.Fatalf("the controller counts %v requests, though it has read each release", requests)
		}
		time.Sleep(idleInterval)
		requests = controller.sum("rest_client_requests_total") - requests
		cpu = controller.sum("process_cpu_seconds_total") - cpu
		peak := controller.peakMiB()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(peak, "peak-MiB")
		b.ReportMetric(requests, "requests/interval")
		b.ReportMetric(cpu, "cpu-s/interval")
		if peak > idleTargetMiB || requests > idleReleases {
			b.Errorf("%d idle releases take %.0f MiB and %v requests an interval. The targets are %d and one for each",
				idleReleases, peak, requests, idleTargetMiB)
		}
		expectSettledCopies(r)
	}
}

func expectSettledCopies(r *rig) {
	var list helmv2.HelmReleaseList
	r.Must(r.Client.List(r.T.Context(), &list))
	copies := slices.DeleteFunc(list.Items, func(hr helmv2.HelmRelease) bool {
		return !strings.HasPrefix(hr.Name, "idle-") || hr.Name == original
	})
	r.Equal("the copies", len(copies), idleReleases)
	for i := range copies {
		hr := &copies[i]
		settled := r.Has(hr, "Ready=True") && r.Has(hr, "Healthy=True", "4 of 4") && r.Has(hr, "Drifted=False")
		if !settled || releasetest.LastRun(hr).Attempt != 1 || hr.Status.History.Latest().Version != 1 {
			r.T.Fatalf("%s has had a run, or is not settled: %+v", hr.Name, hr.Status.Conditions)
		}
	}
}

// process is a controller that has a process of its own.
type process struct {
	r       *rig
	pid     int
	metrics string
}

func startProcess(r *rig, binary string) process {
	listener, err := new(net.ListenConfig).Listen(r.T.Context(), "tcp", "127.0.0.1:0")
	r.Must(err)
	address := listener.Addr().String()
	r.Must(listener.Close())
	command := exec.CommandContext(r.T.Context(), binary,
		"--namespace="+r.Namespace, "--engines=local", "--health-addr=0", "--metrics-addr="+address)
	// With no GOGC or GOMEMLIMIT, as the chart has it.
	command.Env = []string{"KUBECONFIG=" + r.Kubeconfig, "TMPDIR=" + r.T.TempDir()}
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	r.Must(command.Start())
	r.T.Cleanup(func() { _ = command.Wait() })
	return process{r, command.Process.Pid, "http://" + address + "/metrics"}
}

// sum adds up the series of a metric that have the labels. It is 0 until the process serves its metrics.
func (p process) sum(metric string, labels ...string) (sum float64) {
	request, err := http.NewRequestWithContext(p.r.T.Context(), http.MethodGet, p.metrics, nil)
	p.r.Must(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	p.r.Must(err)
	for line := range strings.Lines(string(text)) {
		lacks := func(label string) bool { return !strings.Contains(line, label) }
		if strings.HasPrefix(line, metric) && !slices.ContainsFunc(labels, lacks) {
			fields := strings.Fields(line)
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			p.r.Must(err)
			sum += value
		}
	}
	return sum
}

func (p process) peakMiB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	p.r.Must(err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(peak, &kibibytes)
	p.r.Must(err)
	return kibibytes / 1024
}

// copyRelease copies the original with its objects, its records and its source, and gives each copy all the ReleaseRuns
// that a release keeps. It writes to etcd, which is many times quicker than the API server, and lets it choose UIDs.
func copyRelease(r *rig, etcd string) {
	hr := r.Get(original)
	var objects []unstructured.Unstructured
	for _, kind := range []schema.GroupVersionKind{
		helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind), releaserun.Kind,
		{Version: "v1", Kind: "Secret"}, {Version: "v1", Kind: "ConfigMap"}, {Version: "v1", Kind: "ServiceAccount"},
	} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		r.Must(r.Client.List(r.T.Context(), list, client.InNamespace(r.Namespace)))
		objects = append(objects, slices.DeleteFunc(list.Items, func(object unstructured.Unstructured) bool {
			return !strings.Contains(object.GetName(), original)
		})...)
	}
	var space *rig
	for i := range idleReleases {
		if i%idlePerNamespace == 0 {
			space = r.NewNamespace()
			space.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, ` +
				`spec: {interval: 10m, url: "` + r.Repo.URL + `"}}`)
		}
		newUID := func(uid types.UID) string { return fmt.Sprintf("%s%05d", uid[:len(uid)-5], i) }
		copied := &helmv2.HelmRelease{}
		copied.Namespace, copied.Name = space.Namespace, fmt.Sprintf("idle-%05d", i)
		copied.UID = types.UID(newUID(hr.UID))
		pairs := []string{
			engine.RunName(hr, 1), engine.RunName(copied, 1), original, copied.Name, r.Namespace, space.Namespace,
		}
		for _, object := range objects {
			pairs = append(pairs, string(object.GetUID()), newUID(object.GetUID()))
		}
		var copies []*unstructured.Unstructured
		for _, object := range objects {
			copies = append(copies, renamed(r, &object, strings.NewReplacer(pairs...)))
			if run := copies[len(copies)-1]; run.GroupVersionKind() == releaserun.Kind {
				for n := 1; n < releaserun.Kept; n++ {
					// The controller watches only their metadata, and their logs would fill the API server's memory.
					older := run.DeepCopy()
					older.Object["status"] = map[string]any{"phase": "Succeeded"}
					older.SetName(fmt.Sprintf("%s-manual-%08d", copied.Name, n))
					older.SetUID(types.UID(fmt.Sprint(n, run.GetUID()[1:], "-older")))
					copies = append(copies, older)
				}
			}
		}
		storeInEtcd(r, etcd, copies)
	}
}

// renamed returns a copy of an object with texts replaced, also inside a Helm record.
func renamed(r *rig, object *unstructured.Unstructured, names *strings.Replacer) *unstructured.Unstructured {
	text, err := object.MarshalJSON()
	r.Must(err)
	copied := &unstructured.Unstructured{}
	r.Must(copied.UnmarshalJSON([]byte(names.Replace(string(text)))))
	copied.SetResourceVersion("")
	record, isRecord, _ := unstructured.NestedString(copied.Object, "data", "release")
	if !isRecord {
		return copied
	}
	encoding := base64.StdEncoding
	reader, err := gzip.NewReader(base64.NewDecoder(encoding, base64.NewDecoder(encoding, strings.NewReader(record))))
	r.Must(err)
	text, err = io.ReadAll(reader)
	r.Must(err)
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, err = names.WriteString(writer, string(text))
	r.Must(err)
	r.Must(writer.Close())
	record = encoding.EncodeToString(encoding.AppendEncode(nil, compressed.Bytes()))
	r.Must(unstructured.SetNestedField(copied.Object, record, "data", "release"))
	return copied
}

func storeInEtcd(r *rig, etcd string, objects []*unstructured.Unstructured) {
	var puts []any
	for _, object := range objects {
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		key := path.Join("/registry", resource.Group, resource.Resource, object.GetNamespace(), object.GetName())
		value, err := object.MarshalJSON()
		r.Must(err)
		puts = append(puts, map[string]any{"requestPut": map[string][]byte{"key": []byte(key), "value": value}})
	}
	body, err := json.Marshal(map[string]any{"success": puts})
	r.Must(err)
	request, err := http.NewRequestWithContext(r.T.Context(), http.MethodPost, etcd+"/v3/kv/txn", bytes.NewReader(body))
	r.Must(err)
	response, err := http.DefaultClient.Do(request)
	r.Must(err)
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		r.T.Fatalf("etcd has answered %s: %s", response.Status, answer)
	}
}
