package source

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/source/githubapp"
	"github.com/helmrun/helmrun/internal/source/transport"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// authorizeGitHubApp has the App in a GitRepository's Secret, if there is one, take the place of any other login.
// The Secret has no Data if it is withheld, or if a mirror stands in for the repository.
func (j *job) authorizeGitHubApp(
	ctx context.Context,
	provider string,
	secret, proxy verify.Secret,
	opts *git.Options,
) error {
	switch isForApp := provider == sourcev1.GitProviderGitHub; {
	case !isForApp && githubapp.IsIn(secret.Data):
		return failure.Stall(failure.Unsupported,
			"%s of spec.secretRef is for a GitHub App: set spec.provider to github", secret)
	case !isForApp || secret.Data == nil:
		return nil
	}
	app, err := githubapp.Parse(secret.Data)
	if err != nil {
		return fmt.Errorf("with provider github, %s %w", secret, err)
	}
	if repository, err := transport.Parse(opts.URL, "https", "http"); err != nil || !app.Serves(repository) {
		return fmt.Errorf("the GitHub App's token is not sent to %s: spec.url must begin with https://github.com/, "+
			"or have the scheme and host of githubAppBaseURL in %s", transport.Scrub(opts.URL), secret)
	}
	way := routeSpec{Home: app.API, Proxy: proxy}
	if hasCertificates(secret) {
		way.Certs = secret
	}
	api, err := j.open(ctx, way)
	if err != nil {
		return err
	}
	// Each submodule on the same host gets a token of its own.
	opts.Authorize = func(ctx context.Context, repository *url.URL) (string, error) {
		key := digestOf(secret, api.id, repository.Path)
		token, err := j.session.tokens.SecretToken(ctx, key, func(ctx context.Context) (cloud.Token, error) {
			return app.Token(ctx, api.Transport, repository)
		})
		if err != nil {
			return "", fmt.Errorf("no token from GitHub for the App in %s: %w", secret, err)
		}
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(githubapp.User+":"+token.Value)), nil
	}
	// A token may be revoked, or be older than the App's access to the repository.
	opts.OnRefusal = j.session.tokens.Clear
	return nil
}
