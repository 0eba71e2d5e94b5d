package releaserun

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

func TestALongCheckKeepsItsBadReadingsAndItsNewest(t *testing.T) {
	check := v1alpha1.RunCheck{Name: "errors", Query: "up"}
	for i := range 1000 {
		taken := metav1.NewMicroTime(time.Unix(int64(i), 0))
		check.Readings = append(check.Readings, v1alpha1.Reading{Time: taken, Value: "0.5", Failed: i == 3})
	}
	var stored v1alpha1.ReleaseRunStatus
	merge(&stored, v1alpha1.ReleaseRunStatus{Checks: []v1alpha1.RunCheck{check}})
	merge(&stored, v1alpha1.ReleaseRunStatus{Revision: 2})

	var seconds []int64
	for _, reading := range stored.Checks[0].Readings {
		seconds = append(seconds, reading.Time.Unix())
	}
	if len(seconds) < 400 || seconds[0] != 3 || seconds[len(seconds)-1] != 999 || !slices.IsSorted(seconds) {
		t.Errorf("the readings that are kept are those of the seconds %v", seconds)
	}
	if got := size(stored.Checks); got > maxChecks || len(check.Readings) != 1000 {
		t.Errorf("they take up %d bytes, and the caller is left with %d", got, len(check.Readings))
	}
}
