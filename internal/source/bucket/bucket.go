// Package bucket reads a source from an S3-compatible bucket.
package bucket

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/platform/failure"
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
	// Endpoint is a host, with a port if need be.
	Endpoint string
	Bucket   string
	Region   string
	// Prefix selects objects. It stays in their file names, as in Flux.
	Prefix string
	// Insecure means plain HTTP.
	Insecure bool
	// Ignore is spec.ignore. It applies after the .sourceignore at the bucket's root.
	Ignore string

	// The first of Secret, STS and Credentials that is not nil signs the requests. With none, they are anonymous.

	// Secret is the data of spec.secretRef: accesskey and secretkey. Give an empty Secret as an empty map, not nil.
	Secret map[string][]byte
	STS    *STS
	// Credentials returns the pod's own keys, for provider aws. It is called for each request, so it should cache.
	Credentials func(context.Context) (Keys, error)

	// Transport carries the CA, client certificate, proxy and retries. Nil means http.DefaultTransport.
	Transport http.RoundTripper
	// MaxSize is the flag --max-checkout-size.
	MaxSize int64
}

// URL names the bucket in messages. It holds no credentials.
func (o Options) URL() string {
	scheme := "https://"
	if o.Insecure {
		scheme = "http://"
	}
	host := o.Endpoint[strings.LastIndex(o.Endpoint, "@")+1:]
	host = strings.TrimPrefix(strings.TrimPrefix(host, "https://"), "http://")
	return scheme + strings.TrimSuffix(host, "/") + "/" + o.Bucket
}

// Listing is a bucket's content at one moment.
type Listing struct {
	// Revision is Flux's: "sha256:" and the digest of the sorted "key etag" lines of the objects that are not ignored.
	Revision string

	opts    Options
	client  minio.Core
	objects []object
}

type object struct {
	key, etag string
	size      int64
}

// List finds the bucket's revision without downloading anything but its .sourceignore.
func List(ctx context.Context, opts Options) (*Listing, error) {
	opts.MaxSize = cmp.Or(opts.MaxSize, DefaultMaxSize)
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

func (l *Listing) fill(ctx context.Context) error {
	if err := l.connect(); err != nil {
		return err
	}
	rules, err := l.ignoreRules(ctx)
	if err != nil {
		return err
	}
	left := l.opts.MaxSize
	for info := range l.client.ListObjectsIter(ctx, l.opts.Bucket, minio.ListObjectsOptions{
		Prefix: l.opts.Prefix, Recursive: true, FetchOwner: new(false),
	}) {
		switch {
		case info.Err != nil:
			return info.Err
		case strings.HasSuffix(info.Key, "/"), info.Key == ignore.File, rules.Ignores(info.Key):
			continue
		case !fs.ValidPath(info.Key) || info.Key == ".":
			return fmt.Errorf("the key %q is not a path inside the bucket: delete the object, "+
				"or leave it out with spec.prefix or spec.ignore",
				info.Key)
		case info.Size < 0 || info.Size > left-objectOverhead:
			return failure.New(failure.ArtifactFailed,
				"its objects are larger than %s: narrow them with spec.prefix or spec.ignore, "+
					"or raise --max-checkout-size",
				bytesize.Format(l.opts.MaxSize))
		}
		left -= info.Size + objectOverhead
		l.objects = append(l.objects, object{info.Key, info.ETag, info.Size})
	}
	// The iterator ends without an error when its context does, and half a listing must not pass for a revision.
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

func (l *Listing) connect() error {
	if strings.ContainsAny(strings.TrimSuffix(l.opts.Endpoint, "/"), "/@") || l.opts.Endpoint == "" {
		return errors.New(
			"spec.endpoint must be a host, with a port if need be: no scheme, path or password. " +
				"For plain HTTP set spec.insecure",
		)
	}
	creds, err := l.opts.credentials()
	if err != nil {
		return err
	}
	l.client.Client, err = minio.New(l.opts.Endpoint, &minio.Options{
		Creds:     creds,
		Secure:    !l.opts.Insecure,
		Region:    l.opts.Region,
		Transport: noWebPages{cmp.Or(l.opts.Transport, http.DefaultTransport)},
		// The transport retries. Ten more attempts on top would turn every error into a time-out.
		MaxRetries: 1,
	})
	return err
}

func (l *Listing) ignoreRules(ctx context.Context) (*ignore.Rules, error) {
	rules := ignore.New(l.opts.Ignore)
	content, _, _, err := l.client.GetObject(ctx, l.opts.Bucket, ignore.File, minio.GetObjectOptions{})
	// Rights that stop at the prefix can't read the root. If they don't reach the prefix either, the listing says so.
	code := minio.ToErrorResponse(err).Code
	if code == minio.NoSuchKey || code == minio.AccessDenied && l.opts.Prefix != "" {
		return rules, nil
	}
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return rules, rules.Add(".", content)
}
