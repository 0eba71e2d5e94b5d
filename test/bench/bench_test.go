package main

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/test/sandbox"
)

func TestRow(t *testing.T) {
	for want, rounds := range map[string][]time.Duration{
		"one local 0.30 s 1.00 s 1.00 s 0.15x met (1.00 0.20 0.30)":                         {1000, 200, 300},
		"one local 0.50 s 4.00 s 1.00 s 0.25x met, but not in every round (4.00 0.50 0.10)": {4000, 500, 100},
		"one local 1.05 s 1.20 s 1.00 s 0.53x MISSED (1.20 0.90)":                           {1200, 900},
	} {
		r := result{load: "one", engine: "local", target: time.Second, flux: 2 * time.Second}
		for _, ms := range rounds {
			r.rounds = append(r.rounds, ms*time.Millisecond)
		}
		if got := strings.Join(strings.Fields(r.row()), " "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestBadChoices(t *testing.T) {
	for want, o := range map[string]options{
		`no load "many": choose from [one compact pod chain hundred`: {loads: []string{"many"},
			engines: []string{"local"}, rounds: 1},
		`engine "jenkins": choose from [argo flux local tekton]`: {loads: []string{"one"},
			engines: []string{"jenkins"}, rounds: 1},
		"only one of FLUX_HELM_CONTROLLER and": {loads: []string{"one"}, engines: []string{"local"},
			rounds: 1, flux: fluxBinaries{helm: "helm-controller"}},
		"nothing to time: give at least one round, one eng": {loads: []string{"one"},
			engines: []string{"local"}},
	} {
		if _, err := o.choose(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTargetsAreMultiplesOfFluxInTheSameRun(t *testing.T) {
	l := load{name: "one", flux: 10 * time.Second, targets: multiples(0.5, 4)}
	measured := []result{
		{load: "pod", engine: fluxEngine, rounds: []time.Duration{time.Hour}},
		{load: "one", engine: fluxEngine, rounds: []time.Duration{time.Second, 2 * time.Second, 9 * time.Second}},
	}
	r := result{load: "one", engine: "tekton"}
	if r.judge(l, measured); r.target != 8*time.Second || !r.sameRun {
		t.Errorf("with Flux in the run, got %+v", r)
	}
	r = result{load: "one", engine: "local"}
	if r.judge(l, measured[:1]); r.target != 5*time.Second || r.sameRun {
		t.Errorf("without Flux in the run, got %+v", r)
	}
}

func TestTektonsTargetsRestOnTheFloor(t *testing.T) {
	took := func(load, engine string, seconds time.Duration) result {
		return result{load: load, engine: engine, rounds: []time.Duration{seconds * time.Second}}
	}
	measured := []result{took("one", fluxEngine, 2), took("one", floorEngine, 3), took("hundred", fluxEngine, 20)}
	for _, test := range []struct {
		load, engine string
		hundredEmpty time.Duration
		want         string
	}{
		{"one", "tekton", 0, "4.2s"}, {"compact", "tekton", 0, "3.5s"}, {"one", "local", 0, "300ms"},
		{"hundred", "tekton", 60, "1m20s"}, {"hundred", "tekton", 80, "1m40s"}, {"hundred", "local", 80, "6s"},
	} {
		l, err := findLoad(test.load)
		r := result{load: test.load, engine: test.engine}
		r.judge(l, append(measured, took("hundred", floorEngine, test.hundredEmpty)))
		if err != nil || r.target.String() != test.want {
			t.Errorf("%+v: got %s, %v", test, r.target, err)
		}
	}
	compact, _ := findLoad("compact")
	floors := on(floorEngine, []load{compact})
	if len(floors) != 1 || floors[0].name != "one" || len(on("local", []load{compact})) > 0 {
		t.Errorf("the load compact is for Tekton alone, with the floor of one, not of %v", floors)
	}
}

func TestTheFloorsAndACompactRunAreTimed(t *testing.T) {
	testenv.Slow(t)
	b, err := newBench(sandbox.Require(t))
	if err != nil {
		t.Fatal(err)
	}
	b.prefix = "bench-floor"
	compact, _ := findLoad("compact")
	compact.floor.plus = roundTimeout
	var out strings.Builder
	err = b.run(t.Context(), []load{compact}, options{engines: []string{"tekton"}, rounds: 1}, &out)
	if text := out.String(); err != nil || strings.Count(text, " timed (") != 1 || strings.Count(text, " met (") != 1 {
		t.Errorf("want the floor timed and one row met, got %v:\n%s", err, text)
	}
	pod, _ := findLoad("pod")
	var bare result
	err = b.timeLoads(t.Context(), floorsOf([]load{pod}), floorEngine, options{rounds: 1},
		func(_ load, r result) { bare = r })
	if err != nil || bare.load != "pod" || bare.median() == 0 {
		t.Errorf("got %+v and %v for a bare Deployment", bare, err)
	}
}

func TestFiguresAreMergedAndDrawn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "figures.json")
	for _, r := range []result{
		{load: "one", engine: fluxEngine, rounds: []time.Duration{2 * time.Second}},
		{load: "one", engine: "local", rounds: []time.Duration{time.Second / 2}, flux: 2 * time.Second, sameRun: true,
			target: time.Second},
	} {
		if err := keepFigures(path, []result{r}, io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	svg, err := os.ReadFile(strings.TrimSuffix(path, "json") + "svg")
	if err != nil {
		t.Fatal(err)
	}
	var picture struct {
		Bars []struct {
			Class string  `xml:"class,attr"`
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(svg, &picture); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(picture.Bars[1:])
	if got != "[{flux 400} {local 100}]" || !slices.Contains(picture.Texts, "0.25 × Flux") {
		t.Errorf("got the bars %s and the texts %q", got, picture.Texts)
	}
}

// The targets are ones that no speed could miss or meet.
func TestRunJudgesAndCleansUp(t *testing.T) {
	b, err := newBench(sandbox.Require(t))
	if err != nil {
		t.Fatal(err)
	}
	b.prefix = "bench-test-" + rand.String(5)
	chosen := []load{
		{name: "easy", chart: "small", releases: 2, chained: true, flux: roundTimeout, targets: multiples(2, 2)},
		{name: "hard", chart: "small", releases: 1, flux: time.Microsecond, targets: multiples(1, 1)},
	}
	var out strings.Builder
	err = b.run(t.Context(), chosen, options{engines: []string{"local"}, rounds: 1}, &out)
	if err == nil || err.Error() != "the median is over its target for: hard on local" {
		t.Errorf("got %v, want a miss of the hard load alone", err)
	}
	if text := out.String(); strings.Count(text, " met (") != 1 || strings.Count(text, " MISSED (") != 1 {
		t.Errorf("want one row met and one missed:\n%s", text)
	}
	if !strings.Contains(out.String(), "Flux is NOT in this run") {
		t.Errorf("it does not say that Flux was missing:\n%s", &out)
	}
	var namespaces corev1.NamespaceList
	if err := b.cluster.Client.List(t.Context(), &namespaces); err != nil {
		t.Fatal(err)
	}
	for _, namespace := range namespaces.Items {
		if strings.HasPrefix(namespace.Name, b.prefix) {
			t.Errorf("namespace %s is left", namespace.Name)
		}
	}
}

func TestARealCrashAndARealEditAreNoticed(t *testing.T) {
	b, err := newBench(sandbox.Require(t))
	if err != nil {
		t.Fatal(err)
	}
	b.prefix = "bench-notice"
	if edited, crashed, err := b.noticeRound(t.Context()); err != nil || edited == 0 || crashed == 0 {
		t.Errorf("got %s and %s, and the error %v", edited, crashed, err)
	}
}

func TestWritesAndUsageAreRead(t *testing.T) {
	b, err := newBench(sandbox.Require(t))
	if err != nil {
		t.Fatal(err)
	}
	before, err := b.writes(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	template := &corev1.PodTemplate{}
	template.Namespace, template.Name = "default", "none"
	if err := b.cluster.Client.Delete(t.Context(), template); err == nil {
		t.Fatal("there was such a template")
	}
	testenv.Eventually(t, time.Minute, func() error {
		after, err := b.writes(t.Context())
		if err != nil || after["DELETE podtemplates"] != before["DELETE podtemplates"]+1 {
			return errors.Join(errors.New("the request was not counted"), err)
		}
		return nil
	})
	if used, err := b.controllerUsage(t.Context()); err != nil || used.memory < mebibyte || used.cpu == 0 {
		t.Errorf("got %+v, %v", used, err)
	}
}
