package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"

	"golang.org/x/net/http2"

	"github.com/helmrun/helmrun/internal/platform/charset"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// ErrCutOff means that a body ended early.
var ErrCutOff = errors.New("the download was cut off")

// Hints that several kinds of source give.
var (
	CheckURL     = failure.Hintf("check %s", failure.SourceURL)
	RaiseTimeout = failure.Hintf("raise %s", failure.SourceTimeout)
)

// StatusError is an unwelcome HTTP status. The body is left out, since a server may echo credentials in it.
type StatusError int

func (e StatusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
	switch int(e) {
	case http.StatusProxyAuthRequired:
		return text + ": check the proxy's credentials"
	case http.StatusTooManyRequests:
		return text + ": helmrun waits as long as it asks; a longer interval makes fewer requests"
	}
	return text
}

var checkCredentials = failure.Hint{
	Field:    failure.SourceSecretRef,
	Text:     "check the credentials in the source's secretRef",
	TaskText: "check the credentials in the workspace credentials, or those of the ServiceAccount",
}

// Refusal returns the StatusError of a status, with a hint if it is about credentials.
func Refusal(status int) error {
	if IsDenied(StatusError(status)) {
		return failure.Errorf("%w: %s", StatusError(status), checkCredentials)
	}
	return StatusError(status)
}

// IsDenied says whether err is the status 401 or 403.
func IsDenied(err error) bool {
	return errors.Is(err, StatusError(http.StatusUnauthorized)) || errors.Is(err, StatusError(http.StatusForbidden))
}

// IsTLSAlert says whether the server has ended a TLS connection with an alert, as it does for want of a certificate.
func IsTLSAlert(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "remote error"
}

// IsNotFound says whether err is the status 404.
func IsNotFound(err error) bool { return errors.Is(err, StatusError(http.StatusNotFound)) }

// Explain rewords a client's error as its cause and the likely fix. The caller names the URL.
func Explain(err error) error {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure.Errorf("the server's certificate is not trusted (%w): %s", bad.Err,
			failure.Hintf("if it has a private CA, put that in the key ca.crt of %s", failure.SourceCertSecretRef))
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	_, streamReset := errors.AsType[http2.StreamError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return failure.Errorf("timed out: if the source is only slow, %s", RaiseTimeout)
	case IsTLSAlert(err):
		return failure.Errorf("%w: %s", err, failure.Hintf(
			"the server may want a client certificate, from the keys tls.crt and tls.key of %s",
			failure.SourceCertSecretRef))
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), streamReset:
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
