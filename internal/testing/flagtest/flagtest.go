// Package flagtest lets a test check the arguments in a manifest against the real binary.
package flagtest

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Flags is the set of a binary's long flags, each with its dashes.
type Flags map[string]bool

// helpLine matches the start of a flag's line in pflag's usage, and not a flag that a description mentions.
var helpLine = regexp.MustCompile(`(?m)^(?:  -\w, |      )(--[\w-]+)`)

// Of builds the main package at pkg, such as "./steps/fetch", and returns the flags that its --help lists.
func Of(t testing.TB, pkg string) Flags {
	t.Helper()
	DependOn(t, pkg, "internal")
	help := exec.CommandContext(t.Context(), "go", "run", "-ldflags=-s -w", pkg, "--help")
	help.Dir = testenv.Root()
	output, err := help.CombinedOutput()
	if err != nil {
		t.Fatalf("go run %s --help: %v\n%s", pkg, err, output)
	}
	flags := Flags{}
	for _, match := range helpLine.FindAllStringSubmatch(string(output), -1) {
		flags[match[1]] = true
	}
	return flags
}

// Unknown returns the arguments that are not --flag=value with a flag of f.
func (f Flags) Unknown(args []string) []string {
	var unknown []string
	for _, arg := range args {
		if name, _, ok := strings.Cut(arg, "="); !ok || !f[name] {
			unknown = append(unknown, arg)
		}
	}
	return unknown
}

// DependOn makes Go's test cache watch folders of the checkout that only a child process reads.
func DependOn(t testing.TB, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		err := filepath.WalkDir(filepath.Join(testenv.Root(), dir), func(_ string, _ fs.DirEntry, err error) error {
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
