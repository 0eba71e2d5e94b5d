// Package version says which release of helmrun a program belongs to.
package version

// `make dist` sets these through the linker. Nothing else writes them.
var (
	// Version is a semantic version with no leading v. It is also the tag of the release's images, chart and bundles.
	// Unset, it is the version of the chart in the checkout.
	Version = "0.1.0"
	// Registry is the HOST[:PORT][/PREFIX] that the release was built to be published in. It may be empty.
	Registry = ""
)
