package releaserun

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

func entry(message string) v1alpha1.LogEntry {
	return v1alpha1.LogEntry{Time: metav1.NowMicro(), Step: "install", Level: "info", Message: message}
}

func TestNothingTakesAReleaseRunPastItsSize(t *testing.T) {
	for name, unit := range map[string]string{"letters": "a", "escapes": "<", "wide": "語", "invalid": "\xff"} {
		t.Run(name, func(t *testing.T) {
			huge := strings.Repeat(unit, 100_000)
			long := strings.Repeat("n", 253)
			hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: long, Namespace: long[:63]}}
			cause := v1alpha1.Cause{Message: huge}
			for range 100 {
				cause.Changed = append(cause.Changed, "ConfigMap/"+long)
			}
			run := New(hr, v1alpha1.ReleaseRunSpec{Cause: cause}, v1alpha1.RunRunning)
			recorder := NewRecorder(nil, Progress{})
			preflight := &v1alpha1.Preflight{}
			for i := range 60 {
				recorder.BeginStep("rollback")(true)
				recorder.Log(entry(huge))
				recorder.Add(v1alpha1.ReleaseRunStatus{Results: []v1alpha1.ActionResult{{Revision: i, Chart: huge}}})
				preflight.Findings = append(preflight.Findings, v1alpha1.Finding{Cause: huge})
			}
			bad := v1alpha1.Reading{Time: metav1.NowMicro(), Failed: true, Problem: huge, Series: huge}
			check := v1alpha1.RunCheck{Name: long, Query: huge, Readings: slices.Repeat([]v1alpha1.Reading{bad}, 20)}
			recorder.Add(v1alpha1.ReleaseRunStatus{
				Checks:    slices.Repeat([]v1alpha1.RunCheck{check}, MaxChecks),
				Diff:      huge,
				Preflight: preflight,
				Chart:     &v1alpha1.RunChart{Name: huge, Version: huge, Digest: huge, SourceRevision: huge},
				Approval:  &v1alpha1.RunApproval{By: huge, Reason: huge},
			})
			merge(&run.Status, recorder.Progress().Pending)
			run.Status.Message = fit(huge, maxMessage)

			if got := size(run); got > MaxSize || got < MaxDiff/2 && unit != "\xff" {
				t.Errorf("it takes up %d bytes, and the limit is %d", got, MaxSize)
			}
			if diff := run.Status.Diff; !strings.HasSuffix(diff, cutMark) || !utf8.ValidString(diff) {
				t.Errorf("the diff ends in %q", diff[max(0, len(diff)-40):])
			}
			if found := run.Status.Preflight; len(found.Findings)+found.Omitted != 60 {
				t.Errorf("of 60 findings, %d are there and %d are counted", len(found.Findings), found.Omitted)
			}
		})
	}
}

func TestALongLogKeepsItsStartAndItsEnd(t *testing.T) {
	const lines = 10_000
	var stored v1alpha1.ReleaseRunStatus
	recorder := NewRecorder(nil, Progress{Stored: &v1alpha1.ReleaseRun{}})
	for i := 1; i <= lines; i++ {
		recorder.Log(entry(fmt.Sprint("line ", i)))
		if i == 7 || i == 300 || i == 6000 || i == lines {
			_, update := recorder.take()
			merge(&stored, update)
		}
	}
	gaps := 0
	for i, kept := range stored.Log {
		if kept.Message != fmt.Sprint("line ", kept.Number) {
			t.Fatalf("entry %d is %q", kept.Number, kept.Message)
		}
		if i > 0 && kept.Number != stored.Log[i-1].Number+1 {
			gaps++
		}
	}
	first, newest := stored.Log[0].Number, stored.Log[len(stored.Log)-1].Number
	if first != 1 || newest != lines || gaps != 1 || size(stored.Log) > maxLog+1 {
		t.Errorf("the log goes from %d to %d, with %d gaps, in %d bytes", first, newest, gaps, size(stored.Log))
	}
}

func TestAWriteThatIsRepeatedAddsNothingTwice(t *testing.T) {
	recorder := NewRecorder(nil, Progress{})
	end := recorder.BeginStep("install")
	recorder.Log(entry("one"))
	recorder.Add(v1alpha1.ReleaseRunStatus{Results: []v1alpha1.ActionResult{{Action: "upgrade", Revision: 2}}})
	earlier := entry("earlier")
	earlier.Number, earlier.Time.Time = 1, time.Unix(1, 0)
	stored := v1alpha1.ReleaseRunStatus{Log: []v1alpha1.LogEntry{earlier}}
	merge(&stored, recorder.Progress().Pending)
	recorder.Log(entry("two"))
	end(false)
	merge(&stored, recorder.Progress().Pending)

	var log []string
	for _, kept := range stored.Log {
		log = append(log, fmt.Sprint(kept.Number, " ", kept.Message))
	}
	got := fmt.Sprint(log, len(stored.Results), len(stored.Steps), stored.Steps[0].CompletionTime != nil)
	if want := "[1 earlier 2 one 3 two] 1 1 true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
