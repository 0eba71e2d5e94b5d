package releaseset

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

func TestWhatLiftsAHold(t *testing.T) {
	// Each revision is a chart's version, and the snapshots of a ConfigMap and a Secret.
	for name, c := range map[string]struct {
		restored, bad, latest string
		holds                 bool
	}{
		"nothing":                                    {"1 a x", "2 a x", "2 a x", true},
		"a fixed chart":                              {"1 a x", "2 a x", "3 a x", false},
		"a password, after a bad chart":              {"1 a x", "2 a x", "2 a y", true},
		"a password, after bad settings":             {"1 a x", "1 b x", "1 b y", true},
		"fixed settings":                             {"1 a x", "1 b x", "1 c x", false},
		"reverted settings":                          {"1 a x", "1 b x", "1 a x", false},
		"fixed settings and a new password":          {"1 a x", "1 b x", "1 c y", false},
		"a password that changed beside a bad chart": {"1 a x", "2 a y", "2 a z", true},
		"a fixed password":                           {"1 a x", "1 a y", "1 a z", false},
	} {
		revisions := map[string]*Revision{}
		store := func(text string) string {
			words := strings.Fields(text)
			snapshots := v1alpha1.Snapshots{"ConfigMap/settings": words[1], "Secret/login": words[2]}
			r := &Revision{Version: words[0], Snapshots: snapshots}
			revisions[r.ID()] = r
			return r.ID()
		}
		hold := Hold{To: store(c.restored), From: store(c.bad)}
		if got := hold.Applies(store(c.latest), revisions); got != c.holds {
			t.Errorf("%s: the hold applies: %t", name, got)
		}
	}
}
