package source

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const (
	home = "shop"
	// Every password in these tests holds this, and no message may.
	hush     = "s3cr3t"
	password = hush + "-right"
	patience = 30 * time.Second
)

type (
	Chart   = testserver.Chart
	serving = testserver.Options
)

var locked = serving{Username: "robot", Password: password}

func TestMain(m *testing.M) {
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	testenv.Main(m)
}

func webChart(version string) Chart { return Chart{Name: "web", Version: version} }

// world is a set of objects as files would give them, with no defaults, and a poller over them.
type world struct {
	t    testing.TB
	opts Options

	mu      sync.Mutex
	objects map[ref]client.Object
	wakes   map[string]int
	poller  *Poller
	stop    func()
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, objects: map[ref]client.Object{}, wakes: map[string]int{}}
	w.restart()
	t.Cleanup(func() { w.stop() })
	return w
}

func (w *world) restart() {
	if w.stop != nil {
		w.stop()
	}
	poller := NewPoller(w, func(hr types.NamespacedName) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.wakes[hr.Name]++
	})
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- poller.Start(ctx) }()
	w.poller, w.stop = poller, sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			w.t.Error(err)
		}
	})
}

func kindOf(obj client.Object) string {
	kinds, _, _ := testScheme().ObjectKinds(obj)
	return kinds[0].Kind
}

var testScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	_, _, _ = corev1.AddToScheme(scheme), sourcev1.AddToScheme(scheme), helmv2.AddToScheme(scheme)
	return scheme
})

func (w *world) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	w.mu.Lock()
	obj := w.objects[ref{kindOf(into), key.Namespace, key.Name}]
	w.mu.Unlock()
	if obj == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(obj.DeepCopyObject()).Elem())
	return nil
}

func (w *world) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	repositories := list.(*sourcev1.HelmRepositoryList)
	for _, obj := range w.objects {
		if repository, ok := obj.(*sourcev1.HelmRepository); ok {
			repositories.Items = append(repositories.Items, *repository)
		}
	}
	return nil
}

func (w *world) put(obj client.Object) {
	r := ref{kindOf(obj), obj.GetNamespace(), obj.GetName()}
	w.mu.Lock()
	w.objects[r] = obj
	w.mu.Unlock()
	w.poller.Changed(r.Kind, client.ObjectKeyFromObject(obj))
}

func (w *world) remove(kind, name string) {
	w.mu.Lock()
	delete(w.objects, ref{kind, home, name})
	w.mu.Unlock()
	w.poller.Changed(kind, types.NamespacedName{Namespace: home, Name: name})
}

func splitName(name string) (namespace, local string) {
	if namespace, local, ok := strings.Cut(name, "/"); ok {
		return namespace, local
	}
	return home, name
}

// object stores an object whose other fields are written in YAML. Its name may have a namespace.
func (w *world) object(kind, name, fields string) {
	w.t.Helper()
	obj := emptyObject(kind)
	if err := yaml.UnmarshalStrict([]byte(fields), obj); err != nil {
		w.t.Fatal(err)
	}
	namespace, name := splitName(name)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	w.put(obj)
}

// source stores the source named main, with the inside of a flow map as its spec.
func (w *world) source(kind, url, spec string) {
	w.t.Helper()
	w.object(kind, "main", "spec: {url: '"+url+"', "+spec+"}")
}

func (w *world) secret(name string, data map[string][]byte) {
	namespace, name := splitName(name)
	w.put(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: data})
}

func (w *world) login(name, password string) {
	w.object(secretKind, name, "stringData: {username: robot, password: "+password+"}")
}

// release returns a HelmRelease on the source named main. spec is the inside of its chart template.
func release(kind, spec string) *helmv2.HelmRelease {
	hr := &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "web", Annotations: map[string]string{}},
	}
	text := "chart: {spec: {sourceRef: {kind: " + kind + ", name: main}, " + spec + "}}"
	if spec == "" {
		text = "chartRef: {kind: " + kind + ", name: main}"
	}
	if err := yaml.UnmarshalStrict([]byte(text), &hr.Spec); err != nil {
		panic(err)
	}
	return hr
}

const (
	helmKind   = sourcev1.HelmRepositoryKind
	ociKind    = sourcev1.OCIRepositoryKind
	gitKind    = sourcev1.GitRepositoryKind
	bucketKind = sourcev1.BucketKind
)

type fetched struct {
	artifact.Chart
	loaded *chart.Chart
}

func (f fetched) file(name string) string {
	for _, file := range f.loaded.Raw {
		if file.Name == name {
			return string(file.Data)
		}
	}
	return ""
}

