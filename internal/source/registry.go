package source

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/oci"
	"github.com/helmrun/helmrun/internal/source/transport"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// registrySpec is what the two kinds of source that use a registry have in common.
type registrySpec struct {
	Repository
	// chart, if set, follows the URL.
	chart string
	// Only an OCIRepository has these. The account is the identity in a cloud, or else lends its pull secrets.
	proxy   verify.Secret
	account ref
}

func (s registrySpec) parseURL() (name.Repository, error) {
	if s.chart == "" {
		repo, err := oci.ParseURL(s.URL, s.Insecure)
		if err != nil {
			return repo, failure.Errorf("%s %w", failure.SourceURL, err)
		}
		return repo, nil
	}
	repo, err := oci.ParseURL(strings.TrimRight(s.URL, "/")+"/"+s.chart, s.Insecure)
	if err != nil {
		return repo, failure.Errorf("%s with the chart %s %w", failure.SourceURL, s.chart, err)
	}
	return repo, nil
}

// registry is one repository in a registry. It connects only when it has to.
type registry struct {
	job       *job
	name      name.Repository
	insecure  bool
	auth      authn.Authenticator
	transport http.RoundTripper
	id        string
}

func (j *job) registry(ctx context.Context, spec registrySpec) (*registry, error) {
	repo, err := spec.parseURL()
	if err != nil {
		return nil, err
	}
	r := &registry{job: j, name: repo, insecure: spec.Insecure, auth: authn.Anonymous}
	home := certificateHome(repo.RegistryStr(), spec.moved)
	opened, err := j.open(ctx, routeSpec{Home: home, Certs: spec.Certificates, Proxy: spec.proxy})
	if err != nil {
		return nil, err
	}
	r.transport = opened.Transport
	var identity string
	login, err := j.registryLogin(ctx, spec, repo)
	switch {
	case err != nil:
		return nil, err
	case login != nil:
		r.auth = authn.FromConfig(*login)
	case j.session.user != nil:
		r.auth = j.session.user.Registry(repo)
	case cloud.IsProvider(spec.provider) && !spec.moved:
		if identity, err = r.useCloud(ctx, spec); err != nil {
			return nil, err
		}
	}
	r.id = digestOf(oci.URL(repo), spec.Insecure, identity, login, opened.id)
	return r, nil
}

// useCloud logs in with a cloud identity, and returns its ID.
func (r *registry) useCloud(ctx context.Context, spec registrySpec) (string, error) {
	identity, err := r.job.cloudIdentity(ctx, spec.provider, spec.account.Name)
	if err != nil {
		return "", err
	}
	way := cloud.Route{
		Plain:        spec.Insecure,
		OwnAuthority: spec.Certificates.Data != nil,
		OwnProxy:     spec.proxy.Data != nil,
	}
	access, err := identity.Registry(r.name.RegistryStr(), way, r.transport)
	r.auth, r.transport = access.Login, access.Transport
	return identity.ID(), err
}

// registryLogin returns the first login for repo in the source's Secret and its account's pull secrets, or nil.
func (j *job) registryLogin(ctx context.Context, spec registrySpec, repo name.Repository) (*authn.AuthConfig, error) {
	var pullSecrets []corev1.LocalObjectReference
	if spec.account != (ref{}) && !cloud.IsProvider(spec.provider) {
		account, err := j.get(ctx, spec.account)
		if err != nil {
			return nil, err
		}
		pullSecrets = account.(*corev1.ServiceAccount).ImagePullSecrets
	}
	// Flux reads a HelmRepository's Secret as Helm does, and an OCIRepository's as the kubelet does.
	matching := oci.ByPath
	if spec.chart != "" {
		matching = oci.ByHost
	}
	login, err := registryLoginIn(spec.Credentials, repo, spec.moved, matching)
	for _, pull := range pullSecrets {
		if login != nil || err != nil {
			break
		}
		var secret verify.Secret
		if secret, err = j.get.secret(ctx, ref{secretKind, spec.account.Namespace, pull.Name}); err == nil {
			login, err = registryLoginIn(secret, repo, spec.moved, matching)
		}
	}
	return login, err
}

// namesHosts says whether a Secret is a Docker configuration, which says what host each login is for.
func namesHosts(secret verify.Secret) bool {
	return secret.Data[corev1.DockerConfigJsonKey] != nil || secret.Data[corev1.DockerConfigKey] != nil
}

func registryLoginIn(
	secret verify.Secret,
	repo name.Repository,
	moved bool,
	matching oci.Matching,
) (*authn.AuthConfig, error) {
	// A Docker configuration may hold a login for the mirror.
	if secret.Data == nil || moved && !namesHosts(secret) {
		return nil, nil
	}
	for _, key := range []string{corev1.DockerConfigJsonKey, corev1.DockerConfigKey} {
		if config, ok := secret.Data[key]; ok {
			login, err := oci.LoginFrom(config, repo, matching)
			if err != nil {
				return nil, fmt.Errorf("the key %s of %s: %w", key, secret, err)
			}
			return login, nil
		}
	}
	login, err := loginIn(secret)
	if err != nil || login == nil {
		return nil, fmt.Errorf("%s must hold the key %s, or username and password",
			secret, corev1.DockerConfigJsonKey)
	}
	password, _ := login.Password()
	return &authn.AuthConfig{Username: login.Username(), Password: password}, nil
}

