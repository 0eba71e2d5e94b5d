// Command generate rewrites catalog/ in the checkout that is the current folder.
package main

import (
	"fmt"
	"os"

	"github.com/helmrun/helmrun/hack/gen/catalog/generator"
)

func main() {
	if err := generator.Write("."); err != nil {
		fmt.Fprintln(os.Stderr, "generating the catalog:", err)
		os.Exit(1)
	}
}
