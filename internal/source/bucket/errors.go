package bucket

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
)

// maxPageSize is far above a thousand keys of the greatest length.
const maxPageSize = 16 << 20

func (l *Listing) explain(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("bucket %s was not read in time: check the endpoint, or raise spec.timeout: %w",
			l.opts.URL(), ctx.Err())
	}
	return fmt.Errorf("bucket %s: %w", l.opts.URL(), plain(err))
}

// plain puts a server's refusal in our own words. The server's may quote the access key.
func plain(err error) error {
	if _, endless := errors.AsType[*http.MaxBytesError](err); endless {
		return errors.New("a page of its listing is larger than 16 MiB: check spec.endpoint")
	}
	refusal, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok {
		return err
	}
	switch refusal.Code {
	case minio.NoSuchBucket:
		return errors.New("there is no such bucket: check spec.bucketName")
	case minio.AccessDenied:
		return errors.New("access is denied: give credentials that may list the bucket and read its objects")
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken":
		return fmt.Errorf("the server refused the credentials (%s): check the access key and the secret key",
			refusal.Code)
	case "AuthorizationHeaderMalformed", "InvalidRegion", "PermanentRedirect":
		return fmt.Errorf("it is in another region (%s): check spec.region and spec.endpoint", refusal.Code)
	}
	return fmt.Errorf("the server answered with status %d (%.64s): check spec.endpoint and spec.insecure",
		refusal.StatusCode, refusal.Code)
}

// noWebPages names the mistake of giving a console's address as the endpoint. An object may be HTML, but has an ETag.
type noWebPages struct{ next http.RoundTripper }

func (n noWebPages) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := n.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	isObject := req.URL.RawQuery == "" && resp.Header.Get("ETag") != ""
	if resp.StatusCode == http.StatusOK && !isObject &&
		strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		_ = resp.Body.Close()
		return nil, errors.New("the answer is a web page: spec.endpoint must be the address of the S3 API")
	}
	// The client holds a whole page of a listing in memory.
	if req.URL.RawQuery != "" {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxPageSize)
	}
	return resp, nil
}
