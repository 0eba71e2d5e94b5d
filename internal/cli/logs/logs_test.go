package logs

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/cli/console"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/engine/local"
	"github.com/helmrun/helmrun/internal/run/engine/podrun"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestOneRunIsPickedFromTheLocalEnginesLog(t *testing.T) {
	home, err := kube.New(testenv.Shared(t).Config)
	if err != nil {
		t.Fatal(err)
	}
	log, ended := bytes.NewBufferString("not JSON, though it names web-1\n"), make(chan struct{})
	runs := local.New(local.Options{Home: home, Log: logr.FromSlogHandler(slog.NewJSONHandler(log, nil)), Wake: func(types.NamespacedName) { ended <- struct{}{} }})
	release := types.NamespacedName{Namespace: "default", Name: "web"}
	for _, name := range []string{"web-1", "web-10"} {
		if err := runs.Submit(t.Context(), engine.Request{Name: name, Release: release, Timeout: time.Minute}); err != nil {
			t.Fatal(err)
		}
		<-ended
	}

	var out strings.Builder
	p := &picker{viewer: &viewer{Options: Options{Release: release}, out: console.New(&out)}, run: "web-1", shown: map[string]bool{}}
	// Polls overlap.
	for range 2 {
		if last, err := p.pick(bytes.NewReader(log.Bytes()), time.Time{}); err != nil || last.IsZero() {
			t.Fatalf("the last line is of %v: %v", last, err)
		}
	}
	for _, want := range []string{"Run web-1,", "fetch     error     reading HelmRelease default/web", "render    skipped", "status    failed"} {
		if n := strings.Count(out.String(), want); n != 1 {
			t.Errorf("%q is shown %d times:\n%s", want, n, &out)
		}
	}
}

func TestLatest(t *testing.T) {
	now := time.Now()
	ran := func(name string, after time.Duration) []started {
		return []started{{Started: podrun.Started{Run: engine.Run{Name: name, Done: true}, At: now.Add(after)}}}
	}
	for name, test := range map[string]struct {
		engine string
		runs   []started
		want   string
	}{
		"none":                      {"", nil, ""},
		"local":                     {"local", nil, "own"},
		"by hand, before local":     {"local", ran("hand", -time.Minute), "own"},
		"by hand, after local":      {"local", ran("hand", time.Minute), "hand"},
		"by hand, after Tekton":     {"tekton", append(ran("own", -time.Minute), ran("hand", time.Minute)...), "hand"},
		"pruned":                    {"tekton", nil, ""},
		"of an earlier HelmRelease": {"", ran("old", -2*time.Hour), ""},
	} {
		hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now.Add(-time.Hour))}}
		if test.engine != "" {
			status.SetLastRun(hr, status.Run{Attempt: 1, Name: "own", Engine: test.engine, Phase: status.Succeeded})
		}
		if got := latest(hr, test.runs).name; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
