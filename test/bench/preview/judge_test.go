package main

import (
	"io"
	"strings"
	"testing"
)

func TestEachMissedTargetFails(t *testing.T) {
	for name, corrupt := range map[string]func(*timings){
		"":                       func(*timings) {},
		"cold, faster than Helm": func(t *timings) { t.loop[0][wall] = 4.9 },
		"warm":                   func(t *timings) { t.warm[0][wall] = 0.5 },
		"diff":                   func(t *timings) { t.diff[0][wall] = 0.5 },
		"diff in a shared clone": func(t *timings) { t.shared[0][wall] = 0.5 },
		"ten times the releases": func(t *timings) { t.large[0][wall] = 12.1 },
		"their memory":           func(t *timings) { t.large[0][memory] = 501 },
	} {
		measured := &timings{
			loop:   series{{5}},
			cold:   series{{1}},
			warm:   series{{0.49}},
			diff:   series{{0.49}},
			shared: series{{0.49}},
			large:  series{{12, 0, 500}},
		}
		corrupt(measured)
		err := measured.judge(io.Discard)
		if (err == nil) != (name == "") || err != nil && !strings.HasSuffix(err.Error(), ": "+name) {
			t.Errorf("missing %q gave %v", name, err)
		}
	}
}
