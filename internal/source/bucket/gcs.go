package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	storage "google.golang.org/api/storage/v1"

	"github.com/helmrun/helmrun/internal/source/transport"
)

// gcsHost matches Cloud Storage's global, regional and private hosts.
// Other names under googleapis.com may be served by anybody's code.
var gcsHost = regexp.MustCompile(
	`(?i)^(storage|storage\.[a-z0-9-]+\.rep|storage-[a-z0-9]+\.p|www|private|restricted)\.googleapis\.com(:443)?$`,
)

// gcsStore is a bucket in Google Cloud Storage, read through the JSON API.
type gcsStore struct {
	api            *storage.ObjectsService
	bucket, prefix string
	isAnonymous    bool
}

func newGCS(ctx context.Context, opts Options) (store, error) {
	endpoint, err := opts.EndpointURL()
	if err != nil {
		return nil, err
	}
	token := opts.Token
	if opts.Secret != nil {
		if token, err = googleKeyToken(opts); err != nil {
			return nil, err
		}
	}
	if token != nil && (endpoint.Scheme != "https" || !gcsHost.MatchString(endpoint.Host)) {
		return nil, fmt.Errorf("a Google Cloud token is not sent to %s://%s: set spec.endpoint to "+
			"storage.googleapis.com, without spec.insecure", endpoint.Scheme, endpoint.Host)
	}
	client := noRedirects(cloudTransport{token: token, checkedAnswers: checkedAnswers{
		next:        opts.Transport,
		api:         "Cloud Storage's API",
		isForObject: func(req *http.Request) bool { return req.URL.Query().Get("alt") == "media" },
	}})
	base := url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host, Path: "/storage/v1/"}
	// A mirror may have the API under a path.
	if !gcsHost.MatchString(endpoint.Host) {
		base.Path = strings.TrimSuffix(endpoint.Path, "/") + base.Path
	}
	// Given a client, the SDK looks for no credentials of its own.
	service, err := storage.NewService(ctx, option.WithHTTPClient(client), option.WithEndpoint(base.String()))
	if err != nil {
		return nil, err
	}
	return gcsStore{api: service.Objects, bucket: opts.Bucket, prefix: opts.Prefix, isAnonymous: token == nil}, nil
}

func (s gcsStore) objects(ctx context.Context) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		call := s.api.List(s.bucket).Context(ctx).Prefix(s.prefix).MaxResults(pageLength).
			Fields("nextPageToken", "items(name,etag,size,generation,contentEncoding)")
		for {
			page, err := call.Do()
			if err != nil {
				yield(object{}, s.refusal(err, errNoBucket))
				return
			}
			for _, item := range page.Items {
				listed := object{
					key: item.Name, etag: item.Etag, size: int64(item.Size),
					generation: item.Generation, gzipped: item.ContentEncoding == "gzip",
				}
				if !yield(listed, nil) {
					return
				}
			}
			if page.NextPageToken == "" {
				return
			}
			call.PageToken(page.NextPageToken)
		}
	}
}

func (s gcsStore) open(ctx context.Context, o object) (io.ReadCloser, error) {
	// Google unzips such an object, unless it is asked for gzip.
	if o.gzipped {
		ctx = context.WithValue(ctx, storedEncoding{}, "gzip")
	}
	call := s.api.Get(s.bucket, o.key).Context(ctx)
	if o.isListed() {
		call.IfGenerationMatch(o.generation)
	}
	resp, err := call.Download()
	if err != nil {
		return nil, s.refusal(err, errNoObject)
	}
	return resp.Body, nil
}

// refusal uses none of the server's own words.
func (s gcsStore) refusal(err, notFound error) error {
	refused, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return transport.Explain(err)
	}
	switch status := refused.Code; {
	case status == http.StatusNotFound:
		return notFound
	case status == http.StatusPreconditionFailed:
		return ErrChanged
	case s.isAnonymous && transport.IsDenied(transport.StatusError(status)):
		return ErrNotPublic
	case status == http.StatusUnauthorized:
		return errors.New("the server refused the token (HTTP 401): check that its Google service account is enabled")
	case status == http.StatusForbidden:
		return fmt.Errorf("%w: give the identity the role roles/storage.objectViewer on the bucket", errDenied)
	}
	return unexpectedStatus(refused.Code)
}
