package step

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// ResultFiles holds NAME=PATH for each result that a step is to write.
type ResultFiles []string

// AddFlag defines --result, for the names that results has.
func (f *ResultFiles) AddFlag(fs *pflag.FlagSet, results map[string]string) {
	fs.StringArrayVar((*[]string)(f), "result", nil,
		"write a result to a file, as `NAME=PATH`; may be repeated. The names: "+resultNames(results))
}

// Write writes those of the results that were asked for. One that fails keeps no other from being written.
func (f ResultFiles) Write(results map[string]string) error {
	var errs []error
	for _, request := range f {
		name, path, _ := strings.Cut(request, "=")
		value, known := results[name]
		if !known || path == "" {
			errs = append(
				errs,
				fmt.Errorf(
					"--result is %q, but must be NAME=PATH with one of these names: %s",
					request, resultNames(results),
				),
			)
			continue
		}
		// The engine's own container reads it, perhaps as another user.
		if err := os.WriteFile(path, []byte(value), 0o644); err != nil {
			errs = append(errs, fmt.Errorf("writing the result %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func resultNames(results map[string]string) string {
	return strings.Join(slices.Sorted(maps.Keys(results)), ", ")
}
