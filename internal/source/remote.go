package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// GitAddress is a revision of a repository that no source object describes, such as a remote base of kustomize's.
type GitAddress struct {
	URL string
	// Ref is what git fetch takes: a tag, a branch, a full ref, HEAD or a commit.
	Ref        string
	Submodules bool
	// Timeout is that of a source if it is zero.
	Timeout time.Duration
}

// DownloadGit returns all the files at an address, through the mirrors and limits as Download does.
func (c *Client) DownloadGit(ctx context.Context, at GitAddress) (map[string][]byte, error) {
	if mirrored, _ := c.opts.Mirrors.Rewrite(at.URL); strings.HasPrefix(mirrored, "ssh://") {
		return nil, errors.New("there is no SSH key for it: write it with https://, or give it a --mirror on HTTPS")
	}
	j := c.addressJob(at.Timeout)
	// Git itself knows nothing of .sourceignore.
	j.Origin.Git = &sourcev1.GitRepositorySpec{URL: at.URL, RecurseSubmodules: at.Submodules, Ignore: new("!*")}
	j.Origin.GitRevision = at.Ref
	question := digestOf("git", transport.Scrub(at.URL), at.Ref, at.Submodules, j.Origin.Limits, j.Origin.Mirrors)
	got, err := j.throughStore(ctx, question, j.locate, j.build)
	if err != nil {
		return nil, scrub(err)
	}
	return archive.Unpack(got.archive, j.wholeLimit())
}

// DownloadFile is DownloadGit for one file on the web.
func (c *Client) DownloadFile(ctx context.Context, address string) ([]byte, error) {
	j := c.addressJob(0)
	mirrored, _ := c.opts.Mirrors.Rewrite(address)
	u, err := transport.Parse(mirrored, "https", "http")
	if err != nil {
		return nil, fmt.Errorf("its address %w", err)
	}
	// The query may choose the file. The login does not, and no key is made from it.
	question := digestOf("file", transport.Redact(u), u.RawQuery, j.Origin.Limits)
	locate := func(context.Context) (located, error) { return located{id: mirrored}, nil }
	got, err := j.throughStore(ctx, question, locate, func(ctx context.Context, _ located) (built, error) {
		way, err := j.open(ctx, routeSpec{})
		if err != nil {
			return built{}, err
		}
		return timed(ctx, j, func(ctx context.Context) (built, error) {
			data, err := (&transport.Client{Transport: way.Transport}).Download(ctx, u, j.wholeLimit())
			return built{archive: data}, err
		})
	})
	if err != nil {
		return nil, scrub(err)
	}
	return got.archive, nil
}

func (c *Client) addressJob(timeout time.Duration) *job {
	from := origin{Limits: c.opts.Limits.orDefaults(), Mirrors: c.opts.Mirrors}
	from.Timeout = cmp.Or(max(timeout, 0), defaultTimeout)
	return &job{want: &want{recipe: recipe{Origin: from, Whole: true}}, session: c.session}
}