func (r *registry) connect(ctx context.Context) (*oci.Repository, error) {
	return ask(ctx, r.job, "connect "+r.id, func(ctx context.Context) (*oci.Repository, error) {
		return oci.Connect(ctx, r.name, r.auth, r.transport, r.insecure)
	})
}

func (r *registry) tags(ctx context.Context) ([]string, error) {
	repo, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	return ask(ctx, r.job, "tags "+r.id, repo.Tags)
}

func (r *registry) digest(ctx context.Context, tag string) (string, error) {
	if !validTag.MatchString(tag) {
		return "", fmt.Errorf("%q is not a valid tag", tag)
	}
	repo, err := r.connect(ctx)
	if err != nil {
		return "", err
	}
	return ask(ctx, r.job, "digest "+r.id+tag, func(ctx context.Context) (string, error) {
		return repo.Digest(ctx, tag)
	})
}

// pull is one manifest, and how to make a chart of it.
type pull struct {
	tag, digest, mediaType string
	// name and version are what an index lists it as. Without them, the repository and the tag say what is signed.
	name, version string
	// extract repacks the layer, less what ignore names.
	extract bool
	ignore  string
}

func (r *registry) locate(p pull, v Verifiers) (located, error) {
	if _, err := v1.NewHash(p.digest); err != nil {
		return located{}, fmt.Errorf("%q is not a digest, which is sha256: and 64 hex digits", p.digest)
	}
	return located{
		id: digestOf(r.id, p.tag, p.digest, v), content: joinPin(p.tag, p.digest),
		download: func(ctx context.Context) (built, error) {
			return timed(ctx, r.job, func(ctx context.Context) (built, error) { return r.download(ctx, p, v) })
		},
	}, nil
}

// download goes by digest from the signature to the layer, so what is verified is what is returned.
func (r *registry) download(ctx context.Context, p pull, v Verifiers) (built, error) {
	b := built{chart: artifact.Chart{OCIDigest: p.digest, Revision: joinPin(p.tag, p.digest), URL: oci.URL(r.name)}}
	most := r.job.Origin.Limits.chart()
	repo, err := r.connect(ctx)
	if err != nil {
		return b, failure.New(failure.SourceNotReady, "%w", err)
	}
	// Registries count this request as a pull, so a source's status shares it with the releases.
	layers, err := ask(ctx, r.job, "layers "+r.id+p.digest, func(ctx context.Context) (oci.Layers, error) {
		return repo.Layers(ctx, p.digest)
	})
	if transport.IsNotFound(err) {
		return b, failure.New(failure.SourceNotReady, "%w: there is no such digest", err)
	} else if err != nil {
		return b, err
	}
	if err := v.inRegistry(ctx, repo, r.transport, &b.chart); err != nil {
		return b, err
	}
	layer, err := layers.Select(p.mediaType)
	if err != nil {
		return b, fmt.Errorf("%s@%s: %w: correct spec.layerSelector", b.chart.URL, p.digest, err)
	}
	if r.job.Probe {
		return b, nil
	}
	if b.archive, err = repo.Download(ctx, layer, most); err != nil {
		return b, err
	}
	if v.Keyring != nil {
		said, err := r.verifyProvenance(ctx, repo, layers, p, b.archive, *v.Keyring)
		if err != nil {
			return b, err
		}
		b.chart.Verified = sentences(b.chart.Verified, said)
	}
	if p.extract {
		if b.archive, err = repack(b.archive, most, dropIgnored(p.ignore), nil); err != nil {
			return b, fmt.Errorf("chart from %s at %s: %w", b.chart.URL, b.chart.Revision, err)
		}
	}
	return b, nil
}

func (r *registry) verifyProvenance(
	ctx context.Context,
	repo *oci.Repository,
	layers oci.Layers,
	p pull,
	data []byte,
	keyring verify.Secret,
) (string, error) {
	most := r.job.Origin.Limits.chart()
	var provenance []byte
	if layer, missing := layers.Select(verify.ProvenanceMediaType); missing == nil {
		var err error
		if provenance, err = repo.Download(ctx, layer, most); err != nil {
			return "", failure.New(failure.VerificationError, "%w", err)
		}
	}
	signed := cmp.Or(p.version, versionOfTag(p.tag))
	// A digest, or a tag such as latest, asks for no version in particular.
	if p.version == "" && !isVersionTag(p.tag) {
		loaded, err := archive.Load(data, most)
		if err != nil {
			return "", err
		}
		signed = loaded.Metadata.Version
	}
	return verify.Provenance(keyring, cmp.Or(p.name, path.Base(r.name.RepositoryStr())), signed, data, provenance)
}
