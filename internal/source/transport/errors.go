package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"

	"github.com/helmrun/helmrun/internal/platform/charset"
)

// ErrCutOff means that a body ended early.
var ErrCutOff = errors.New("the download was cut off")

// StatusError is an unwelcome HTTP status. The body is left out, since a server may echo credentials in it.
type StatusError int

func (e StatusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
	switch int(e) {
	case http.StatusUnauthorized, http.StatusForbidden:
		return text + ": check the credentials in the source's secretRef"
	case http.StatusProxyAuthRequired:
		return text + ": check the proxy's credentials"
	case http.StatusTooManyRequests:
		return text + ": helmrun waits as long as it asks; a longer interval makes fewer requests"
	}
	return text
}

// IsNotFound says whether err is the status 404.
func IsNotFound(err error) bool { return errors.Is(err, StatusError(http.StatusNotFound)) }

// Explain rewords a client's error as its cause and the likely fix. The caller names the URL.
func Explain(err error) error {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the server's certificate is not trusted (%w): if it has a private CA, "+
			"put that in the key ca.crt of the Secret that certSecretRef names", bad.Err)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("timed out: if the source is only slow, raise its spec.timeout")
	case strings.Contains(err.Error(), "remote error: tls:"):
		return fmt.Errorf("%w: the server may want a client certificate, "+
			"from the keys tls.crt and tls.key of the Secret that certSecretRef names", err)
	case errors.Is(err, io.ErrUnexpectedEOF),
		errors.Is(err, syscall.ECONNRESET),
		strings.HasPrefix(err.Error(), "stream error:"):
		return fmt.Errorf("%w (%w)", ErrCutOff, err)
	}
	return err
}

// IsPage says whether a download begins like HTML or XML, as neither an index nor an archive does.
func IsPage(data []byte) bool {
	const sniffSize = 4096
	start, _ := io.ReadAll(io.LimitReader(charset.NewReader(bytes.NewReader(data)), sniffSize))
	start = bytes.TrimSpace(start)
	return bytes.HasPrefix(start, []byte("<")) && !bytes.HasPrefix(start, []byte("<<"))
}

var (
	userinfo  = regexp.MustCompile(`(?i)([a-z][a-z0-9+.-]*://)[^/\s"]*@`)
	query     = regexp.MustCompile(`(?i)([a-z][a-z0-9+.-]*://[^\s"?]*)\?(?:[^\s"]*[^\s":,;)])?`)
	localPort = regexp.MustCompile(`(tcp|udp) \S+:\d+->`)
)

// Scrub removes user information and queries from every URL in text. It also drops the local end of a
// connection, so that one fault gives one message however often it is met.
func Scrub(text string) string {
	text = userinfo.ReplaceAllString(text, "$1")
	text = query.ReplaceAllString(text, "$1")
	return localPort.ReplaceAllString(text, "$1 ")
}

// Redact writes u without the parts that may be credentials.
func Redact(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// Parse reads an absolute URL with one of the given schemes. Its errors quote nothing of it.
func Parse(raw string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		return nil, errors.New("is not a valid URL")
	}
	for _, scheme := range schemes {
		if u.Scheme == scheme && u.Host != "" {
			return u, nil
		}
	}
	return nil, fmt.Errorf("must begin with %s:// and a host", strings.Join(schemes, ":// or "))
}
