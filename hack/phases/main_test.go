package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// ping and pong each wait for the other, so they pass only side by side.
const makefile = `
await = for i in $$(seq 600); do test -e $(1) && exit; sleep 0.1; done; exit 1
ping: ; @touch pinged; $(call await,ponged)
pong: ; @touch ponged; $(call await,pinged)
write: ; @echo text > written
read: ; @cat written; printf 'no newline' >&2
broken: ; @exit 1
tests: ; @printf -- '--- FAIL: TestOne (1s)\n    one_test.go:9: why\nFAIL\tpackage\t1s\nok\tother\n'; exit 1
`

func TestRun(t *testing.T) {
	for name, test := range map[string]struct {
		args, err string
		lines     []string
	}{
		"side by side": {args: "ping pong", err: "<nil>", lines: []string{`ping( +\d+s){4} +ok`, `pong .* ok`}},
		"in order": {
			args: "write read:write", err: "<nil>", lines: []string{`\[read\] text`, `\[read\] no newline`},
		},
		"a failure stops only what waits for it": {
			args: "broken read:broken write", err: "these did not pass: broken, read",
			lines: []string{`broken .* FAIL: exit status 2`, `read +not run, as broken did not pass`, `write .* ok`},
		},
		"failed tests are named again at the end": {
			args: "tests", err: "these did not pass: tests",
			lines: []string{`tests .* FAIL: .*\n\[tests\] --- FAIL: TestOne \(1s\)\n\[tests\] FAIL\tpackage\t1s`},
		},
		"an unknown first target": {
			args: "read:write write", err: `read waits for "write", which is not an earlier argument`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.WriteFile("Makefile", []byte(makefile), 0o600); err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			if err := run(strings.Fields(test.args), &out); fmt.Sprint(err) != test.err {
				t.Errorf("got the error %v, want %s", err, test.err)
			}
			for _, line := range test.lines {
				if !regexp.MustCompile(`(?m)^` + line + `$`).MatchString(out.String()) {
					t.Errorf("no line matches %s:\n%s", line, &out)
				}
			}
		})
	}
}
