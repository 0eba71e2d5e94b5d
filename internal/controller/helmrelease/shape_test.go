package helmrelease

import "testing"

func TestWhichRunsAreCompact(t *testing.T) {
	for _, test := range []struct {
		annotation, flag string
		queueing, want   bool
	}{
		{"", "auto", false, false},
		{"", "auto", true, true},
		{"", "compact", false, true},
		{"", "separate", true, false},
		{"compact", "separate", false, true},
		{"separate", "compact", true, false},
		{"auto", "compact", false, false},
		{"tiny", "compact", false, true},
	} {
		if got := isCompact(test.annotation, test.flag, test.queueing); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestWhenRunsAreACrowd(t *testing.T) {
	for _, test := range []struct {
		live, queued int
		want         bool
	}{{1, 0, false}, {4, 0, false}, {5, 0, true}, {1, 1, true}} {
		if got := isCrowd(test.live, test.queued); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
