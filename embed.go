// Package helmrun carries the chart and the catalog, so that the command can install them away from a checkout.
package helmrun

import "embed"

// Files holds them at their paths in the checkout. It is here because `make generate` replaces all of catalog/.
// Hidden files are left out: they are an editor's or the system's, and would change the command's checksum.
//
//go:embed deploy/helmrun deploy/helmrun/templates/_*.tpl catalog/*/*/*.yaml
var Files embed.FS
