// Package oci reads charts from a registry.
package oci

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	registrytransport "github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/limit"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// Media types of Helm's layers.
const (
	ChartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
)

// ParseURL reads oci://host/path. Its errors quote nothing of it.
func ParseURL(url string, insecure bool) (name.Repository, error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(url), "oci://")
	host, path, _ := strings.Cut(strings.TrimRight(rest, "/"), "/")
	switch {
	case !ok || host == "" || path == "":
		return name.Repository{}, errors.New("must have the form oci://host/path")
	case strings.Contains(host, "@"):
		return name.Repository{}, failure.Errorf("must hold no credentials: %s",
			failure.Hintf("put them in %s", failure.SourceSecretRef))
	case strings.ContainsAny(path, ":@"):
		return name.Repository{}, errors.New("must hold no tag or digest: give that in ref, or as the chart's version")
	}
	var options []name.Option
	if bare, _, err := net.SplitHostPort(host); insecure || err == nil && isLoopback(bare) {
		options = append(options, name.Insecure)
	}
	// Parsed as one name, a host with no dot would be taken for a Docker Hub account.
	registry, badHost := name.NewRegistry(host, options...)
	_, badPath := name.NewRepository("registry.invalid/" + path)
	// With .., a chart's name would carry the repository's credentials to any other in the registry.
	if badHost != nil || badPath != nil || slices.Contains(strings.Split(path, "/"), "..") {
		return name.Repository{}, errors.New(
			"is not a valid repository: its path takes lower-case letters, digits and ._-/, and no step upwards",
		)
	}
	return registry.Repo(path), nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// URL writes a repository as users do.
func URL(repo name.Repository) string {
	return "oci://" + repo.RegistryStr() + "/" + repo.RepositoryStr()
}

// Repository is a connection to one repository. It renews its token as needed, and is safe for concurrent use.
type Repository struct {
	Name      name.Repository
	transport http.RoundTripper
}

// Connect logs in. Plain HTTP is used only if insecure is set, or on loopback.
func Connect(
	ctx context.Context,
	repo name.Repository,
	auth authn.Authenticator,
	base http.RoundTripper,
	insecure bool,
) (*Repository, error) {
	r := &Repository{Name: repo}
	var err error
	r.transport, err = registrytransport.NewWithContext(
		ctx,
		repo.Registry,
		auth,
		registrytransport.NewUserAgent(guard{base, repo.Registry, insecure}, transport.UserAgent),
		[]string{repo.Scope(registrytransport.PullScope)},
	)
	if err != nil {
		return nil, r.explain("", err)
	}
	return r, nil
}

// guard undoes the library's habit of falling back to plain HTTP for private addresses, knows a web page,
// and bounds answers.
type guard struct {
	base     http.RoundTripper
	registry name.Registry
	insecure bool
}

var (
	errPlainHTTP = failure.Errorf("the registry speaks plain HTTP: %s",
		failure.Hintf("set %s to allow that", failure.SourceInsecure))
	errPage = failure.Errorf("the server answers with a web page, not as a registry: %s", transport.CheckURL)
)

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "https" && !g.insecure && !isLoopback(req.URL.Hostname()) {
		return nil, errPlainHTTP
	}
	resp, err := g.base.RoundTrip(req)
	// Real registries are careless about the type of other answers.
	wantsJSON := strings.Contains(req.URL.Path, "/manifests/") || strings.HasSuffix(req.URL.Path, "/tags/list")
	if err == nil && wantsJSON && resp.StatusCode == http.StatusOK &&
		strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		_ = resp.Body.Close()
		return nil, errPage
	}
	if err == nil {
		alignNextLink(req.URL, resp.Header, g.registry)
		resp.Body = charged(req.Context(), resp.Body)
	}
	return resp, err
}

// Options lets another library use this connection.
func (r *Repository) Options(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithTransport(r.transport)}
}

// Tags lists the repository's tags.
func (r *Repository) Tags(ctx context.Context) ([]string, error) {
	tags, err := remote.List(r.Name, r.Options(Bounded(ctx))...)
	if err != nil {
		return nil, r.explain("", err)
	}
	return tags, nil
}

