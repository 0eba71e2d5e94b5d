package manual

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Shell runs blocks as a reader would who pastes them.
type Shell struct {
	T   testing.TB
	Dir string
	// Env is added to the process's own.
	Env []string
	// StandIns are pairs: what a page says, such as a namespace or a host, and what takes its place in the test.
	// Where two match at one place, the first wins.
	StandIns []string
}

// Here returns a text with the stand-ins in it.
func (s *Shell) Here(text string) string { return strings.NewReplacer(s.StandIns...).Replace(text) }

// Try runs a script with the stand-ins in it, up to the first command that fails, and returns all that it printed.
func (s *Shell) Try(script string) (string, error) {
	cmd := exec.CommandContext(s.T.Context(), "sh", "-ec", s.Here(script))
	cmd.Dir, cmd.Env = s.Dir, append(os.Environ(), s.Env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// Do is Try for a script that must succeed.
func (s *Shell) Do(script string) string {
	s.T.Helper()
	output, err := s.Try(script)
	if err != nil {
		s.T.Fatalf("%v from:\n%s\nwhich printed:\n%s", err, s.Here(script), output)
	}
	return output
}

// Run does a block's commands. Those of a console block must also print what it shows.
func (s *Shell) Run(block Block) string {
	s.T.Helper()
	script, _ := block.Split()
	if script == "" {
		s.T.Fatalf("%s has no commands: its language must be sh or console", block)
	}
	output := s.Do(script)
	if block.Language == "console" {
		s.Shows(block, output)
	}
	return output
}

// Compare is the block's own, with the stand-ins in it.
func (s *Shell) Compare(block Block, output string) error {
	block.Text = s.Here(block.Text)
	return block.Compare(output)
}

// Shows fails the test unless the output is what the block shows.
func (s *Shell) Shows(block Block, output string) {
	s.T.Helper()
	if err := s.Compare(block, output); err != nil {
		s.T.Error(err)
	}
}
