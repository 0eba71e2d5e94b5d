// Package envfile reads and writes files of `export NAME=value` lines.
package envfile

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Argo is the variable that holds the version of Argo Workflows, if the sandbox has it.
const Argo = "SANDBOX_ARGO"

// Vars holds values by name.
type Vars map[string]string

var bare = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// escapedQuote is how a shell writes ' inside single quotes.
const escapedQuote = `'\''`

// Write replaces the file at path in one step. It quotes only the values that a shell would misread.
func (v Vars) Write(path string) error {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(v)) {
		value := v[name]
		if strings.Contains(value, "\n") {
			return fmt.Errorf("writing %s: the value of %s has a line break", path, name)
		}
		if !bare.MatchString(value) {
			value = "'" + strings.ReplaceAll(value, "'", escapedQuote) + "'"
		}
		fmt.Fprintf(&text, "export %s=%s\n", name, value)
	}
	if err := os.WriteFile(path+".part", []byte(text.String()), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}

// Read reads a file that Write wrote.
func Read(path string) (Vars, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	vars := Vars{}
	for line := range strings.Lines(string(text)) {
		assignment, exported := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "export ")
		name, value, assigned := strings.Cut(assignment, "=")
		if !exported || !assigned {
			return nil, fmt.Errorf("%s has a line that is not export NAME=value: %q", path, line)
		}
		if quoted, ok := strings.CutPrefix(value, "'"); ok {
			value = strings.ReplaceAll(strings.TrimSuffix(quoted, "'"), escapedQuote, "'")
		}
		vars[name] = value
	}
	return vars, nil
}

// Environ returns this process's environment with v set.
func (v Vars) Environ() []string {
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := v[name]
		return replaced
	})
	for name, value := range v {
		environ = append(environ, name+"="+value)
	}
	return environ
}
