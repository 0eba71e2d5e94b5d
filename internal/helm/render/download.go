package render

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/platform/mirror"
)

// SchemaOptions says how values are checked against each chart's values.schema.json.
type SchemaOptions struct {
	Skip bool
	// AllowRemote lets a $ref name a URL. Files outside the chart are never read.
	AllowRemote bool
	Mirrors     mirror.List
	// Through, if set, is given each download with its URL, to make or to answer from a cache.
	Through func(address string, download func() ([]byte, error)) ([]byte, error)
	// AllowAdvice and SkipAdvice say how to allow downloads and how to skip validation, as in "pass --flag".
	// By default they name the policy and the HelmRelease's fields.
	AllowAdvice, SkipAdvice string
}

const (
	defaultAllowAdvice = "set policy.allowRemoteSchemas in helmrun's chart values"
	// DefaultSkipAdvice is for a HelmRelease's user.
	DefaultSkipAdvice = "set spec.install.disableSchemaValidation and spec.upgrade.disableSchemaValidation"
)

// Bounds on all the schemas that one render downloads.
const (
	downloadTimeout  = 30 * time.Second
	maxDownloadBytes = 16 << 20
	maxDownloads     = 200
)

// downloads fetches the schemas that a worker asks for, each once. Its errors quote nothing that a server has sent.
type downloads struct {
	SchemaOptions
	fetched map[string][]byte
	bytes   int64
	spent   time.Duration
}

func (d *downloads) get(ctx context.Context, address string) ([]byte, error) {
	if data, ok := d.fetched[address]; ok {
		return data, nil
	}
	if !d.AllowRemote {
		return nil, fmt.Errorf("downloading schemas is not allowed. Put that schema in the chart, or %s",
			cmp.Or(d.AllowAdvice, defaultAllowAdvice))
	}
	if len(d.fetched) >= maxDownloads {
		return nil, fmt.Errorf("a chart may download at most %d schemas", maxDownloads)
	}
	mirrored, _ := d.Mirrors.Rewrite(address)
	fetch := func() ([]byte, error) { return d.download(ctx, mirrored) }
	var data []byte
	var err error
	if d.Through != nil {
		data, err = d.Through(mirrored, fetch)
	} else {
		data, err = fetch()
	}
	if err == nil {
		d.fetched[address] = data
	}
	return data, err
}

func (d *downloads) download(ctx context.Context, address string) ([]byte, error) {
	began := time.Now()
	defer func() { d.spent += time.Since(began) }()
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout-d.spent)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, downloadError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDownloadBytes-d.bytes+1))
	if err != nil {
		return nil, downloadError(err)
	}
	if d.bytes += int64(len(data)); d.bytes > maxDownloadBytes {
		return nil, fmt.Errorf("a chart may download at most %s of schemas", bytesize.Format(maxDownloadBytes))
	}
	return data, nil
}

// downloadError names the kind of a failure. Go's own errors quote a greeting that is not HTTP, or a redirect's target.
func downloadError(err error) error {
	var (
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		errno       syscall.Errno
	)
	cause := "the server gave no valid HTTP response"
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		cause = fmt.Sprintf("a chart's schemas must arrive within %s", downloadTimeout)
	case errors.As(err, &dns):
		cause = "the host's name does not resolve"
	case errors.As(err, &certificate):
		cause = "the server's certificate is not trusted"
	case errors.As(err, &errno):
		cause = errno.Error()
	}
	return errors.New("it can't be downloaded: " + cause)
}
