package status

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/release/decide"
)

// KeyDigests keys the digests in snapshots against which a guess at a Secret's value could be checked.
// Each key is the UID of the revision's record, since whoever may read that Secret has the values anyway.
func KeyDigests(hr *helmv2.HelmRelease, snapshots helmv2.Snapshots, history decide.History) {
	for _, snapshot := range snapshots {
		var revision decide.Revision
		sameRevision := func(r decide.Revision) bool { return r.Number == snapshot.Version }
		if i := slices.IndexFunc(history, sameRevision); i >= 0 {
			revision = history[i]
		}
		secretValues := revision.HasSecretValues(hr)
		if secretValues {
			snapshot.ConfigDigest = decide.KeyedDigest(revision.UID, snapshot.ConfigDigest)
		}
		// The manifest may hold Secrets even if the values don't. Flux needs its own digest to take a release back.
		if secretValues || snapshot.APIVersion == decide.SnapshotFormat {
			snapshot.Digest = decide.KeyedDigest(revision.UID, snapshot.Digest)
		}
	}
}

// NeedsKeying says whether status.lastAttemptedConfigDigest may be a plain digest of values from a Secret,
// as Flux and earlier versions of helmrun wrote it.
func NeedsKeying(hr *helmv2.HelmRelease) bool {
	digest := hr.Status.LastAttemptedConfigDigest
	return digest != "" && !decide.IsKeyed(digest) && decide.ReferencesSecret(hr)
}
