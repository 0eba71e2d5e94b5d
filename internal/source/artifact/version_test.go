package artifact

import "testing"

func TestHasVersion(t *testing.T) {
	oci := Chart{Version: "1.2.3+up1", OCIDigest: "sha256:0123456789abcdef"}
	withFiles := Chart{Version: "1.2.3", Variant: "files"}
	fromCommit := Chart{Version: "1.2.3+abcdefabcdef", Variant: "files"}
	for _, test := range []struct {
		chart   Chart
		version string
		want    bool
	}{
		{oci, "1.2.3+up1", true},
		{oci, "1.2.3+0123456789ab", true},
		{oci, "1.2.3+ffffffffffff", false},
		{oci, "1.2.4+0123456789ab", false},
		{oci, "1.2.3+0", false},
		{oci, "1.2.3", false},
		{Chart{Version: "v1.2.3", OCIDigest: oci.OCIDigest}, "1.2.3+0123456789ab", true},
		{withFiles, "1.2.3+7", true},
		{withFiles, "1.2.3+other", false},
		{Chart{Version: "1.2.3"}, "1.2.3+7", false},
		{fromCommit, "1.2.3+abcdefabcdef.7", true},
		{fromCommit, "1.2.3+000000000000.7", false},
		{fromCommit, "1.2.3+123456789012", false},
	} {
		if got := test.chart.HasVersion(test.version); got != test.want {
			t.Errorf("%+v has version %s: got %t", test.chart, test.version, got)
		}
	}
}
