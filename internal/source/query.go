package source

import (
	"context"
	"encoding/json"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// Query returns a digest of what hr asks of its source, and of the checks and keys that its chart must pass.
// It contacts no source, and depends on no credential. It is stored with a chart's copy: if the way that it is made
// changes, no copy stands in for a source until its release's next revision.
func Query(ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, opts Options) (string, error) {
	w, err := describe(ctx, reading(objects), hr, "", opts)
	if err != nil {
		return "", err
	}
	// These say how a source is reached, and an operator may well change them while it is down.
	o := &w.Origin
	o.Timeout, o.Limits, o.Mirrors = 0, Limits{}, nil
	switch {
	case o.Helm != nil:
		o.Helm.Timeout = nil
	case o.OCI != nil:
		o.OCI.Timeout = nil
	case o.Git != nil:
		o.Git.Timeout = nil
	case o.Bucket != nil:
		o.Bucket.Timeout = nil
	}
	parts, err := (&job{want: w, get: reading(objects)}).questionParts(ctx)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(parts)
	return digestOf(transport.Scrub(string(text))), err
}

// IsOutage says whether an error of a poll or a fetch leaves the last good chart in use. A refusal does not.
func IsOutage(err error) bool {
	described := failure.Of(err, failure.SourceNotReady)
	return described != nil && !described.Stalled && described.Reason != failure.VerificationError
}
