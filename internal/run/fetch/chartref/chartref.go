// Package chartref fetches a chart that is given by its URL, with credentials and keys from workspaces.
// It fills the requests of package source from a Task's parameters, and leaves the work to that.
package chartref

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/helmrun/helmrun/internal/run/workspace"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// Chart says where a chart is, and what it must be. Its texts are the parameters of the Task helm-deploy.
type Chart struct {
	Repo, Chart, Version, Digest string
	PlainHTTP                    bool
	// Issuer and Subject are the regular expressions of a keyless check.
	Issuer, Subject string

	Source, Credentials, CA, Keys workspace.Dir
	// Homes are folders that may hold the account's .docker, .git-credentials and .ssh.
	Homes []string
	// Timeout bounds each exchange with a server.
	Timeout time.Duration
	// Redact is told every password and token that is used.
	Redact func(secrets ...string)
}

// Fetched is a verified chart. It must be closed.
type Fetched struct {
	artifact.Chart
	Archive []byte
	// Digest is the OCI digest, or else that of the archive.
	Digest string
	// Files is where the run's values files are: the Git checkout, or else the workspace source.
	Files workspace.Dir

	remove func()
}

// Close removes the checkout, if there is one.
func (f *Fetched) Close() {
	if f.remove != nil {
		f.remove()
	}
}

var (
	validDigest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	// scpLike is Git's short form of an SSH address.
	scpLike = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.+)$`)
)

// Fetch downloads, verifies and builds the chart. Its errors hold no credentials, and are for failure.TaskUser
// to word.
func (c Chart) Fetch(ctx context.Context, opts source.Options) (*Fetched, error) {
	got := &Fetched{Files: c.Source}
	if err := c.fetch(ctx, opts, got); err != nil {
		got.Close()
		return nil, err
	}
	return got, nil
}

func (c Chart) fetch(ctx context.Context, opts source.Options, got *Fetched) error {
	if err := c.normalize(); err != nil {
		return err
	}
	f, err := c.open(opts)
	if err != nil {
		return err
	}
	switch gitURL, isGit := gitAddress(c.Repo); {
	case c.Repo == "":
		err = f.fromWorkspace(ctx, got)
	case isGit:
		err = f.fromGit(ctx, gitURL, got)
	default:
		err = f.fromRepository(ctx, got)
	}
	if err != nil {
		return err
	}
	if got.Digest = got.OCIDigest; got.Digest == "" {
		got.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(got.Archive))
		// Nothing makes a chart's version change with its content.
		got.Variant = got.Digest
	}
	if c.Digest != "" && got.Digest != c.Digest {
		return fmt.Errorf(
			"digest mismatch: chart %s has the digest %s, and the parameter digest is %s",
			got.Chart, got.Digest, c.Digest,
		)
	}
	return nil
}

// normalize drops the white space that results often end with, and takes apart what helm lets its users write as one.
func (c *Chart) normalize() error {
	for _, text := range []*string{&c.Repo, &c.Chart, &c.Version, &c.Digest} {
		*text = strings.TrimSpace(*text)
	}
	if at := strings.LastIndex(c.Chart, "/"); c.Repo == "" && strings.HasPrefix(c.Chart, "oci://") {
		c.Repo, c.Chart = c.Chart[:at], c.Chart[at+1:]
	}
	if version, hex, pinned := strings.Cut(c.Version, "sha256:"); pinned && c.Digest == "" {
		c.Version, c.Digest = strings.TrimSuffix(version, "@"), "sha256:"+hex
	}
	switch {
	case c.Chart == "":
		return errors.New(
			"the parameter chart is empty: give the chart's name, or its path in Git or the workspace source",
		)
	case c.Digest != "" && !validDigest.MatchString(c.Digest):
		return fmt.Errorf("the parameter digest is %q, but must be sha256: and 64 hex digits", c.Digest)
	}
	return nil
}

// gitAddress says whether repo is a Git repository, and returns its URL if so.
func gitAddress(repo string) (string, bool) {
	if parts := scpLike.FindStringSubmatch(repo); parts != nil {
		return "ssh://" + parts[1] + "/" + parts[2], true
	}
	url, marked := strings.CutPrefix(repo, "git+")
	suffixed := strings.HasSuffix(strings.TrimRight(url, "/"), ".git") && !strings.HasPrefix(url, "oci://")
	return url, marked || suffixed || strings.HasPrefix(url, "ssh://")
}

// fetcher is a Chart with its workspaces read.
type fetcher struct {
	Chart
	opts   source.Options
	logins logins
	certs  map[string][]byte
	keys   keys
}

func (c Chart) open(opts source.Options) (*fetcher, error) {
	f := &fetcher{Chart: c, opts: opts}
	var loginErr, certErr, keyErr error
	f.logins, loginErr = c.readLogins()
	f.certs, certErr = readCertificates(c.CA)
	f.keys, keyErr = c.readKeys()
	if err := cmp.Or(loginErr, certErr, keyErr); err != nil {
		return nil, err
	}
	if opts.RequireVerified && !f.keys.any() {
		return nil, fmt.Errorf("the chart %s must be verified, and nothing says whose signature to accept: "+
			"bind the workspace keys, or set keyless-issuer and keyless-subject", transport.Scrub(c.Chart))
	}
	return f, nil
}
