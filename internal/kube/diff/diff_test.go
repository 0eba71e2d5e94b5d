package diff_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/manifest"
)

func show(t *testing.T, before, after string, opts diff.Options) (string, []diff.Change) {
	t.Helper()
	olds, oldErr := manifest.Objects(before)
	news, newErr := manifest.Objects(after)
	if err := errors.Join(oldErr, newErr); err != nil {
		t.Fatal(err)
	}
	changes := diff.Objects(olds, news, "shop")
	var out strings.Builder
	if err := diff.Write(&out, changes, opts); err != nil {
		t.Fatal(err)
	}
	return out.String(), changes
}

func TestObjects(t *testing.T) {
	const before = `
{apiVersion: v1, kind: Service, metadata: {name: old}}
---
{apiVersion: v1, kind: Service, metadata: {name: same}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}}
`
	const after = `
kind: List
items:
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}}
- {apiVersion: v1, kind: Service, metadata: {name: same, namespace: shop}}
- {apiVersion: v1, kind: Service, metadata: {name: same, namespace: other}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web, namespace: shop}}
- {apiVersion: example.com/v1, kind: Zone, metadata: {name: a}}
- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: zones.example.com},
   spec: {group: example.com, scope: Cluster, names: {kind: Zone}}}
`
	const want = `+ ClusterRole web
+ CustomResourceDefinition zones.example.com
    + spec.group: example.com
    + spec.names.kind: Zone
    + spec.scope: Cluster
~ HorizontalPodAutoscaler shop/web
    ~ apiVersion: autoscaling/v1 -> autoscaling/v2
+ Service other/same
- Service shop/old
+ Zone a
`
	got, changes := show(t, before, after, diff.Options{})
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
	if got := diff.Summary(changes); got != "4 added, 1 changed, 1 removed" {
		t.Errorf("summary %q", got)
	}
}

func TestFields(t *testing.T) {
	long := strings.Repeat("x", 90)
	for _, tc := range []struct{ name, before, after, want string }{
		{"spelling", "{a: 1.0, b: yes, c: null}", `{"b": true, "a": 1}`, ""},
		{"scalars", "{a: 1, b: 1, c: x, e: false}", "{a: 2, b: '1', d: '', e: true}",
			"~ s.a: 1 -> 2\n~ s.b: 1 -> \"1\"\n- s.c: x\n+ s.d: \"\"\n~ s.e: false -> true\n"},
		{"new maps", "{}", "{a: {b.c/d: 1}, e: {}}", "+ s.a[\"b.c/d\"]: 1\n+ s.e: {}\n"},
		{"named items", "[{name: a, v: 1}, {name: b}]", "[{name: c, v: 3}, {name: a, v: 2}]",
			"- s[b]:\n    - name: b\n+ s[c]:\n    + name: c\n    + v: 3\n~ s[a].v: 1 -> 2\n"},
		{"moved items", "[{name: a}, {name: b}]", "[{name: b}, {name: a}]",
			"~ s (reordered): [\"a\",\"b\"] -> [\"b\",\"a\"]\n"},
		{"repeated names", "[{name: a, v: 1}, {name: a, v: 2}]", "[{name: a, v: 1}, {name: a, v: 3}]",
			"~ s[1].v: 2 -> 3\n"},
		{"an inserted argument", "[a, b, c, d]", "[x, a, b, c]", "+ s[0]: x\n- s[3]: d\n"},
		{"long values", "a" + long, "b" + long, "~ s:\n    - a" + long + "\n    + b" + long + "\n"},
		{"text", `"1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"`, `"1\n2\n3\nfour\n5\n6\n7\n8\n9\n10\n11\n"`,
			"~ s:\n      ... line 2\n      2\n      3\n    - 4\n    + four\n      5\n" +
				"      6\n      ... line 9\n      9\n      10\n    + 11\n"},
		{"a final newline", `"a\nb"`, `"a\nb\n"`, "~ s:\n      a\n    - b (no newline)\n    + b\n"},
		{"a newline on one line", `a`, `"a\n"`, "~ s: a -> \"a\\n\"\n"},
		{"control characters", `"a\nb\n"`, `"a\n\e[2J\n"`, "~ s:\n      a\n    - b\n    + \\x1b[2J\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			const head = "kind: A\nmetadata: {name: a}\ns: "
			got, _ := show(t, head+tc.before, head+tc.after, diff.Options{})
			got = strings.TrimPrefix(strings.ReplaceAll(got, "\n    ", "\n"), "~ A shop/a\n")
			if d := cmp.Diff(tc.want, got); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestSecretsAreNeverHeld(t *testing.T) {
	forms := []string{
		"metadata: {name: a}",
		"metadata: {name: a}\ndata: {k: canary1}",
		"metadata: {name: a}\ndata: {k: canary2, l: [{name: canary}]}",
		"metadata: {name: a}\ndata: canary",
		"metadata: {name: a}\nstringData: [canary]",
		"metadata: {name: a}\nstringData: {k: \"canary\\ncanary\\n\", l: {canary: 1}}",
		"metadata: {name: a, annotations: {kubectl.kubernetes.io/last-applied-configuration: canary}}",
		"metadata: {name: a, annotations: text}",
		"metadata: {name: b}\ndata: {k: canary}",
	}
	const head = "apiVersion: v1\nkind: Secret\n"
	for i, before := range forms {
		for j, after := range forms {
			text, changes := show(t, head+before, head+after, diff.Options{})
			data, err := json.Marshal(changes)
			if err != nil || strings.Contains(fmt.Sprintf("%s %s %#v", text, data, changes), "canary") ||
				(len(changes) == 0) != (i == j) {
				t.Errorf("%q to %q gave %v and %s", before, after, err, data)
			}
		}
	}
	got, _ := show(t, head+forms[1]+"\ntype: a", head+forms[2]+"\ntype: b", diff.Options{})
	if want := "~ Secret shop/a\n    ~ data.k (hidden)\n    + data.l (hidden)\n    ~ type: a -> b\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestOptions(t *testing.T) {
	const head = "kind: A\nmetadata: {name: a}\n"
	if got, _ := show(t, "", head, diff.Options{Color: true}); got != "\x1b[32m+ A shop/a\x1b[0m\n" {
		t.Errorf("colour: %q", got)
	}
}
