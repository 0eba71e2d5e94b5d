// Package githubapp gets the tokens with which an installation of a GitHub App reads repositories.
package githubapp

import (
	"bytes"
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/golang-jwt/jwt/v4"

	"github.com/helmrun/helmrun/internal/platform/charset"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// The keys of the Secret, as Flux names them.
const (
	keyID             = "githubAppID"
	keyInstallationID = "githubAppInstallationID"
	keyOwner          = "githubAppInstallationOwner"
	keyPrivateKey     = "githubAppPrivateKey"
	keyBaseURL        = "githubAppBaseURL"
)

var ownerName = regexp.MustCompile(`^\w[\w-]*$`)

// App is an installation of a GitHub App.
type App struct {
	// API is the base URL of its GitHub's REST API.
	API *url.URL

	id  int64
	key *rsa.PrivateKey
	// One of these two is set.
	installation int64
	owner        string
}

// IsIn says whether a Secret is meant for a GitHub App.
func IsIn(secret map[string][]byte) bool {
	return len(secret[keyID]) > 0 || len(secret[keyPrivateKey]) > 0
}

// Parse reads a Secret's data. Its errors follow the Secret's name, and quote nothing of it.
func Parse(secret map[string][]byte) (*App, error) {
	text := func(key string) string {
		decoded, _ := io.ReadAll(charset.NewReader(bytes.NewReader(secret[key])))
		return strings.TrimSpace(string(decoded))
	}
	app := &App{owner: text(keyOwner)}
	var err error
	if app.id, err = number(text(keyID)); err != nil {
		return nil, fmt.Errorf("must hold %s, the number that the App's settings show as its App ID", keyID)
	}
	switch installation := text(keyInstallationID); {
	case (installation == "") == (app.owner == ""):
		return nil, fmt.Errorf("must hold exactly one of %s and %s", keyInstallationID, keyOwner)
	case installation != "":
		if app.installation, err = number(installation); err != nil {
			return nil, fmt.Errorf("has a %s that is not a number: take it from the end of the installation's URL",
				keyInstallationID)
		}
	case !ownerName.MatchString(app.owner):
		return nil, fmt.Errorf("has a %s that is not a name: give the organization or the user alone", keyOwner)
	}
	if app.key, err = jwt.ParseRSAPrivateKeyFromPEM([]byte(text(keyPrivateKey))); err != nil {
		return nil, fmt.Errorf("must hold %s, the App's .pem file with its line breaks", keyPrivateKey)
	}
	base := strings.TrimRight(cmp.Or(text(keyBaseURL), "https://api.github.com"), "/")
	app.API, err = transport.Parse(base, "https", "http")
	if err != nil || app.API.User != nil || app.API.RawQuery != "" || app.API.Fragment != "" {
		return nil, fmt.Errorf("has a %s that is not an API's URL: write it as https://HOST/api/v3", keyBaseURL)
	}
	return app, nil
}

func number(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err == nil && n <= 0 {
		err = errors.New("not positive")
	}
	return n, err
}

// Serves says whether a repository is on the App's own GitHub, and so may be sent its tokens.
func (a *App) Serves(repository *url.URL) bool {
	home := *a.API
	// github.com and the tenants of ghe.com have the API on a host of its own. An Enterprise Server has it at a path.
	if home.Path == "" {
		home.Host = strings.TrimPrefix(strings.ToLower(home.Host), "api.")
	}
	return repository.Scheme != "ssh" && transport.SameHost(&home, repository)
}
