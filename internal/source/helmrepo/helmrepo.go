// Package helmrepo keeps the index of an HTTP Helm repository between polls.
package helmrepo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/helmrepo/index"
	"github.com/helmrun/helmrun/internal/source/limit"
	"github.com/helmrun/helmrun/internal/source/semver"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// Repository is one repository, as one set of credentials sees it. It is safe for concurrent use.
type Repository struct {
	base *url.URL
	most limit.Limit

	// turn is a lock that can be waited for under a context. It guards the rest.
	turn       chan struct{}
	asked      time.Time
	err        error
	index      *index.Index
	spool      *spool
	size       int64
	validators http.Header
	// revision is empty until it is asked for. It outlasts an index that has been shed.
	revision string
}

// Chart is a version of a chart in a repository.
type Chart struct {
	Version string
	URL     *url.URL
	// Digest is the SHA-256 of the archive as sha256:HEX, or empty if the index gives none.
	Digest  string
	Created time.Time
}

// New returns the repository at base, whose index may be no larger than most.
func New(base *url.URL, most limit.Limit) *Repository {
	return &Repository{base: base, most: most, turn: make(chan struct{}, 1)}
}

// Find returns the best version of a chart. It asks the server only if it last did so before since.
func (r *Repository) Find(
	ctx context.Context,
	client *transport.Client,
	since time.Time,
	name string,
	within semver.Range,
) (Chart, error) {
	indexURL := r.resolve(&url.URL{Path: "index.yaml"})
	entry, err := r.find(ctx, client, indexURL, since, name, within)
	if err != nil {
		return Chart{}, failure.Errorf("index %s: %w", transport.Redact(indexURL), err)
	}
	ref, err := url.Parse(entry.URL)
	if err != nil || entry.URL == "" {
		return Chart{}, failure.Errorf("index %s gives no valid URL for %s %s",
			transport.Redact(indexURL), name, entry.Version)
	}
	chart := Chart{Version: entry.Version, URL: r.resolve(ref), Created: entry.Created}
	if hex := strings.TrimPrefix(strings.ToLower(entry.Digest), "sha256:"); hex != "" {
		chart.Digest = "sha256:" + hex
	}
	return chart, nil
}

func (r *Repository) find(
	ctx context.Context,
	client *transport.Client,
	u *url.URL,
	since time.Time,
	name string,
	within semver.Range,
) (index.Entry, error) {
	if err := r.lock(ctx); err != nil {
		return index.Entry{}, err
	}
	defer r.unlock()
	if wasShed := r.index == nil && r.revision != ""; wasShed {
		r.drop()
		r.asked = time.Time{}
	}
	if err := r.update(ctx, client, u, since); err != nil {
		return index.Entry{}, err
	}
	return r.index.Find(name, within)
}

// Revision returns the digest of the index as sha256:HEX. It shares each request with Find.
func (r *Repository) Revision(ctx context.Context, client *transport.Client, since time.Time) (string, error) {
	if err := r.lock(ctx); err != nil {
		return "", err
	}
	defer r.unlock()
	indexURL := r.resolve(&url.URL{Path: "index.yaml"})
	if err := r.update(ctx, client, indexURL, since); err != nil {
		return "", failure.Errorf("index %s: %w", transport.Redact(indexURL), err)
	}
	if r.revision == "" {
		hash := sha256.New()
		if _, err := io.Copy(hash, io.NewSectionReader(r.spool.readerAt(), 0, r.size)); err != nil {
			return "", failure.Errorf("index %s: %w", transport.Redact(indexURL), err)
		}
		r.revision = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	}
	return r.revision, nil
}

func (r *Repository) lock(ctx context.Context) error {
	select {
	case r.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return transport.Explain(ctx.Err())
	}
}

func (r *Repository) unlock() { <-r.turn }

// update asks the server if it last did so before since, and returns the error of the last request.
func (r *Repository) update(ctx context.Context, client *transport.Client, u *url.URL, since time.Time) error {
	if r.asked.Before(since) {
		began := time.Now()
		err := transport.Whole(func() error { return r.refresh(ctx, client, u) })
		// One caller's change of mind says nothing about the repository.
		if err != nil && errors.Is(ctx.Err(), context.Canceled) {
			return err
		}
		r.asked, r.err = began, err
	}
	return r.err
}

// resolve treats the repository as a folder, whether or not its URL ends in a slash, and keeps its query.
func (r *Repository) resolve(ref *url.URL) *url.URL {
	if ref.IsAbs() {
		return ref
	}
	folder := *r.base
	folder.Path = strings.TrimSuffix(folder.Path, "/") + "/"
	if folder.RawPath != "" {
		folder.RawPath = strings.TrimSuffix(folder.RawPath, "/") + "/"
	}
	resolved := folder.ResolveReference(ref)
	if resolved.RawQuery == "" && ref.Host == "" {
		resolved.RawQuery = r.base.RawQuery
	}
	return resolved
}

func (r *Repository) refresh(ctx context.Context, client *transport.Client, u *url.URL) error {
	resp, err := client.Get(ctx, u, r.validators)
	if transport.IsNotFound(err) {
		return failure.Errorf("%w: %s", err, index.CorrectURL)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotModified && (r.index != nil || r.revision != "") {
		return nil
	}
	if err := r.most.Check("it", resp.ContentLength); err != nil {
		return err
	}
	body := &spool{}
	size, err := body.fill(resp.Body, r.most)
	if err != nil {
		body.close()
		return transport.Explain(err)
	}
	opened, err := index.Open(body.readerAt(), size)
	if err != nil {
		body.close()
		return err
	}
	r.drop()
	r.index, r.spool, r.size, r.validators = opened, body, size, validators(resp.Header)
	return nil
}

func validators(header http.Header) http.Header {
	if etag := header.Get("ETag"); etag != "" {
		return http.Header{"If-None-Match": {etag}}
	}
	// A date counts whole seconds, so it would hide a second change within the same one.
	modified, badModified := http.ParseTime(header.Get("Last-Modified"))
	served, badServed := http.ParseTime(header.Get("Date"))
	if badModified == nil && badServed == nil && modified.Before(served) {
		return http.Header{"If-Modified-Since": {header.Get("Last-Modified")}}
	}
	return nil
}

func (r *Repository) drop() {
	if r.spool != nil {
		r.spool.close()
	}
	r.index, r.spool, r.validators, r.revision = nil, nil, nil, ""
}

// Shed frees the index, and keeps what Revision needs to ask whether it has changed. Find then downloads it again.
func (r *Repository) Shed() {
	r.turn <- struct{}{}
	defer r.unlock()
	if r.spool != nil && r.revision != "" {
		r.spool.close()
		r.index, r.spool = nil, nil
	}
}

// Close frees the index, once no look-up is under way.
func (r *Repository) Close() {
	r.turn <- struct{}{}
	r.drop()
	r.asked = time.Time{}
	<-r.turn
}
