package toolbox

import (
	"context"
	"os/exec"
)

const (
	linterModule  = "github.com/golangci/golangci-lint/v2"
	linterVersion = "2.16.0"
)

// GolangciLint is built from source, because it refuses code for a newer Go than the one that it was built with.
var GolangciLint = Program{
	name:        "golangci-lint",
	version:     linterVersion,
	versionArgs: []string{"version"},
	goPackage:   linterModule + "/cmd/golangci-lint",
	module:      linterBuildModule,
}

// linterBuildModule makes a module for the linter alone, so that it moves no version of the product or its tests.
func linterBuildModule(ctx context.Context, _, scratch string) error {
	for _, args := range [][]string{
		{"mod", "init", "linter"},
		{"get", linterModule + "/cmd/golangci-lint@v" + linterVersion},
	} {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir = scratch
		if err := run(cmd); err != nil {
			return err
		}
	}
	return nil
}
