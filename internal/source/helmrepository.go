package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/helmrepo"
	"github.com/helmrun/helmrun/internal/source/semver"
	"github.com/helmrun/helmrun/internal/source/transport"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// versionQuery asks for the highest version of a chart that a range and a pin allow.
type versionQuery struct{ chart, version, pin string }

// narrow returns the range, narrowed to the pin's version, and the pin's digest.
func (r versionQuery) narrow() (within semver.Range, digest string, err error) {
	if within, err = semver.ParseRange(r.version); err != nil {
		return within, "", fmt.Errorf("chart %s: %w", r.chart, err)
	}
	pinned, digest := splitPin(r.pin)
	if pinned != "" {
		if within, err = within.Pin(versionOfTag(pinned)); err != nil {
			return within, "", outOfRange("%v", err)
		}
	}
	return within, digest, nil
}

// splitPin reads NAME, DIGEST or NAME@DIGEST.
func splitPin(pin string) (name, digest string) {
	if at := strings.LastIndex(pin, "@"); at >= 0 {
		return pin[:at], pin[at+1:]
	}
	if strings.Contains(pin, ":") {
		return "", pin
	}
	return pin, ""
}

func joinPin(name, digest string) string { return strings.Trim(name+"@"+digest, "@") }

func (j *job) locateInHelmRepository(ctx context.Context, request ChartRequest) (located, error) {
	request = j.mirroredRequest(request)
	r, v := versionQuery{request.Chart, request.Version, request.Pin}, request.Verifiers
	if request.Repository.OCI {
		return j.locateInHelmRegistry(ctx, request.Repository, r, v)
	}
	within, digest, err := r.narrow()
	if err != nil {
		return located{}, err
	}
	client, access, err := j.helmClient(ctx, request.Repository)
	if err != nil {
		return located{}, err
	}
	repository := j.session.repository(client.Home, access, j.Origin.Limits.index())
	chart, err := ask(
		ctx,
		j,
		digestOf("index", client.Home.String(), access, r.chart, r.version, r.pin),
		func(ctx context.Context) (helmrepo.Chart, error) {
			return repository.Find(ctx, client, j.session.began, r.chart, within)
		},
	)
	if err != nil {
		return located{}, err
	}
	if digest != "" && chart.Digest != "" && digest != chart.Digest {
		return located{}, failure.New(failure.ArtifactFailed,
			"digest mismatch: the pin is %s, and the index now gives %s@%s the digest %s",
			r.pin, r.chart, chart.Version, chart.Digest)
	}
	if chart.Digest == "" {
		chart.Digest = digest
	}
	if chart.URL, err = j.mirroredChart(chart.URL, client); err != nil {
		return located{}, err
	}
	content := ""
	if chart.Digest != "" {
		content = joinPin(chart.Version, chart.Digest)
	}
	return located{
		id:      digestOf(access, v, chart.Version, transport.Redact(chart.URL), chart.Digest, chart.Created.Unix()),
		content: content,
		download: func(ctx context.Context) (built, error) {
			return timed(ctx, j, func(ctx context.Context) (built, error) {
				return j.downloadChart(ctx, client, r.chart, chart, v)
			})
		},
	}, nil
}

// helmClient also returns a key that changes with the credentials.
func (j *job) helmClient(ctx context.Context, spec Repository) (*transport.Client, string, error) {
	if strings.HasPrefix(spec.URL, "oci://") {
		return nil, "", errors.New("spec.url is a registry's: set spec.type to oci")
	}
	base, err := transport.Parse(spec.URL, "https", "http")
	if err != nil {
		return nil, "", failure.Errorf("%s %w", failure.SourceURL, err)
	}
	client := &transport.Client{Home: base, Login: base.User, PassCredentials: spec.passCredentials}
	base.User = nil
	secret := spec.Credentials
	if spec.moved {
		secret = verify.Secret{}
	}
	if user := j.session.user; user != nil && secret.Data == nil && client.Login == nil {
		// The user's login goes to its own host alone, whatever the repository's files say.
		secret.Label, client.PassCredentials = "the entry in Helm's repositories.yaml", false
		if secret.Data, err = user.Repository(base); err != nil {
			return nil, "", err
		}
	}
	switch login, err := loginIn(secret); {
	case err != nil:
		return nil, "", err
	case login != nil:
		client.Login = login
	case secret.Data != nil && !hasCertificates(secret):
		return nil, "", fmt.Errorf("%s must hold the keys username and password", secret)
	}
	way := routeSpec{Home: base, Certs: spec.Certificates, ShareCertificate: client.PassCredentials}
	if spec.moved {
		way.Home, way.ShareCertificate = nil, false
	}
	// Flux once kept certificates in the Secret of the password, and still reads them there.
	if way.Certs.Data == nil && hasCertificates(secret) {
		way.Certs = secret
	}
	opened, err := j.open(ctx, way)
	client.Transport = opened.Transport
	return client, digestOf(opened.id, client.Login.String()), err
}

func (j *job) downloadChart(
	ctx context.Context,
	client *transport.Client,
	name string,
	chart helmrepo.Chart,
	v Verifiers,
) (built, error) {
	b := built{chart: artifact.Chart{Revision: joinPin(chart.Version, chart.Digest), URL: transport.Redact(chart.URL)}}
	if chart.URL.Scheme != "https" && chart.URL.Scheme != "http" {
		return b, fmt.Errorf(
			"the index puts %s@%s at %s, which is not HTTP: for a registry, use a HelmRepository of type oci",
			name, chart.Version, b.chart.URL)
	}
	var err error
	if b.archive, err = client.Download(ctx, chart.URL, j.Origin.Limits.chart()); err != nil {
		return b, err
	}
	if got := fmt.Sprintf("sha256:%x", sha256.Sum256(b.archive)); chart.Digest != "" && got != chart.Digest {
		return b, fmt.Errorf(
			"digest mismatch: %s has the digest %s, not %s: if the chart was published again, its index must be too",
			b.chart.URL, got, chart.Digest)
	}
	if v.Keyring == nil {
		return b, nil
	}
	provenance, err := client.Download(ctx, provenanceURL(chart.URL), j.Origin.Limits.chart())
	if err != nil && !transport.IsNotFound(err) {
		return b, failure.New(failure.VerificationError, "%w", err)
	}
	b.chart.Verified, err = verify.Provenance(*v.Keyring, name, chart.Version, b.archive, provenance)
	return b, err
}

func provenanceURL(chart *url.URL) *url.URL {
	u := *chart
	if u.Path += ".prov"; u.RawPath != "" {
		u.RawPath += ".prov"
	}
	return &u
}
