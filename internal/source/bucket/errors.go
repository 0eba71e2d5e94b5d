package bucket

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/minio/minio-go/v7"

	"github.com/helmrun/helmrun/internal/source/transport"
)

var (
	errNoBucket = errors.New("there is no such bucket: check spec.bucketName")
	errNoObject = errors.New("there is no such object")
	errDenied   = errors.New("access is denied")

	// ErrNotPublic is how GCP and Azure refuse a request with no credentials.
	ErrNotPublic = errors.New("it is not public, or does not exist: check spec.bucketName, or give it credentials")
)

func (l *Listing) explain(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("bucket %s was not read in time: check the endpoint, or raise spec.timeout: %w",
			l.opts.URL(), ctx.Err())
	}
	return fmt.Errorf("bucket %s: %w", l.opts.URL(), plain(err))
}

// plain puts a failure in our own words. S3's refusals keep their type until here, as they may name a region.
func plain(err error) error {
	if _, endless := errors.AsType[*http.MaxBytesError](err); endless {
		return errors.New("a page of its listing is larger than 16 MiB: check spec.endpoint")
	}
	if refusal, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return s3Refusal(refusal)
	}
	return err
}

// unexpectedStatus is for an answer of GCP or Azure that says nothing about the bucket or the credentials.
func unexpectedStatus(status int) error {
	switch {
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return transport.StatusError(status)
	case status < http.StatusBadRequest:
		return fmt.Errorf("%w, and no redirect is followed: check spec.endpoint", transport.StatusError(status))
	}
	return fmt.Errorf("%w: check spec.endpoint and spec.bucketName", transport.StatusError(status))
}
