package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/helmrun/helmrun/internal/ui/console"
)

// The programs, as a user at the top of the checkout would type them.
const (
	kubectl = "kubectl"
	helmrun = "bin/helmrun"
)

// terminal tells the story, and runs the very commands that it shows.
type terminal struct {
	*console.Console
	out      io.Writer
	dir      string
	programs map[string]string
	env      []string
	scenes   int
}

func (t *terminal) scene(title string) {
	t.scenes++
	t.Heading("\n%d. %s", t.scenes, title)
}

func (t *terminal) run(ctx context.Context, program string, args ...string) error {
	line := program
	for _, arg := range args {
		if strings.ContainsAny(arg, ` "{}`) {
			arg = "'" + arg + "'"
		}
		line += " " + arg
	}
	t.Printf("\n$ %s", line)
	cmd := exec.CommandContext(ctx, t.programs[program], args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = t.dir, append(os.Environ(), t.env...), t.out, t.out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", line, err)
	}
	return nil
}
