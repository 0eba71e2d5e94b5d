package cel_test

import (
	"context"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/cel"
)

var variables = map[string]any{
	"dep": map[string]any{
		"generation": int64(2),
		"conditions": []any{map[string]any{"type": "Ready", "status": "True"}},
	},
	"self": map[string]any{"generation": 2.0, "name": "Web"},
}

func TestEval(t *testing.T) {
	for source, want := range map[string]bool{
		"dep.conditions.filter(c, c.type == 'Ready').all(c, c.status == 'True')": true,
		"dep.generation == self.generation && dep.generation > 1.5":              true,
		"'a.b.c'.replace('.', '-') + 'a.b.c'.replace('.', '', 1) == 'a-b-cab.c'": true,
		"['a', 'b'].join() + ['a', 'b'].join('/') == 'aba/b'":                    true,
		"has(dep.missing)":                  false,
		"dep.?missing.orValue('x') == 'x'":  true,
		"self.name.lowerAscii() == 'web'":   true,
		"sets.contains([1, 2], [2])":        true,
		"base64.decode('YQ==') == b'a'":     true,
		"timestamp(0).getFullYear() > 1970": false,
	} {
		for _, declared := range [][]string{nil, {"dep", "self"}} {
			condition, err := cel.Compile(source, declared...)
			if err != nil {
				t.Fatalf("%s: %v", source, err)
			}
			if got, err := condition.Eval(t.Context(), variables); err != nil || got != want {
				t.Errorf("%s: got %t, %v", source, got, err)
			}
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for source, want := range map[string]string{
		" ":           "empty",
		"dep.a ==":    "at 1:9: Syntax error",
		"other.a":     "undeclared reference to 'other'",
		"'text'":      "gives a string",
		"dep.nope(1)": "undeclared reference to 'nope'",
	} {
		if _, err := cel.Compile(source, "dep"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestEvalErrors(t *testing.T) {
	grow := func(seed, step string, times int) string {
		return "[" + seed + "]" + strings.Repeat(".map(x, "+step+")", times) + ".size() > 0"
	}
	for _, tc := range []struct{ source, want string }{
		{"dep.missing == 1", "no such key: missing"},
		{"status.ready", "status"},
		{"self.name", "gives a string"},
		{strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", 8) + "x >= 0" + strings.Repeat(")", 8), "cost limit"},
		{grow("'abcd'", "x + x", 26), "cost limit"},
		{grow("[1]", "x + x", 26), "cost limit"},
		{grow("'abcdefghijklmnop'", "x.replace('', x)", 4), "cost limit"},
		{grow("'abcdefghijklmnop'", "x.split('').join(x)", 4), "cost limit"},
	} {
		condition, err := cel.Compile(tc.source)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := condition.Eval(t.Context(), variables); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %s", tc.source, err, tc.want)
		}
	}
}

func TestEvalStopsWithItsContext(t *testing.T) {
	condition, err := cel.Compile("items.all(x, x == 0)", "items")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := condition.Eval(ctx, map[string]any{"items": make([]int, 1000)}); err == nil {
		t.Error("no error")
	}
}