// gets fetches a chart, and checks what must hold for all: Helm loads it, its revision pins it, and a poll sees the
// same.
func (w *world) gets(hr *helmv2.HelmRelease, pin, want string) fetched {
	w.t.Helper()
	got, archive, err := Fetch(w.t.Context(), w, hr, pin, w.opts)
	if err != nil {
		w.t.Fatalf("pin %q: %v", pin, err)
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		w.t.Fatal(err)
	}
	if got.String() != want || loaded.Name()+"@"+loaded.Metadata.Version != want || strings.Contains(got.URL, hush) {
		w.t.Fatalf("pin %q: got %+v, holding %s %s; want %s", pin, got, loaded.Name(), loaded.Metadata.Version, want)
	}
	again, same, err := Fetch(w.t.Context(), w, hr, got.Revision, w.opts)
	if err != nil || !isSameChart(again, got) || !bytes.Equal(same, archive) {
		w.t.Fatalf("pinned to %s: got %+v, %v; want %+v", got.Revision, again, err, got)
	}
	view := w.settled(pinned(hr, pin), time.Now())
	if view.Err != nil || view.Chart == nil || !isSameChart(*view.Chart, got) {
		w.t.Fatalf("a poll saw %+v, %v; a fetch got %+v", view.Chart, view.Err, got)
	}
	return fetched{got, loaded}
}

// isSameChart allows for the clock: a check of revocation holds from the second in which it was made.
func isSameChart(a, b artifact.Chart) bool {
	if a.RecheckAt != 0 && b.RecheckAt != 0 {
		a.RecheckAt, a.VerifiedUntil = b.RecheckAt, b.VerifiedUntil
	}
	return a == b
}

func pinned(hr *helmv2.HelmRelease, pin string) *helmv2.HelmRelease {
	if hr = hr.DeepCopy(); pin != "" {
		hr.Annotations[names.SourceRevisionAnnotation] = pin
	}
	return hr
}

// refuses checks that a fetch and a poll both fail for the reason, with all the words and no credential.
func (w *world) refuses(hr *helmv2.HelmRelease, pin string, reason failure.Reason, words ...string) {
	w.t.Helper()
	_, archive, err := Fetch(w.t.Context(), w, hr, pin, w.opts)
	if archive != nil {
		w.t.Error("got an archive")
	}
	checkFailure(w.t, err, reason, words...)
	checkFailure(w.t, w.settled(pinned(hr, pin), time.Now()).Err, reason, words...)
	w.poller.Forget(client.ObjectKeyFromObject(hr))
}

func checkFailure(t testing.TB, err error, reason failure.Reason, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %s %q", reason, words)
	}
	t.Log(err)
	got := failure.Of(err, "none")
	if got.Reason != reason || got.Stalled != (reason == failure.AccessDenied || reason == failure.Unsupported) {
		t.Errorf("got %s (stalled: %t), want %s: %v", got.Reason, got.Stalled, reason, err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q is not in: %v", word, err)
		}
	}
	if strings.Contains(err.Error(), hush) {
		t.Errorf("a credential is in: %v", err)
	}
}

func (w *world) woken(name string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.wakes[name]
}

// until looks as a controller does: once, and again only when woken.
func (w *world) until(hr *helmv2.HelmRelease, notBefore time.Time, done func(View) bool) View {
	w.t.Helper()
	for {
		before := w.woken(hr.Name)
		view := w.poller.Look(w.t.Context(), hr, w.opts, notBefore)
		if !view.Pending && done(view) {
			return view
		}
		eventually(w.t, "a wake after "+describeView(view), func() bool { return w.woken(hr.Name) > before })
	}
}

func (w *world) settled(hr *helmv2.HelmRelease, notBefore time.Time) View {
	w.t.Helper()
	return w.until(hr, notBefore, func(View) bool { return true })
}

func (w *world) sees(hr *helmv2.HelmRelease, want string) View {
	w.t.Helper()
	return w.until(hr, time.Time{}, func(v View) bool { return v.Err == nil && v.Chart.String() == want })
}

func (w *world) seesFailure(hr *helmv2.HelmRelease) View {
	w.t.Helper()
	return w.until(hr, time.Time{}, func(v View) bool { return v.Err != nil })
}

func describeView(v View) string {
	if v.Err != nil {
		return v.Err.Error()
	}
	return cmp.Or(v.Chart, &artifact.Chart{}).String()
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// intercept lets handle answer in a server's place, for the paths that hold text.
// It passes a request on by returning false.
func intercept(text string, handle func(http.ResponseWriter, *http.Request) bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.Contains(r.URL.Path, text) || !handle(w, r) {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func requestedAt(token string) string {
	return "metadata: {annotations: {" + meta.ReconcileRequestAnnotation + ": '" + token + "'}}\n"
}

// ownTempDir checks, once the test and its pollers have ended, that they left no temporary file.
func ownTempDir(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) > 0 {
			t.Errorf("left behind: %s", left)
		}
	})
}
