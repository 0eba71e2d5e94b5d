package chartref

import (
	"context"
	"fmt"
	"maps"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/transport"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// anyVersion admits pre-releases too.
const anyVersion = ">=0.0.0-0"

// fromRepository fetches from a Helm repository or a registry.
func (f *fetcher) fromRepository(ctx context.Context, got *Fetched) error {
	repository, err := f.repository(f.Repo)
	if err != nil {
		return fmt.Errorf("the parameter repo %w. For Git, begin it with git+ or ssh://", err)
	}
	request := source.ChartRequest{Repository: repository, Chart: f.Chart.Chart, Version: f.Version, Pin: f.Digest}
	if f.Version == "" && f.Digest != "" && repository.OCI {
		request.Version = anyVersion
	}
	if request.Verifiers, err = f.keys.verifiers(repository.OCI); err != nil {
		return err
	}
	if got.Chart, got.Archive, err = source.FetchChart(ctx, request, f.Timeout, f.opts); err != nil {
		return failure.Errorf("fetching from %s: %w", failure.Object(transport.Scrub(f.Repo)), err)
	}
	return nil
}

// repository describes how to reach the chart's repository, or that of a dependency.
func (f *fetcher) repository(address string) (source.Repository, error) {
	u, err := transport.Parse(address, "https", "http", "oci")
	if err != nil {
		return source.Repository{}, err
	}
	repository := source.Repository{
		URL:         address,
		OCI:         u.Scheme == "oci",
		Insecure:    f.PlainHTTP,
		Credentials: verify.Secret{Label: f.Credentials.String(), Data: f.logins.of(u)},
	}
	certs := maps.Clone(f.certs)
	if !f.logins.isHome(u) {
		// The client certificate is for the chart's own repository alone.
		delete(certs, "tls.crt")
		delete(certs, "tls.key")
	}
	if len(certs) > 0 {
		repository.Certificates = verify.Secret{Label: f.CA.String(), Data: certs}
	}
	return repository, nil
}
