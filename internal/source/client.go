package source

import (
	"context"
	"io/fs"
	"net/url"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// clientBuilds is how many charts a Client downloads and builds at once.
const clientBuilds = 16

// User holds the logins of whoever runs a command. They are tried where a source has none.
type User interface {
	// Registry never returns nil.
	Registry(repository name.Repository) authn.Authenticator
	// Repository returns a Helm repository's login and certificates as the data of a Secret, or nil.
	Repository(home *url.URL) (map[string][]byte, error)
}

// Store keeps data from one command to the next.
type Store interface {
	Get(key string) ([]byte, bool)
	Put(key string, data []byte)
}

// ClientOptions are what a Client has beyond a run.
type ClientOptions struct {
	Options
	// User is nil if no identity of the process's own may be used.
	User  User
	Store Store
	// Offline takes every chart from Store, at the revision that was last seen.
	Offline bool
}

// Client fetches the charts of many releases for one command, with no cluster. It asks each source each question once.
// It is safe for concurrent use.
type Client struct {
	opts    ClientOptions
	session *session
}

// NewClient returns a Client, which must be closed.
func NewClient(ctx context.Context, opts ClientOptions) *Client {
	shared := newCommons()
	shared.user, shared.store, shared.offline = opts.User, opts.Store, opts.Offline
	shared.anonymous = opts.User == nil
	m := newMemory(shared)
	m.builds = make(chan struct{}, clientBuilds)
	return &Client{opts: opts, session: newSession(ctx, m)}
}

// Close removes the Client's temporary files.
func (c *Client) Close() {
	c.session.release()
	c.session.close()
}

// Files is one state of a repository of manifests, which takes the place of a cluster.
type Files struct {
	// ID tells it from the others that the Client is given.
	ID      string
	Objects client.Reader
	// Withheld says that a Secret's values can't be had. A login in it is done without, and a check that needs it is
	// skipped.
	Withheld func(secret client.ObjectKey) bool
	// Tree returns the files of a source that need not be downloaded, with links confined to them, or nil.
	// It may itself be nil.
	Tree func(kind string, source client.ObjectKey) (fs.FS, error)
	// Commit returns that of the trees, in hex, or "" if there is none.
	Commit func() string
}

// Request is what one HelmRelease asks of its source.
type Request struct {
	// Skipped names the checks that can't be made here, and what the controller would refuse.
	Skipped []string

	job *job
}

// Request reads hr's source from files, and touches no network.
func (c *Client) Request(ctx context.Context, files *Files, hr *helmv2.HelmRelease) (*Request, error) {
	a := &adapter{Files: files}
	hr = a.release(hr)
	w, err := describe(ctx, a.get, hr, "", c.opts.Options)
	if err != nil {
		return nil, err
	}
	w.Checks = a.checks(w.Checks)
	j := &job{want: w, session: c.session, get: a.get, lister: a, view: files.ID}
	if tree, err := a.tree(w.Origin.Ref); err != nil {
		return nil, j.fail(failure.SourceNotReady, err)
	} else if tree != nil {
		j.local = &localTree{FS: tree, commit: files.Commit}
	}
	// Includes are read now, so that what is skipped for them is known.
	if _, err := j.question(ctx); err != nil {
		return nil, j.fail(failure.SourceNotReady, err)
	}
	return &Request{Skipped: a.seal(), job: j}, nil
}

// Key is the same for two requests that must get the same chart. It touches no network.
func (r *Request) Key(ctx context.Context) (string, error) {
	key, err := r.job.question(ctx)
	if err == nil && r.job.local != nil {
		var own string
		own, err = r.job.localDigest(ctx)
		key = digestOf(key, own)
	}
	if err != nil {
		return "", r.job.fail(failure.ArtifactFailed, err)
	}
	return key, nil
}

// Fetch is the package's Fetch. The archive is shared, and must not be changed.
func (r *Request) Fetch(ctx context.Context) (artifact.Chart, []byte, error) {
	got, err := r.job.runStored(ctx)
	return got.chart, got.archive, err
}
