package transport

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/limit"
)

// UserAgent names helmrun to servers. Some repositories serve their index only to agents that mention Helm.
const UserAgent = "Helm/3 helmrun"

const maxRedirects = 10

// Client downloads files with a password that stays on its host.
type Client struct {
	Transport http.RoundTripper
	// Home is the address that Login is for. Login may be nil.
	Home  *url.URL
	Login *url.Userinfo
	// PassCredentials sends Login to any host that the caller asks for. It never follows a redirect to another.
	PassCredentials bool
}

var passCredentials = failure.Hint{
	Field:    "spec.passCredentials",
	Text:     "they go to a host other than the repository's only with passCredentials",
	TaskText: "they go to no host but the repository's",
}

// Get returns a response whose status is 200 or 304. Its errors don't name the URL.
func (c *Client) Get(ctx context.Context, u *url.URL, header http.Header) (*http.Response, error) {
	bare := *u
	bare.User = nil
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, bare.String(), nil)
	if err != nil {
		return nil, Explain(err)
	}
	maps.Copy(req.Header, header)
	req.Header.Set("User-Agent", UserAgent)
	login, withheld := u.User, false
	if c.Login != nil {
		if withheld = !c.PassCredentials && !SameHost(c.Home, u); !withheld {
			login = c.Login
		}
	}
	if login != nil {
		password, _ := login.Password()
		req.SetBasicAuth(login.Username(), password)
	}
	resp, err := (&http.Client{Transport: c.Transport, CheckRedirect: checkRedirect}).Do(req)
	if err != nil {
		return nil, Explain(err)
	}
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusNotModified {
		return resp, nil
	}
	_ = resp.Body.Close()
	err = Refusal(resp.StatusCode)
	if IsDenied(err) {
		if !SameHost(u, resp.Request.URL) {
			err = failure.Errorf("%w; they don't follow the redirect to %s", err, resp.Request.URL.Host)
		} else if withheld {
			err = failure.Errorf("%w; %s", err, passCredentials)
		}
	}
	return nil, err
}

// checkRedirect is stricter than net/http, which trusts subdomains and other ports.
func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return errors.New("stopped after 10 redirects")
	}
	// The referrer would carry a signed query.
	req.Header.Del("Referer")
	for _, hop := range append(via[1:len(via):len(via)], req) {
		if !SameHost(via[0].URL, hop.URL) {
			req.Header.Del("Authorization")
		}
	}
	return nil
}

// Download returns the bytes at u, exactly as they are stored.
func (c *Client) Download(ctx context.Context, u *url.URL, most limit.Limit) ([]byte, error) {
	var data []byte
	err := Whole(func() error {
		// Some servers label a .tgz as gzip-encoded, and net/http would unzip it.
		resp, err := c.Get(ctx, u, http.Header{"Accept-Encoding": {"identity"}})
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if err := most.Check("it", resp.ContentLength); err != nil {
			return err
		}
		if data, err = most.ReadAll("it", resp.Body); err != nil {
			return Explain(err)
		}
		if IsPage(data) {
			return errors.New("it is a web page: check the URL, and whether it leads to a login form")
		}
		return nil
	})
	if err != nil {
		return nil, failure.Errorf("downloading %s: %w", Redact(u), err)
	}
	return data, nil
}
