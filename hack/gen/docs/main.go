// Command generate rewrites docs/reference in the checkout that is the current folder: the pages that its arguments
// name, or else all.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/helmrun/helmrun/hack/gen/docs/reference"
)

func main() {
	pages := os.Args[1:]
	if len(pages) == 0 {
		pages = reference.Pages()
	}
	if err := reference.Write(context.Background(), ".", pages...); err != nil {
		fmt.Fprintln(os.Stderr, "generating the reference:", err)
		os.Exit(1)
	}
}
