package githubapp

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v88/github"

	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// User is the name that goes with a token, as Git's password.
const User = "x-access-token"

const maxAnswerSize = 4 << 20

// Token returns a token that can read the repository's contents, and nothing else if GitHub allows that.
func (a *App) Token(ctx context.Context, via http.RoundTripper, repository *url.URL) (cloud.Token, error) {
	// No http.Client is put around this, so the App's own token follows no redirect.
	asApp := ghinstallation.NewAppsTransportFromPrivateKey(api{via}, a.id, a.key)
	asApp.BaseURL = a.API.String()
	installation, err := a.findInstallation(ctx, asApp)
	if err != nil {
		return cloud.Token{}, explain(err)
	}
	name := strings.TrimSuffix(path.Base(repository.Path), ".git")
	token, err := mint(ctx, asApp, installation, []string{name})
	// Git also serves a repository under its former name, and a public one outside the installation. The API knows
	// neither.
	if errors.Is(err, transport.StatusError(http.StatusUnprocessableEntity)) {
		token, err = mint(ctx, asApp, installation, nil)
	}
	if err != nil {
		return cloud.Token{}, explain(err)
	}
	return token, nil
}

func (a *App) findInstallation(ctx context.Context, asApp http.RoundTripper) (int64, error) {
	if a.installation != 0 {
		return a.installation, nil
	}
	id, err := installationAt(ctx, asApp, a.API.JoinPath("orgs", a.owner, "installation"))
	if transport.IsNotFound(err) {
		return installationAt(ctx, asApp, a.API.JoinPath("users", a.owner, "installation"))
	}
	return id, err
}

func installationAt(ctx context.Context, asApp http.RoundTripper, address *url.URL) (int64, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return 0, err
	}
	resp, err := asApp.RoundTrip(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	var installation struct {
		ID int64 `json:"id"`
	}
	if json.NewDecoder(resp.Body).Decode(&installation) != nil || installation.ID == 0 {
		return 0, errNotAPI
	}
	return installation.ID, nil
}

// mint asks for a token for the named repositories, or for all of the installation's if there are none.
func mint(ctx context.Context, asApp *ghinstallation.AppsTransport, id int64, names []string) (cloud.Token, error) {
	installation := ghinstallation.NewFromAppsTransport(asApp, id)
	installation.InstallationTokenOptions = &github.InstallationTokenOptions{
		Repositories: names,
		Permissions:  &github.InstallationPermissions{Contents: new("read")},
	}
	token, err := installation.Token(ctx)
	if failed, ok := errors.AsType[*ghinstallation.HTTPError](err); ok {
		return cloud.Token{}, failed.RootCause
	}
	if err != nil || token == "" {
		return cloud.Token{}, errNotAPI
	}
	expires, _, err := installation.Expiry()
	return cloud.Token{Value: token, Expires: expires}, err
}

var errNotAPI = fmt.Errorf("the answer is not that of GitHub's API: write %s as https://HOST/api/v3", keyBaseURL)

// api turns each answer that is not a success into an error, and drops the server's words.
type api struct{ next http.RoundTripper }

func (a api) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", transport.UserAgent)
	resp, err := a.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 == 2 {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxAnswerSize)
		return resp, nil
	}
	_ = resp.Body.Close()
	if resp.StatusCode/100 == 3 {
		return nil, errNotAPI
	}
	return nil, transport.StatusError(resp.StatusCode)
}

func explain(err error) error {
	status, _ := errors.AsType[transport.StatusError](err)
	switch status {
	case http.StatusUnauthorized:
		return fmt.Errorf("%w: check that %s is a current key of the App with that %s, and the node's clock",
			err, keyPrivateKey, keyID)
	case http.StatusNotFound:
		return fmt.Errorf("%w: check that the App is installed, and the Secret's %s or %s, and any %s",
			err, keyInstallationID, keyOwner, keyBaseURL)
	case http.StatusForbidden:
		return fmt.Errorf("%w: check whether the installation is suspended, is past its rate limit, "+
			"or has an IP allow list", err)
	case http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: give the App the repository permission Contents: Read-only, and accept that "+
			"on its installation", err)
	}
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return fmt.Errorf("%w: put the authority's certificate in the Secret, as ca.crt", err)
	}
	return err
}
