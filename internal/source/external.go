package source

import (
	"bytes"
	"context"
	_ "crypto/sha512" // An artifact's digest may be SHA-384 or SHA-512.
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/opencontainers/go-digest"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/ignore"
	"github.com/helmrun/helmrun/internal/source/transport"
)

func (j *job) locateExternal(ctx context.Context) (located, error) {
	obj, err := j.get(ctx, j.Origin.Ref)
	if err != nil {
		return located{}, err
	}
	published := obj.(*sourcev1.ExternalArtifact).Status.Artifact
	if published == nil {
		return located{}, errors.New("it has no status.artifact yet: look at the controller that produces it")
	}
	address, _ := j.Origin.Mirrors.Rewrite(published.URL)
	u, err := transport.Parse(address, "https", "http")
	if err != nil {
		return located{}, fmt.Errorf("status.artifact.url %w", err)
	}
	sum, err := digest.Parse(published.Digest)
	if err != nil {
		return located{}, failure.New(failure.ArtifactFailed,
			"status.artifact.digest %q can't be checked: it must be sha256, sha384 or sha512",
			published.Digest)
	}
	leftOver := j.Pin
	if leftOver == published.Digest || leftOver == published.Revision {
		leftOver = ""
	}
	admit, err := admitVersion(leftOver)
	return located{
		id:      digestOf(published.URL, sum),
		content: sum.String(),
		admit:   admit,
		download: func(ctx context.Context) (built, error) {
			// A producer need not change the version, or even the revision, when the content changes.
			b := built{
				chart: artifact.Chart{
					Revision: published.Digest,
					Variant:  sum.Encoded()[:shortDigest],
					URL:      transport.Redact(u),
				},
			}
			way, err := j.open(ctx, routeSpec{})
			if err != nil {
				return b, err
			}
			most := j.Origin.Limits.chart()
			b.archive, err = timed(ctx, j, func(ctx context.Context) ([]byte, error) {
				return (&transport.Client{Transport: way.Transport}).Download(ctx, u, most)
			})
			if err != nil {
				return b, err
			}
			if got := sum.Algorithm().FromBytes(b.archive); got != sum {
				return b, fmt.Errorf("digest mismatch: %s has the digest %s, and status.artifact says %s",
					b.chart.URL, got, sum)
			}
			if j.Whole {
				return b, nil
			}
			if b.archive, err = repack(b.archive, most, nil, nil); err != nil {
				return b, fmt.Errorf("chart from %s: %w", b.chart.URL, err)
			}
			return b, nil
		},
	}, err
}

// dropIgnored removes from an unpacked artifact what its .sourceignore files or spec name.
func dropIgnored(spec string) func(archive.Files) error {
	return func(files archive.Files) error {
		rules := ignore.New(spec)
		shallowFirst := func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }
		for _, name := range slices.SortedFunc(maps.Keys(files), shallowFirst) {
			if path.Base(name) != ignore.File {
				continue
			}
			if err := rules.Add(path.Dir(name), bytes.NewReader(files[name])); err != nil {
				return err
			}
		}
		maps.DeleteFunc(files, func(name string, _ []byte) bool { return rules.Ignores(name) })
		return nil
	}
}
