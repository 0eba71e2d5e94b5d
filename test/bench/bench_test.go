package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/helmrun/helmrun/internal/testenv"
	"github.com/helmrun/helmrun/test/sandbox"
)

func TestRow(t *testing.T) {
	for want, rounds := range map[string][]time.Duration{
		"one local 0.30 s 1.00 s 1.00 s met (1.00 0.20 0.30)":                         {1000, 200, 300},
		"one local 0.50 s 4.00 s 1.00 s met, but not in every round (4.00 0.50 0.10)": {4000, 500, 100},
		"one local 1.05 s 1.20 s 1.00 s MISSED (1.20 0.90)":                           {1200, 900},
	} {
		r := result{load: "one", engine: "local", target: time.Second}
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
		`no load "many": choose from [one chain notice idle]`: {loads: []string{"many"}, engines: []string{"local"}, rounds: 1},
		`engine "jenkins": choose from [local tekton]`:        {loads: []string{"one"}, engines: []string{"jenkins"}, rounds: 1},
		"nothing to time: give at least one round, one eng":   {loads: []string{"one"}, engines: []string{"local"}},
	} {
		if _, err := o.choose(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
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
		{name: "easy", releases: chain(2), targets: map[string]time.Duration{"local": 2 * roundTimeout}},
		{name: "hard", releases: chain(1), targets: map[string]time.Duration{"local": 0}},
	}
	var out strings.Builder
	err = b.run(t.Context(), chosen, options{engines: []string{"local"}, rounds: 1}, &out)
	if err == nil || err.Error() != "the median is over its target for: hard on local" {
		t.Errorf("got %v, want a miss of the hard load alone", err)
	}
	if text := out.String(); strings.Count(text, " met (") != 1 || strings.Count(text, " MISSED (") != 1 {
		t.Errorf("want one row met and one missed:\n%s", text)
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
		if after, err := b.writes(t.Context()); err != nil || after["DELETE podtemplates"] != before["DELETE podtemplates"]+1 {
			return errors.Join(errors.New("the request was not counted"), err)
		}
		return nil
	})
	if used, err := b.controllerUsage(t.Context()); err != nil || used.memory < mebibyte || used.cpu == 0 {
		t.Errorf("got %+v, %v", used, err)
	}
}
