package main

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestExplain(t *testing.T) {
	configMap := func(name, rest string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, %s}\n", name, rest)
	}
	labelled := func(labels string) string {
		return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {" + labels + "}}}"
	}
	const origin = "helm.toolkit.fluxcd.io/name: a, helm.toolkit.fluxcd.io/namespace: b"
	for name, tc := range map[string]struct {
		// again is the CLI's later renders, if they are not like its first.
		cli, again, ours string
		verdict          verdict
		details          []string
	}{
		"origin labels": {cli: configMap("a", ""), ours: labelled(origin), verdict: match},
		"another label": {
			cli: labelled("app: a"), ours: labelled("app: a, team: b, " + origin),
			verdict: mismatch, details: []string{"ConfigMap a .metadata.labels.team is extra"},
		},
		"order": {cli: configMap("a", "") + configMap("b", ""), ours: configMap("b", "") + configMap("a", ""),
			verdict: match},
		"a lost object": {
			cli: configMap("a", "") + configMap("b", ""), ours: configMap("b", ""),
			verdict: mismatch, details: []string{"ConfigMap a is missing"},
		},
		"an extra object": {
			cli: configMap("a", ""), ours: configMap("b", "") + configMap("a", ""),
			verdict: mismatch, details: []string{"ConfigMap b is extra"},
		},
		"another name": {
			cli: configMap("a", ""), ours: configMap("b", ""),
			verdict: mismatch, details: []string{"ConfigMap a .metadata.name has another value"},
		},
		"types, nulls and lists": {
			cli: configMap("a", `k: "1", l: [1, 2], m: null`), ours: configMap("a", "k: 1, l: [3]"), verdict: mismatch,
			details: []string{
				"ConfigMap a .k has another type", "ConfigMap a .l[0] has another value",
				"ConfigMap a .l[1] is missing", "ConfigMap a .m is missing",
			},
		},
		"a random name": {
			cli: configMap("a", ""), again: configMap("b", ""), ours: configMap("c", ""),
			verdict: matchVarying, details: []string{"varies: ConfigMap a .metadata.name"},
		},
		"a random value is not excused for being lost": {
			cli: configMap("a", "k: p, m: p"), again: configMap("a", "k: q, m: q"), ours: configMap("a", "m: r"),
			verdict: mismatch, details: []string{"ConfigMap a .k is missing", "varies: ConfigMap a .m"},
		},
		"a random line excuses no other": {
			cli: configMap("a", `k: "p\nfast"`), again: configMap("a", `k: "q\nfast"`),
			ours:    configMap("a", `k: "r\nslow"`),
			verdict: mismatch,
			details: []string{"ConfigMap a .k line 2 has another value", "varies: ConfigMap a .k line 1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			read := func(text string) []object {
				objects, err := parse(text, false)
				if err != nil {
					t.Fatal(err)
				}
				return objects
			}
			if tc.again == "" {
				tc.again = tc.cli
			}
			got, err := explain(
				read(tc.cli),
				read(tc.ours),
				nil,
				func() ([]object, error) { return read(tc.again), nil },
			)
			if err != nil || got.verdict != tc.verdict || !cmp.Equal(got.details, tc.details) {
				t.Errorf("got %s %q and error %v, want %s %q", got.verdict, got.details, err, tc.verdict, tc.details)
			}
		})
	}
}
