// Command linter prints the path of golangci-lint, which it installs if need be.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func main() {
	path, err := toolbox.Path(context.Background(), toolbox.GolangciLint)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(path)
}
