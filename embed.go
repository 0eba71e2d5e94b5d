// Package helmrun carries the chart and the catalog, so that the command can install them away from a checkout.
package helmrun

import "embed"

// Files holds them at their paths in the checkout. It is here because `make generate` replaces all of catalog/.
//
//go:embed all:deploy/helmrun catalog/*/*/*.yaml
var Files embed.FS
