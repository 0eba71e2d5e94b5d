package source

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/helmrepo"
	"github.com/helmrun/helmrun/internal/source/oci"
	"github.com/helmrun/helmrun/internal/source/transport"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// indexEntry is a chart that an index lists, and what its download is held to.
type indexEntry struct {
	helmrepo.Chart
	name string
	// pinned says that Digest is a pin's, so that no other will do.
	pinned    bool
	verifiers Verifiers
}

// entryOnTheWeb returns how to download an entry from an HTTP URL, and that URL after any mirror.
func (j *job) entryOnTheWeb(client *transport.Client, entry indexEntry) (downloader, string, error) {
	var err error
	if entry.URL, err = j.mirroredChart(entry.URL, client); err != nil {
		return nil, "", err
	}
	return func(ctx context.Context) (built, error) {
		return timed(ctx, j, func(ctx context.Context) (built, error) { return j.downloadEntry(ctx, client, entry) })
	}, transport.Redact(entry.URL), nil
}

func (j *job) downloadEntry(ctx context.Context, client *transport.Client, entry indexEntry) (built, error) {
	b := built{chart: artifact.Chart{URL: transport.Redact(entry.URL)}}
	if entry.URL.Scheme != "https" && entry.URL.Scheme != "http" {
		return b, fmt.Errorf("the index puts %s@%s at %s, which does not begin with https://, http:// or oci://",
			entry.name, entry.Version, b.chart.URL)
	}
	var err error
	if b.archive, err = client.Download(ctx, entry.URL, j.Origin.Limits.chart()); err != nil {
		return b, err
	}
	if err := j.checkDigest(&b, entry); err != nil || entry.verifiers.Keyring == nil {
		return b, err
	}
	provenance, err := client.Download(ctx, provenanceURL(entry.URL), j.Origin.Limits.chart())
	if err != nil && !transport.IsNotFound(err) {
		return b, failure.New(failure.VerificationError, "%w", err)
	}
	b.chart.Verified, err = verify.Provenance(
		*entry.verifiers.Keyring, entry.name, entry.Version, b.archive, provenance,
	)
	return b, err
}

func provenanceURL(chart *url.URL) *url.URL {
	u := *chart
	if u.Path += ".prov"; u.RawPath != "" {
		u.RawPath += ".prov"
	}
	return &u
}

var registryCredentials = failure.Hint{
	Field: failure.SourceSecretRef,
	Text: "the repository's password goes to a registry on another host only with passCredentials, " +
		"so give the registry's own in the key " + corev1.DockerConfigJsonKey + " of that Secret",
	TaskText: "the repository's password goes to no other host, so give the registry itself as the parameter repo",
}

// entryInRegistry is entryOnTheWeb for an oci:// URL. It returns a key of the URL and of the login for it.
// The registry is asked nothing until the download, since the index alone says what is new.
func (j *job) entryInRegistry(
	client *transport.Client,
	access string,
	index Repository,
	entry indexEntry,
) (downloader, string, error) {
	address, tag, digest := splitReference(entry.URL)
	moved, insecure := false, index.Insecure
	if !j.Origin.Mirrors.Serves(address) {
		original := address
		address, moved = j.Origin.Mirrors.Rewrite(original)
		address, insecure = asRegistry(address, address != original, insecure && !moved)
	}
	repo, err := oci.ParseURL(address, insecure)
	if err != nil {
		return nil, "", failure.Errorf("the index puts %s@%s at %s, which %w",
			entry.name, entry.Version, transport.Redact(entry.URL), err)
	}
	if moved {
		keepCredentialsHome(client)
	}
	reg, withheld, err := j.registryOfIndex(client, access, index, repo, insecure)
	if err != nil {
		return nil, "", err
	}
	p := pull{tag: tagOfVersion(cmp.Or(tag, entry.Version)), digest: digest, name: entry.name, version: entry.Version}
	return func(ctx context.Context) (built, error) {
		b, err := reg.downloadTag(ctx, p, entry.verifiers)
		if transport.IsDenied(err) {
			if withheld {
				err = failure.Errorf("%w; %s", err, registryCredentials)
			}
			err = failure.New(failure.SourceNotReady, "%w", err)
		}
		if err == nil {
			err = j.checkDigest(&b, entry)
		}
		// As with any entry of an index, only a new version is an upgrade.
		b.chart.OCIDigest = ""
		return b, err
	}, digestOf(reg.id, p.tag, p.digest), nil
}

// splitReference reads oci://HOST/PATH[:TAG][@DIGEST].
func splitReference(u *url.URL) (repository, tag, digest string) {
	rest, digest, _ := strings.Cut(u.Path, "@")
	path, tag, _ := strings.Cut(rest, ":")
	return ociScheme + u.Host + path, tag, digest
}

// registryOfIndex reaches a registry that an index names, with the index's certificates.
// The index's password goes where it would for an HTTP URL. withheld says that there is one, and that it doesn't.
func (j *job) registryOfIndex(
	client *transport.Client,
	access string,
	index Repository,
	repo name.Repository,
	insecure bool,
) (r *registry, withheld bool, err error) {
	isHome := func(scheme string) bool {
		return transport.SameHost(client.Home, &url.URL{Scheme: scheme, Host: repo.RegistryStr()})
	}
	// A password that the index got over TLS must not fall back to plain HTTP.
	if client.Home.Scheme == "https" && isHome("https") {
		insecure = false
	}
	var login *authn.AuthConfig
	if namesHosts(index.Credentials) {
		if login, err = registryLoginIn(index.Credentials, repo, false, oci.ByHost); err != nil {
			return nil, false, err
		}
	}
	mayHavePassword := client.PassCredentials || isHome("https") || isHome("http")
	if login == nil && client.Login != nil && mayHavePassword {
		password, _ := client.Login.Password()
		login = &authn.AuthConfig{Username: client.Login.Username(), Password: password}
	}
	r = &registry{job: j, name: repo, insecure: insecure, auth: authn.Anonymous, transport: client.Transport}
	if login != nil {
		r.auth = authn.FromConfig(*login)
	} else if j.session.user != nil {
		r.auth = j.session.user.Registry(repo)
	}
	r.id = digestOf(oci.URL(repo), insecure, login, access, client.PassCredentials)
	return r, login == nil && client.Login != nil, nil
}

// downloadTag is download for a pull that may have no digest yet.
func (r *registry) downloadTag(ctx context.Context, p pull, v Verifiers) (b built, err error) {
	if p.digest == "" {
		if p.digest, err = r.digest(ctx, p.tag); err != nil {
			return b, err
		}
	}
	found, err := r.locate(p, v)
	if err != nil {
		return b, err
	}
	return found.download(ctx)
}
