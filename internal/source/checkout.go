package source

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"sync/atomic"

	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/semver"
)

// tree is a revision of a source that holds files: a Git repository or a bucket.
type tree struct {
	// id covers the revision, and the credentials and keys that it is fetched with.
	id, url string
	// content covers the revision alone.
	content string
	// write puts the files in dir, and describes them.
	write func(ctx context.Context, dir string) (contents, error)
}

type contents struct {
	revision, verified string
	// hash is the hex of the commit or digest. included are the revisions of other repositories in it.
	hash     string
	included []string
}

// checkout is a tree in a temporary folder, which goes with its last user.
type checkout struct {
	contents
	id    string
	root  *os.Root
	files fs.FS
	users atomic.Int32
}

func (c *checkout) release() {
	if c != nil && c.users.Add(-1) == 0 {
		_ = c.root.Close()
		_ = os.RemoveAll(c.root.Name())
	}
}

func newCheckout(ctx context.Context, t tree) (*checkout, error) {
	dir, err := os.MkdirTemp("", "helmrun-checkout-")
	if err != nil {
		return nil, fmt.Errorf("a checkout needs a writable temporary folder (TMPDIR): %w", err)
	}
	c := &checkout{id: t.id}
	if c.contents, err = t.write(ctx, dir); err == nil {
		c.root, err = os.OpenRoot(dir)
	}
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	c.files = c.root.FS()
	c.users.Store(1)
	return c, nil
}

// checkout returns t's files for as long as the session lives. The latest outlasts it,
// so that a new release, or a retry of a broken one, downloads nothing.
func (j *job) checkout(ctx context.Context, t tree) (*checkout, error) {
	return once(ctx, j.session, "checkout "+t.id, func(ctx context.Context) (*checkout, error) {
		c := j.session.keptCheckout(t.id)
		if c == nil {
			var err error
			if c, err = newCheckout(ctx, t); err != nil {
				return nil, err
			}
			j.session.keep(c)
		}
		j.session.onRelease(c.release)
		return c, nil
	})
}

// locateInTree finds the chart in t. A pin that is left over is taken for the chart's version.
func (j *job) locateInTree(t tree, leftOver string) (located, error) {
	admit, err := admitVersion(leftOver)
	return located{id: t.id, content: t.content, admit: admit, download: func(ctx context.Context) (built, error) {
		c, err := j.checkout(ctx, t)
		if err != nil {
			return built{}, err
		}
		b := built{chart: artifact.Chart{Revision: c.revision, URL: t.url, Verified: c.verified}}
		if j.Probe {
			return b, nil
		}
		if !j.ByRevision {
			b.chart.Location = variant(j.Origin.Ref.String(), path.Clean("/"+j.Chart))
		}
		if err := j.assemble(ctx, c, &b); err != nil {
			return built{}, fmt.Errorf("chart %s in %s at %s: %w", j.Chart, t.url, c.revision, err)
		}
		return b, nil
	}}, err
}

func admitVersion(pin string) (func(context.Context, artifact.Chart) error, error) {
	if pin == "" {
		return nil, nil
	}
	within, err := semver.ParseRange(pin)
	if err != nil || !within.Exact() {
		return nil, outOfRange("the pin %s is not the source's present revision: change or remove it", pin)
	}
	return func(_ context.Context, chart artifact.Chart) error {
		if !within.Allows(chart.Version) {
			return outOfRange("the pin is %s, and the source holds only %s: change or remove the pin", pin, chart)
		}
		return nil
	}, nil
}

// assemble packs the chart with its dependencies, values files and version.
func (j *job) assemble(ctx context.Context, c *checkout, b *built) error {
	if j.File != "" {
		b.setFile(readValuesFile(c.files, j.File))
		return nil
	}
	if j.Whole {
		files, err := archive.ReadAll(c.files, j.wholeLimit())
		if err == nil {
			b.archive, err = files.Tarball("")
		}
		return err
	}
	dir, err := archive.Inside(".", j.Chart)
	if err != nil {
		return err
	}
	files, packaged, err := archive.Read(c.files, dir, j.Origin.Limits.chart())
	if err != nil {
		return err
	}
	if !packaged {
		if err := j.addDependencies(ctx, c, dir, files, &b.chart); err != nil {
			return err
		}
	}
	err = files.ReplaceValues(j.ValuesFiles, j.IgnoreMissing, func(name string) ([]byte, error) {
		return archive.ReadFile(c.files, name, j.Origin.Limits.chart())
	})
	if err != nil {
		return err
	}
	if j.digestOnly {
		b.key = files.Digest()
		return nil
	}
	if j.ByRevision {
		metadata, err := files.Metadata()
		if err != nil {
			return err
		}
		metadata.Version = semver.WithBuild(metadata.Version, c.hash[:shortDigest])
		if err := files.SetMetadata(metadata); err != nil {
			return err
		}
		if len(c.included) > 0 {
			b.chart.Variant = variant(c.included)
		}
	}
	b.archive, err = files.Archive()
	return err
}
