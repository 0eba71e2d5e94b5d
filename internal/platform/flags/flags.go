// Package flags lets the environment set flags, so that one ConfigMap can configure every run.
package flags

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/platform/version"
)

// Help is the line that tells users about the variables.
const Help = "A flag that is left out or empty is read from a variable: --log-format from HELMRUN_LOG_FORMAT."

// Usage is the --help of a step or the controller.
func Usage(fs *pflag.FlagSet, description string) string {
	return fmt.Sprintf("%s\n\nUsage:\n  %s [flags]\n\nFlags:\n%s\n%s\nIt is part of helmrun %s.\n",
		description, fs.Name(), fs.FlagUsages(), Help, version.String())
}

// Parse parses args, which must all be flags, then fills the flags that are absent or empty from the environment.
func Parse(fs *pflag.FlagSet, args []string) error {
	if err := fs.Parse(args); err != nil {
		return err
	}
	if fs.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: only flags are taken", fs.Arg(0))
	}
	var errs []error
	fs.VisitAll(func(f *pflag.Flag) {
		variable := "HELMRUN_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		value := os.Getenv(variable)
		if value == "" || f.Changed && f.Value.String() != "" {
			return
		}
		if err := fs.Set(f.Name, value); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", variable, err))
		}
	})
	return errors.Join(errs...)
}
