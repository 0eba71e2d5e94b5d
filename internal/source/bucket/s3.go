package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
)

// s3Store is a bucket in any store that speaks S3.
type s3Store struct {
	client         minio.Core
	bucket, prefix string
}

func newS3(opts Options) (store, error) {
	if strings.ContainsAny(strings.TrimSuffix(opts.Endpoint, "/"), "/@") || opts.Endpoint == "" {
		return nil, errors.New(
			"spec.endpoint must be a host, with a port if need be: no scheme, path or password. " +
				"For plain HTTP set spec.insecure",
		)
	}
	creds, err := opts.credentials()
	if err != nil {
		return nil, err
	}
	client, err := minio.New(opts.Endpoint, &minio.Options{
		Creds:  creds,
		Secure: !opts.Insecure,
		Region: opts.Region,
		Transport: checkedAnswers{
			next:        opts.Transport,
			api:         "the S3 API",
			isForObject: func(req *http.Request) bool { return req.URL.RawQuery == "" },
		},
		// The transport retries. Ten more attempts on top would turn every error into a time-out.
		MaxRetries: 1,
	})
	return s3Store{client: minio.Core{Client: client}, bucket: opts.Bucket, prefix: opts.Prefix}, err
}

func (s s3Store) objects(ctx context.Context) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		query := minio.ListObjectsOptions{Prefix: s.prefix, Recursive: true, FetchOwner: new(false)}
		for info := range s.client.ListObjectsIter(ctx, s.bucket, query) {
			if !yield(object{key: info.Key, etag: info.ETag, size: info.Size}, info.Err) {
				return
			}
		}
	}
}

func (s s3Store) open(ctx context.Context, o object) (io.ReadCloser, error) {
	// Left to itself, net/http would ask for gzip, and unzip an object that has that Content-Encoding.
	var opts minio.GetObjectOptions
	opts.Set("Accept-Encoding", "identity")
	content, info, header, err := s.client.GetObject(ctx, s.bucket, o.key, opts)
	// Google's store unzips such an object itself, unless it is asked for gzip.
	isUnzipped := header.Get("X-Goog-Stored-Content-Encoding") == "gzip" && header.Get("Content-Encoding") == ""
	if err == nil && isUnzipped && o.isListed() {
		_ = content.Close()
		opts.Set("Accept-Encoding", "gzip")
		content, info, _, err = s.client.GetObject(ctx, s.bucket, o.key, opts)
	}
	switch {
	case minio.ToErrorResponse(err).Code == minio.NoSuchKey:
		return nil, errNoObject
	case err != nil:
		return nil, err
	case o.isListed() && info.ETag != o.etag:
		_ = content.Close()
		return nil, ErrChanged
	}
	return content, nil
}

// s3Refusal uses none of the server's own words, which may quote the access key.
func s3Refusal(refusal minio.ErrorResponse) error {
	switch refusal.Code {
	case minio.NoSuchBucket:
		return errNoBucket
	case minio.AccessDenied:
		return fmt.Errorf("%w: give credentials that may list the bucket and read its objects", errDenied)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken":
		return fmt.Errorf("the server refused the credentials (%s): check the access key and the secret key",
			refusal.Code)
	case "AuthorizationHeaderMalformed", "InvalidRegion", "PermanentRedirect":
		return fmt.Errorf("it is in another region (%s): check spec.region and spec.endpoint", refusal.Code)
	}
	return fmt.Errorf("the server answered with status %d (%.64s): check spec.endpoint and spec.insecure",
		refusal.StatusCode, refusal.Code)
}
