// Package bucket reads a source from an S3-compatible store, Google Cloud Storage or Azure Blob Storage.
package bucket

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/ignore"
)

const (
	// DefaultMaxSize is the limit when Options.MaxSize is zero.
	DefaultMaxSize = 1 << 30
	// objectOverhead is charged for each object, so that the limit also bounds a flood of empty ones.
	objectOverhead = 256
)

// Options is a Bucket's spec, with its Secrets read.
type Options struct {
	// Provider is gcp, azure, or anything else for S3.
	Provider string
	// Endpoint is a host, with a port if need be. For GCP and Azure it may be a URL.
	Endpoint string
	Bucket   string
	Region   string
	// Prefix selects objects. It stays in their file names, as in Flux.
	Prefix string
	// Insecure means plain HTTP.
	Insecure bool
	// Ignore is spec.ignore. It applies after the .sourceignore at the bucket's root.
	Ignore string

	// The first of these four that is not nil authorizes the requests. With none, they are anonymous.

	// Secret is the data of spec.secretRef, in the provider's layout. Give an empty Secret as an empty map, not nil.
	Secret map[string][]byte
	STS    *STS
	// Credentials returns an identity's keys for S3. It is called for each request, so it should cache.
	Credentials func(context.Context) (Keys, error)
	// Token is the same for GCP and Azure.
	Token TokenFunc

	// Tokens keeps those that the Secret's key is traded for, under TokenKey. Nil keeps them for one listing.
	Tokens   *cloud.Cache
	TokenKey string

	// Transport carries the CA, client certificate, proxy and retries. Nil means http.DefaultTransport.
	Transport http.RoundTripper
	// MaxSize is the flag --max-checkout-size.
	MaxSize int64
}

// URL names the bucket in messages. It holds no credentials.
func (o Options) URL() string { return o.Base() + "/" + o.Bucket }

// Base is URL without the bucket.
func (o Options) Base() string {
	scheme, address := o.splitEndpoint()
	address, _, _ = strings.Cut(address, "?")
	address = address[strings.LastIndex(address, "@")+1:]
	return scheme + "://" + strings.TrimSuffix(address, "/")
}

// splitEndpoint takes the scheme from Insecure, if the endpoint has none.
func (o Options) splitEndpoint() (scheme, address string) {
	endpoint := strings.TrimSpace(o.Endpoint)
	for _, scheme := range []string{"https", "http"} {
		if address, ok := strings.CutPrefix(endpoint, scheme+"://"); ok {
			return scheme, address
		}
	}
	if o.Insecure {
		return "http", endpoint
	}
	return "https", endpoint
}

// EndpointURL returns the endpoint with its scheme. Its query may hold a SAS token, so its error quotes nothing.
func (o Options) EndpointURL() (*url.URL, error) {
	scheme, address := o.splitEndpoint()
	endpoint, err := url.Parse(scheme + "://" + address)
	if err != nil || endpoint.Hostname() == "" || endpoint.User != nil || strings.HasPrefix(endpoint.Path, "//") {
		return nil, errors.New("spec.endpoint must be a host or an https:// URL, with no password")
	}
	return endpoint, nil
}

// store is one provider's API for one bucket.
type store interface {
	// objects yields all that have the prefix, and stops at its first error.
	objects(ctx context.Context) iter.Seq2[object, error]
	// open returns an object's bytes as they are stored, or errNoObject, or ErrChanged if it is not as listed.
	open(ctx context.Context, o object) (io.ReadCloser, error)
}

type object struct {
	key, etag string
	size      int64

	// Only GCP's objects have these.
	generation int64
	gzipped    bool
}

// isListed is false for the one object that is read before the listing, and so by its key alone.
func (o object) isListed() bool { return o.key != ignore.File }

// Listing is a bucket's content at one moment.
type Listing struct {
	// Revision is Flux's: "sha256:" and the digest of the sorted "key etag" lines of the objects that are not ignored.
	Revision string

	opts    Options
	store   store
	objects []object
}

// List finds the bucket's revision without downloading anything but its .sourceignore.
func List(ctx context.Context, opts Options) (*Listing, error) {
	opts.MaxSize = cmp.Or(opts.MaxSize, DefaultMaxSize)
	opts.Transport = cmp.Or(opts.Transport, http.DefaultTransport)
	opts.Tokens = cmp.Or(opts.Tokens, &cloud.Cache{})
	listing := &Listing{opts: opts}
	err := listing.fill(ctx)
	if region := regionIn(err); region != "" && region != opts.Region {
		opts.Region = region
		listing = &Listing{opts: opts}
		err = listing.fill(ctx)
	}
	if err != nil {
		return nil, listing.explain(ctx, err)
	}
	return listing, nil
}

func (l *Listing) fill(ctx context.Context) (err error) {
	if l.store, err = connect(ctx, l.opts); err != nil {
		return err
	}
	rules, err := l.ignoreRules(ctx)
	if err != nil {
		return err
	}
	left := l.opts.MaxSize
	for o, err := range l.store.objects(ctx) {
		switch {
		case err != nil:
			return err
		case strings.HasSuffix(o.key, "/"), o.key == ignore.File, rules.Ignores(o.key):
			continue
		case !fs.ValidPath(o.key) || o.key == ".":
			return fmt.Errorf("the key %q is not a path inside the bucket: delete the object, "+
				"or leave it out with spec.prefix or spec.ignore",
				o.key)
		case o.size < 0 || o.size > left-objectOverhead:
			return failure.New(failure.ArtifactFailed,
				"its objects are larger than %s: narrow them with spec.prefix or spec.ignore, "+
					"or raise --max-checkout-size",
				bytesize.Format(l.opts.MaxSize))
		}
		left -= o.size + objectOverhead
		l.objects = append(l.objects, o)
	}
	// S3's iterator ends without an error when its context does, and half a listing must not pass for a revision.
	if err := ctx.Err(); err != nil {
		return err
	}

	slices.SortFunc(l.objects, func(a, b object) int { return strings.Compare(a.key, b.key) })
	digest := sha256.New()
	for _, o := range l.objects {
		fmt.Fprintf(digest, "%s %s\n", o.key, o.etag)
	}
	l.Revision = fmt.Sprintf("sha256:%x", digest.Sum(nil))
	return nil
}

func connect(ctx context.Context, opts Options) (store, error) {
	switch opts.Provider {
	case cloud.GCP:
		return newGCS(ctx, opts)
	case cloud.Azure:
		return newAzure(opts)
	}
	return newS3(opts)
}

func (l *Listing) ignoreRules(ctx context.Context) (*ignore.Rules, error) {
	rules := ignore.New(l.opts.Ignore)
	content, err := l.store.open(ctx, object{key: ignore.File})
	// Rights that stop at the prefix can't read the root. If they don't reach the prefix either, the listing says so.
	if errors.Is(err, errNoObject) || errors.Is(plain(err), errDenied) && l.opts.Prefix != "" {
		return rules, nil
	}
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return rules, rules.Add(".", content)
}
