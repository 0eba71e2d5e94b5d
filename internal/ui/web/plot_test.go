package web

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

func TestReadingsArePlottedAgainstTheLimit(t *testing.T) {
	began := time.Now()
	after := func(seconds time.Duration) metav1.MicroTime {
		return metav1.NewMicroTime(began.Add(seconds * time.Second))
	}
	p := plotOf(v1alpha1.RunCheck{
		Name: "errors", Max: "0.01", Count: 5, Taken: 3, Failures: 2, Verdict: v1alpha1.CheckFailed,
		DueTime: metav1.NewTime(after(40).Time),
		Readings: []v1alpha1.Reading{
			{Time: after(0), Value: "0"},
			{Time: after(10), Value: "0.02", Failed: true},
			{Time: after(20), Problem: "no data", Failed: true},
		},
	})
	var html strings.Builder
	if err := templates()["release-timeline"].ExecuteTemplate(&html, "plot", p); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`y1="52.0%"`, "max 0.01",
		`x="3.0%" y="90.0%" class="point good"`,
		`x="26.5%" y="14.0%" class="point bad"`,
		`x="50.0%" y="14.0%" class="point bad"`, "no data",
		"3 of 5 readings taken, 2 bad",
	} {
		if !strings.Contains(html.String(), want) {
			t.Errorf("the plot lacks %s:\n%s", want, &html)
		}
	}
}
