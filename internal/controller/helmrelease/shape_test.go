package helmrelease

import "testing"

func TestWhichRunsAreCompact(t *testing.T) {
	for _, test := range []struct {
		annotation, flag string
		live, queued     int
		want             bool
	}{
		{"", "auto", 1, 0, false},
		{"", "auto", 4, 0, false},
		{"", "auto", 5, 0, true},
		{"", "auto", 1, 1, true},
		{"", "compact", 1, 0, true},
		{"", "separate", 20, 80, false},
		{"compact", "separate", 1, 0, true},
		{"separate", "compact", 20, 80, false},
		{"auto", "compact", 1, 0, false},
		{"tiny", "compact", 1, 0, true},
	} {
		if got := isCompact(test.annotation, test.flag, test.live, test.queued); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
