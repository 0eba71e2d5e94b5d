package version

import (
	"os"
	"strings"
	"testing"
)

func TestChoose(t *testing.T) {
	for _, tc := range []struct{ linked, module, version, commit string }{
		{"", "", Default, ""},
		{"", "(devel)", Default, ""},
		{"2.0.0", "v1.2.3", "2.0.0", ""},
		{"", "v1.2.3", "1.2.3", ""},
		{"", "v1.2.3-rc.1+dirty", "1.2.3-rc.1", "dirty"},
		{"", "v0.0.0-20260102030405-0123456789ab", Default, "0123456789ab"},
		{"", "v1.2.4-0.20260102030405-0123456789ab+dirty", Default, "0123456789ab.dirty"},
	} {
		if version, commit := choose(tc.linked, tc.module); version != tc.version || commit != tc.commit {
			t.Errorf("%+v: got %q and %q", tc, version, commit)
		}
	}
}

func TestDefaultIsTheCharts(t *testing.T) {
	chart, err := os.ReadFile("../../../deploy/helmrun/Chart.yaml")
	if err != nil || !strings.Contains(string(chart), "\nversion: "+Default+"\nappVersion: "+Default+"\n") {
		t.Errorf("Chart.yaml does not have the version %s: %v", Default, err)
	}
}
