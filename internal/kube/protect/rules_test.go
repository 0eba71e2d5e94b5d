package protect_test

import (
	"slices"
	"testing"

	"github.com/helmrun/helmrun/internal/kube/protect"
)

func TestParseList(t *testing.T) {
	for text, want := range map[string]protect.List{
		"":                               nil,
		"*":                              {"*"},
		"Job/a ,\u00a0Job.batch/b,":      {"Job/a", "Job.batch/b"},
		"job/a\r\nClusterRole/team:view": {"job/a", "ClusterRole/team:view"},
	} {
		if got, err := protect.ParseList(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q, %v, want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"true", "Job/", "/a", "Job/*", "Job/a;", "Job/a.", "[Job/a]", "“Job/a”", "Job/a/b"} {
		if got, err := protect.ParseList(text); err == nil || len(got) > 0 {
			t.Errorf("%q gives %q, %v, want an error", text, got, err)
		}
	}
}
