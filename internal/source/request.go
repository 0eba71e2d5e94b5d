package source

import (
	"context"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// ChartRequest asks a Helm repository or a registry for a chart. It names no object: a HelmRelease with its source and
// Secrets fills one, and so do a Task's parameters and workspaces, and a chart's dependency.
type ChartRequest struct {
	Repository Repository
	// Version is a range. Pin narrows it, as in Fetch.
	Chart, Version, Pin string
	Verifiers           Verifiers

	// from is a want's From.
	from string
}

// Repository is a Helm repository or a registry, and how to reach it.
type Repository struct {
	URL string
	// OCI says that it is a registry, and Insecure that this may speak plain HTTP.
	OCI, Insecure bool
	// Credentials and Certificates have the keys of a HelmRepository's Secrets. Their Data is nil if there are none.
	Credentials, Certificates verify.Secret

	passCredentials bool
	// provider names the cloud to log in to, if Credentials has no login.
	provider string
	// moved says that URL is a mirror's, on a host that the credentials were not meant for.
	moved bool
}

// FetchChart is Fetch for a chart that no object describes. timeout bounds each exchange with the repository.
func FetchChart(
	ctx context.Context,
	request ChartRequest,
	timeout time.Duration,
	opts Options,
) (artifact.Chart, []byte, error) {
	switch v := request.Verifiers; {
	case len(v.Cosign) > 0 && !request.Repository.OCI:
		return artifact.Chart{}, nil, failure.Stall(failure.Unsupported,
			"cosign signs only charts in a registry: verify the chart %s with PGP keys", request.Chart)
	case v.Notation != nil && !request.Repository.OCI:
		return artifact.Chart{}, nil, failure.Stall(failure.Unsupported,
			"notation signs only charts in a registry: verify the chart %s with PGP keys", request.Chart)
	case v.Notation != nil:
		request.Verifiers.Notation = &verify.Notation{
			Trust: v.Notation.Trust, Repository: chartURL(request.Repository.URL, request.Chart),
		}
	case opts.RequireVerified && len(v.Cosign) == 0 && v.Keyring == nil:
		return artifact.Chart{}, nil, failure.New(failure.VerificationError,
			"the chart %s must be verified: give the keys of its signer", request.Chart)
	}
	j, done := newSoleJob(ctx, opts.want(timeout), newCommons())
	defer done()
	j.request = &request
	// Whoever asks for a digest has named the bytes, whatever an index says of them.
	if _, digest := splitPin(request.Pin); digest != "" {
		j.AcceptedDigests = []string{digest}
	}
	got, err := j.run(ctx, "")
	return got.chart, got.archive, err
}

// repository reads the Secrets of a HelmRepository.
func (get getter) repository(
	ctx context.Context,
	namespace string,
	spec *sourcev1.HelmRepositorySpec,
) (Repository, error) {
	r := Repository{
		URL:             spec.URL,
		OCI:             spec.Type == sourcev1.HelmRepositoryTypeOCI,
		Insecure:        spec.Insecure,
		passCredentials: spec.PassCredentials,
		provider:        spec.Provider,
	}
	var err error
	if r.Credentials, err = get.secret(ctx, secretRef(namespace, spec.SecretRef)); err != nil {
		return r, err
	}
	r.Certificates, err = get.secret(ctx, secretRef(namespace, spec.CertSecretRef))
	return r, err
}
