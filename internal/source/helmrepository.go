package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/helmrun/helmrun/internal/platform/failure"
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
		digestOf("index", client.Home.String(), access, r.chart, r.version, r.pin, request.from),
		func(ctx context.Context) (helmrepo.Chart, error) {
			return repository.Find(ctx, client, j.session.began, r.chart, within.From(request.from))
		},
	)
	if err != nil {
		return located{}, err
	}
	entry := indexEntry{Chart: chart, name: r.chart, pinned: digest != "", verifiers: v}
	if entry.pinned && chart.Digest != "" && digest != chart.Digest && !slices.Contains(j.AcceptedDigests, digest) {
		return located{}, failure.New(failure.ArtifactFailed,
			"digest mismatch: the pin is %s, and the index now gives %s@%s the digest %s",
			r.pin, r.chart, chart.Version, chart.Digest)
	}
	entry.Digest = cmp.Or(digest, chart.Digest)
	return j.locateEntry(client, access, request.Repository, entry)
}

func (j *job) locateEntry(
	client *transport.Client,
	access string,
	index Repository,
	entry indexEntry,
) (located, error) {
	var download downloader
	var place string
	var err error
	if entry.URL.Scheme == "oci" {
		download, place, err = j.entryInRegistry(client, access, index, entry)
	} else {
		download, place, err = j.entryOnTheWeb(client, entry)
	}
	if err != nil {
		return located{}, err
	}
	// What the download is held to is part of its key, so that the cache gives nobody what they would have refused.
	demands := []any{entry.verifiers, entry.Digest}
	if len(j.AcceptedDigests) > 0 {
		demands = append(demands, j.AcceptedDigests, entry.pinned)
	}
	found := located{id: digestOf(access, entry.Version, place, entry.Created.Unix(), demands), download: download}
	if entry.Digest != "" {
		found.content = joinPin(entry.Version, entry.Digest)
	}
	return found, nil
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
	case secret.Data != nil && !hasCertificates(secret) && !namesHosts(secret):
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
