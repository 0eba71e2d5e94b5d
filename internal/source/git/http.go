package git

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	gittransport "github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// httpSession is go-git's session, on a transport of its own: go-git's registry of protocols is global, and is not
// used.
type httpSession struct {
	session
	remote    *remote
	transport *transport.Transport
	// failed is the last request's failure. go-git's errors hide the cause, and quote whatever the server sent.
	failed error
}

func (r *remote) dialHTTP() (session, error) {
	auth, err := r.httpAuth()
	if err != nil {
		return nil, err
	}
	s := &httpSession{remote: r}
	if s.transport, err = r.newTransport(); err != nil {
		return nil, failure.Errorf("%w: %s", err, certificateHint("correct that in %s"))
	}
	endpoint, err := gittransport.NewEndpoint(strings.TrimSuffix(r.url.String(), "/"))
	if err != nil {
		return nil, err
	}
	// go-git drops the Authorization header once a redirect has left the origin.
	s.session, err = githttp.NewClient(&http.Client{Transport: s}).NewUploadPackSession(endpoint, auth)
	return s, err
}

func (r *remote) httpAuth() (gittransport.AuthMethod, error) {
	if r.isHome() && r.opts.Authorize != nil {
		return nil, nil
	}
	var user, password string
	if r.isHome() {
		// A final newline comes from echo, and is never part of a credential.
		get := func(key string) string { return strings.TrimRight(string(r.opts.Secret[key]), "\r\n") }
		user, password = get("username"), get("password")
		switch token := get("bearerToken"); {
		case token != "" && password != "":
			return nil, failure.Errorf("%s holds both password and bearerToken: keep one", failure.SourceSecretRef)
		case token != "":
			return &githttp.TokenAuth{Token: token}, nil
		}
	}
	// As in Flux, the URL gives whichever half the Secret lacks. Azure DevOps hands out URLs with a user in them.
	passwordInURL, _ := r.user.Password()
	user = cmp.Or(user, r.user.Username())
	switch {
	case user == "" && password != "":
		return nil, failure.Errorf("%s holds a password but no username: add one", failure.SourceSecretRef)
	case user == "" && r.user == nil:
		return nil, nil
	}
	return &githttp.BasicAuth{Username: user, Password: cmp.Or(password, passwordInURL)}, nil
}

func (r *remote) newTransport() (*transport.Transport, error) {
	get := func(key, legacy string) []byte {
		if value := r.opts.Secret[key]; len(value) > 0 {
			return value
		}
		return r.opts.Secret[legacy]
	}
	return transport.NewTransport(transport.Config{
		Home:        r.home,
		CA:          get("ca.crt", "caFile"),
		Certificate: get("tls.crt", "certFile"),
		Key:         get("tls.key", "keyFile"),
		Proxy:       r.opts.Proxy,
		Throttle:    r.opts.Throttle,
	})
}

func (s *httpSession) AdvertisedReferencesContext(ctx context.Context) (*packp.AdvRefs, error) {
	refs, err := s.session.AdvertisedReferencesContext(ctx)
	return refs, s.cause(err)
}

func (s *httpSession) UploadPack(ctx context.Context, req *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	resp, err := s.session.UploadPack(ctx, req)
	return resp, s.cause(err)
}

func (s *httpSession) cause(err error) error {
	if err != nil && s.failed != nil {
		return s.failed
	}
	// Its URL may be a redirect's, with a token in the query.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

func (s *httpSession) Close() error {
	s.transport.Close()
	return nil
}

func (s *httpSession) RoundTrip(req *http.Request) (*http.Response, error) {
	req, err := s.authorized(req)
	if s.failed = err; err != nil {
		return nil, err
	}
	resp, err := s.transport.RoundTrip(req)
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		err = failure.Errorf("%w: %s", err, certificateHint("put the authority's certificate in %s, as ca.crt"))
	} else if transport.IsTLSAlert(err) {
		err = failure.Errorf("%w: %s", err,
			certificateHint("the server may want a client certificate, from tls.crt and tls.key in %s"))
	}
	if err == nil {
		if err = s.inspect(req, resp); err != nil {
			_ = resp.Body.Close()
		}
	}
	if s.failed = err; err != nil {
		return nil, err
	}
	if req.Method == http.MethodGet {
		resp.Body = struct {
			io.Reader
			io.Closer
		}{&limitedReader{Reader: resp.Body, left: maxListingSize, err: errListingTooLarge}, resp.Body}
	}
	return resp, nil
}

// authorized asks Options.Authorize for each request, so its header never follows a redirect to another origin.
func (s *httpSession) authorized(req *http.Request) (*http.Request, error) {
	r := s.remote
	if r.opts.Authorize == nil || !r.isHome() || originOf(req.URL) != originOf(r.home) {
		return req, nil
	}
	header, err := r.opts.Authorize(req.Context(), r.url)
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", header)
	return req, nil
}

// inspect turns each answer that is neither Git's nor a redirect into an error.
func (s *httpSession) inspect(req *http.Request, resp *http.Response) error {
	status, contentType := resp.StatusCode, resp.Header.Get("Content-Type")
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	if notify := s.remote.opts.OnRefusal; notify != nil && (denied || status == http.StatusNotFound) {
		notify()
	}
	switch {
	case status/100 == 3 && resp.Header.Get("Location") != "":
		return nil
	case status == http.StatusOK && strings.HasPrefix(contentType, "application/x-git-upload-pack-"):
		return nil
	case status == http.StatusOK && strings.HasPrefix(contentType, "text/html"):
		return errors.New("the address serves a web page, not a Git repository: give the address that git clone takes")
	case status == http.StatusOK:
		return errors.New("the server does not speak Git's smart HTTP protocol: give the address that git clone takes")
	case denied && req.Header.Get("Authorization") != "" && s.remote.opts.Authorize != nil:
		return fmt.Errorf("the server refused the identity of spec.provider (HTTP %d): "+
			"allow it to read this repository", status)
	case denied && req.Header.Get("Authorization") != "":
		return fmt.Errorf("the server refused the credentials (HTTP %d): check the password or token, "+
			"and that it may read this repository",
			status)
	case denied && originOf(req.URL) != originOf(s.remote.home):
		return fmt.Errorf("%s wants credentials (HTTP %d), and the source's are sent to %s alone",
			originOf(req.URL), status, originOf(s.remote.home))
	case denied:
		return failure.Errorf("the server wants credentials (HTTP %d): %s",
			status, giveSecret("username and password, or bearerToken,"))
	case status == http.StatusNotFound:
		return errors.New(
			"there is no such repository (HTTP 404): check the address, and the credentials if it is private",
		)
	}
	return transport.StatusError(status)
}
