package artifact

import (
	"strconv"
	"strings"
)

// fluxDigestLength is how many digits of a digest Flux puts in a chart's version.
const fluxDigestLength = 12

// HasVersion says whether version is this chart's, as helmrun or Flux would write it. Flux replaces the build metadata
// by an OCI digest, and adds the generation of its HelmChart where values files are used.
func (c Chart) HasVersion(version string) bool {
	if version == c.Version {
		return true
	}
	core, build, _ := strings.Cut(version, "+")
	ownCore, ownBuild, _ := strings.Cut(c.Version, "+")
	if strings.TrimPrefix(core, "v") != strings.TrimPrefix(ownCore, "v") {
		return false
	}
	if _, hex, _ := strings.Cut(c.OCIDigest, ":"); len(build) == fluxDigestLength && strings.HasPrefix(hex, build) {
		return true
	}
	generation := strings.TrimPrefix(build, ownBuild+".")
	// 31 bits, so that a commit of twelve decimal digits does not pass for a generation.
	_, err := strconv.ParseUint(generation, 10, 31)
	return c.Variant != "" && err == nil
}
