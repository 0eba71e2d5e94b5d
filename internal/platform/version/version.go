// Package version says which release of helmrun a binary belongs to.
package version

import (
	"cmp"
	"regexp"
	"runtime/debug"
	"strings"
)

// Default is the version of a build that names none. It is the chart's in the checkout.
const Default = "0.2.0"

// `make dist` sets these through the linker. Nothing else writes them.
var (
	linked string
	// Registry is the HOST[:PORT][/PREFIX] that the release was built to be published in. It may be empty.
	Registry string
)

// Version is a semantic version with no leading v. It is also the tag of the release's images, chart and bundles.
// commit is set for a `go install` of a commit that is no release.
var Version, commit = choose(linked, moduleVersion())

// String is the version as people are shown it.
func String() string {
	if commit == "" {
		return Version
	}
	return Version + "+" + commit
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}

// pseudo is how Go ends the version of a commit that has no tag.
var pseudo = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)

// choose takes no pseudo-version for the release, since no registry has images of that tag.
func choose(linked, module string) (version, commit string) {
	module, isVersion := strings.CutPrefix(module, "v")
	if linked != "" || !isVersion {
		return cmp.Or(linked, Default), ""
	}
	version, dirty, _ := strings.Cut(module, "+")
	if match := pseudo.FindStringSubmatch(version); match != nil {
		version, commit = Default, match[1]
	}
	return version, strings.Trim(commit+"."+dirty, ".")
}
