package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/oci"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// anyChart completes the URL of a registry, for the rules that go by a chart's whole URL. It is never sent.
const anyChart = "chart"

// poll is run, or probe if no chart is asked for.
func (j *job) poll(ctx context.Context, known string) (built, error) {
	if j.Probe {
		return j.probe(ctx, known)
	}
	return j.run(ctx, known)
}

// probe finds a source's revision and checks its signatures. It treats known and the key as run does.
// The source need hold no chart.
func (j *job) probe(ctx context.Context, known string) (_ built, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("its data could not be read: %v", fault)
		}
		if err != nil {
			err = j.fail(failure.SourceNotReady, j.classify(err))
		}
	}()
	if j.Origin.Helm != nil {
		found, err := j.probeHelmRepository(ctx)
		if err != nil {
			return built{}, err
		}
		return built{key: digestOf(found), chart: found}, nil
	}
	found, err := j.locate(ctx)
	if err != nil {
		return built{}, err
	}
	b := built{key: found.id}
	if b.key != known && j.Origin.needsMoreThanListing() {
		downloaded, err := found.download(ctx)
		if err != nil {
			return b, err
		}
		checked := downloaded.chart
		b.chart.Verified, b.chart.VerifiedUntil = checked.Verified, checked.VerifiedUntil
		b.chart.RecheckAt = checked.RecheckAt
	}
	// Flux's revision leaves out included repositories.
	b.chart.Revision, _, _ = strings.Cut(found.content, includeSeparator)
	return b, nil
}

// needsMoreThanListing says that a listing doesn't show whether the source has what its spec asks for.
// A probe then takes a checkout of Git, or a manifest and its signatures from a registry.
func (o origin) needsMoreThanListing() bool {
	if o.Git == nil {
		return o.OCI != nil
	}
	namesCommit := o.Git.Reference != nil && o.Git.Reference.Commit != ""
	return namesCommit || o.Git.Verification != nil || len(o.Git.Include) > 0
}

func (j *job) probeHelmRepository(ctx context.Context) (artifact.Chart, error) {
	repository, err := j.get.repository(ctx, j.Origin.Ref.Namespace, j.Origin.Helm)
	if err != nil {
		return artifact.Chart{}, err
	}
	request := j.mirroredRequest(ChartRequest{Repository: repository, Chart: anyChart})
	if request.Repository.OCI {
		return j.probeRegistry(ctx, request)
	}
	client, access, err := j.helmClient(ctx, request.Repository)
	if err != nil {
		return artifact.Chart{}, err
	}
	index := j.session.repository(client.Home, access, j.Origin.Limits.index())
	revision, err := timed(ctx, j, func(ctx context.Context) (string, error) {
		return index.Revision(ctx, client, j.session.began)
	})
	return artifact.Chart{Revision: revision}, err
}

// probeRegistry logs in, which is all that can be done without a chart's name. There is no revision.
func (j *job) probeRegistry(ctx context.Context, request ChartRequest) (artifact.Chart, error) {
	r, err := j.registry(ctx, registrySpec{Repository: request.Repository, chart: request.Chart})
	if err != nil {
		return artifact.Chart{}, err
	}
	return timed(ctx, j, func(ctx context.Context) (artifact.Chart, error) {
		found := artifact.Chart{URL: ociScheme + r.name.RegistryStr()}
		return found, oci.Login(ctx, r.name.Registry, r.auth, r.transport, r.insecure)
	})
}

// classify gives Flux's reasons to the failures that lie in the source's spec or Secrets.
func (j *job) classify(err error) error {
	if invalid := j.Origin.checkURL(); invalid != nil {
		return failure.Stall(failure.Reason(sourcev1.URLInvalidReason), "%s %w", failure.SourceURL, invalid)
	}
	missing, ok := errors.AsType[missingError](err)
	switch {
	case !ok || missing.Kind == sourcev1.GitRepositoryKind:
		return err
	case missing.ref == j.Origin.keysSecret():
		return failure.New(failure.VerificationError, "%w", err)
	}
	return failure.New(failure.Reason(sourcev1.AuthenticationFailedReason), "%w", err)
}

func (o origin) checkURL() (err error) {
	switch {
	case o.OCI != nil:
		_, err = oci.ParseURL(o.OCI.URL, false)
	case o.isHelmRegistry():
		_, err = oci.ParseURL(strings.TrimRight(o.Helm.URL, "/")+"/"+anyChart, false)
	case o.Helm != nil && strings.HasPrefix(o.Helm.URL, ociScheme):
		err = errors.New("is a registry's: set spec.type to oci")
	case o.Helm != nil:
		_, err = transport.Parse(o.Helm.URL, "https", "http")
	}
	return err
}

// keysSecret names the Secret that the source's spec.verify reads, if any.
func (o origin) keysSecret() ref {
	switch {
	case o.Git != nil && o.Git.Verification != nil:
		return secretRef(o.Ref.Namespace, &o.Git.Verification.SecretRef)
	case o.OCI != nil && o.OCI.Verify != nil:
		return secretRef(o.Ref.Namespace, cmp.Or(o.OCI.Verify.SecretRef, o.OCI.Verify.TrustedRootSecretRef))
	}
	return ref{}
}

// shed frees the checkout and the indexes, and keeps what a conditional request needs.
func (m *memory) shed() {
	m.mu.Lock()
	indexes, latest := slices.Collect(maps.Values(m.indexes)), m.latest
	m.latest = nil
	m.mu.Unlock()
	latest.release()
	for _, kept := range indexes {
		kept.Shed()
	}
}
