package source

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// AcceptDigestAnnotation is set on a HelmRelease. It lists the digests of archives that may differ from their index.
const AcceptDigestAnnotation = "helmrun.dev/accept-digest"

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

// acceptedDigests reads the annotation. A digest may be written as sha256sum or Get-FileHash prints it.
func acceptedDigests(hr *helmv2.HelmRelease) ([]string, error) {
	text, ok := hr.Annotations[AcceptDigestAnnotation]
	if !ok {
		return nil, nil
	}
	var digests []string
	for item := range strings.SplitSeq(strings.ToLower(text), ",") {
		hex := strings.TrimPrefix(strings.TrimSpace(item), "sha256:")
		if !sha256Hex.MatchString(hex) {
			return nil, failure.Stall(failure.Unsupported,
				"the annotation %s of %s must be sha256: and 64 hex digits, or several such with commas between them",
				AcceptDigestAnnotation, releaseRef(hr))
		}
		digests = append(digests, "sha256:"+hex)
	}
	return digests, nil
}

// checkDigest holds a download to its entry's digest, and gives it the revision that pins those very bytes.
// For a chart in a registry, the entry may have the digest of the archive or of the manifest.
func (j *job) checkDigest(b *built, entry indexEntry) error {
	got := fmt.Sprintf("sha256:%x", sha256.Sum256(b.archive))
	switch {
	case entry.Digest == "", entry.Digest == got, entry.Digest == b.chart.OCIDigest:
		b.chart.Revision = joinPin(entry.Version, entry.Digest)
	case entry.pinned:
		return fmt.Errorf("digest mismatch: %s has the digest %s, and the pin is %s", b.chart.URL, got, entry.Digest)
	case slices.Contains(j.AcceptedDigests, got):
		b.chart.Revision = joinPin(entry.Version, got)
	default:
		return failure.Errorf(
			"digest mismatch: %s has the digest %s, not %s: "+
				"if the chart was published again, its index must be too. %s",
			b.chart.URL, got, entry.Digest, j.howToAccept(got))
	}
	return nil
}

func (j *job) howToAccept(digest string) failure.Hint {
	const lead = "If you have checked that archive, "
	hint := failure.Hint{
		Text:     lead + "give the HelmRelease the annotation " + AcceptDigestAnnotation + ": " + digest,
		TaskText: lead + "set the parameter digest to " + digest,
	}
	if j.request == nil {
		// A Task has no parameter for a dependency.
		hint.TaskText = lead + "put it in the folder charts"
	}
	return hint
}