// Digest returns the digest of the manifest that a tag names now.
func (r *Repository) Digest(ctx context.Context, tag string) (string, error) {
	// Registries don't count a HEAD as a pull, but some leave the digest out of it, and some refuse it.
	// Nexus may answer 404 for a tag that it has.
	head, err := remote.Head(r.Name.Tag(tag), r.Options(ctx)...)
	if err == nil {
		return head.Digest.String(), nil
	}
	refusal, refused := errors.AsType[*registrytransport.Error](err)
	if refused && refusal.StatusCode == http.StatusTooManyRequests {
		return "", r.explain(":"+tag, err)
	}
	got, err := remote.Get(r.Name.Tag(tag), r.Options(ctx)...)
	if err != nil {
		return "", r.explain(":"+tag, err)
	}
	return got.Digest.String(), nil
}

// Layers are the layers of one manifest.
type Layers []v1.Descriptor

// Layers returns the layers of the manifest with the given digest, which is checked.
func (r *Repository) Layers(ctx context.Context, digest string) (Layers, error) {
	got, err := remote.Get(r.Name.Digest(digest), r.Options(ctx)...)
	if err != nil {
		return nil, r.explain("@"+digest, err)
	}
	manifest, err := v1.ParseManifest(bytes.NewReader(got.Manifest))
	// The digest of a schema 1 manifest is taken on the registry's word.
	if err != nil || got.MediaType.IsSchema1() || len(manifest.Layers) == 0 {
		return nil, fmt.Errorf("%s@%s is not a chart: it is a %s with no layers", URL(r.Name), digest, got.MediaType)
	}
	return manifest.Layers, nil
}

// Select returns the first layer of a media type. With none given, it is Helm's chart layer, or else the first.
func (l Layers) Select(mediaType string) (v1.Descriptor, error) {
	wanted := []string{mediaType}
	if mediaType == "" {
		wanted = []string{ChartLayer, legacyChartLayer, string(l[0].MediaType)}
	}
	for _, want := range wanted {
		if i := slices.IndexFunc(l, func(d v1.Descriptor) bool { return string(d.MediaType) == want }); i >= 0 {
			return l[i], nil
		}
	}
	var have []string
	for _, layer := range l {
		have = append(have, string(layer.MediaType))
	}
	return v1.Descriptor{}, fmt.Errorf("there is no layer of type %s, only %s",
		mediaType, strings.Join(slices.Compact(have), ", "))
}

// Download returns a layer's bytes, checked against its digest.
func (r *Repository) Download(ctx context.Context, layer v1.Descriptor, most limit.Limit) (data []byte, err error) {
	err = transport.Whole(func() error {
		if data, err = r.download(ctx, layer, most); err != nil {
			return r.explain(", layer "+layer.Digest.String(), err)
		}
		return nil
	})
	return data, err
}

func (r *Repository) download(ctx context.Context, layer v1.Descriptor, most limit.Limit) ([]byte, error) {
	if err := most.Check("it", layer.Size); err != nil {
		return nil, err
	}
	// A limit at the very top of the range must not overflow.
	ctx = withBudget(ctx, max(most.Bytes, most.Bytes+maxAnswers))
	blob, err := remote.Layer(r.Name.Digest(layer.Digest.String()), r.Options(ctx)...)
	if err != nil {
		return nil, err
	}
	body, err := blob.Compressed()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return most.ReadAll("it", body)
}

// explain names the repository before the cause of err.
func (r *Repository) explain(what string, err error) error {
	return failure.Errorf("%s%s: %w", URL(r.Name), what, causeOf(r.Name.Registry, err))
}

// causeOf drops whatever text the registry sent, which may echo credentials.
func causeOf(registry name.Registry, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	refusal, refused := errors.AsType[*registrytransport.Error](err)
	switch {
	case untrusted, transport.IsTLSAlert(err):
		err = transport.Explain(err)
	case refused:
		err = transport.Refusal(refusal.StatusCode)
	case errors.Is(err, http.ErrSchemeMismatch) && (registry.Scheme() == "https" || errors.Is(err, errPlainHTTP)):
		err = errPlainHTTP
	case isMissingToken(err):
		err = errors.New("the registry's token service gave no token")
	case isDigestMismatch(err):
		err = fmt.Errorf("digest mismatch: %w", err)
	default:
		err = transport.Explain(err)
	}
	return err
}

// isMissingToken reads go-containerregistry's text, as it has no type for this error.
func isMissingToken(err error) bool {
	return strings.Contains(err.Error(), "no token in bearer response")
}

// isDigestMismatch reads go-containerregistry's text, as it exports no type for a wrong layer or manifest.
func isDigestMismatch(err error) bool {
	text := err.Error()
	return strings.Contains(text, "error verifying") || strings.Contains(text, "does not match requested digest")
}
