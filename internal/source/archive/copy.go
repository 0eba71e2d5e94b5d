package archive

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/helmrun/helmrun/internal/source/limit"
)

// Copier copies folders from one source into another, within one limit for all of them.
type Copier struct {
	most limit.Limit
	used int64
}

// NewCopier returns a Copier that has copied nothing yet.
func NewCopier(most limit.Limit) *Copier { return &Copier{most: most} }

// Copy merges a file or folder into dst. Links are followed, since they would mean something else there.
func (c *Copier) Copy(dst *os.Root, to string, src fs.FS, from string) error {
	info, err := fs.Stat(src, from)
	if err != nil && isMarkedBroken(src, from) {
		return MarkBroken(dst, to)
	} else if err != nil {
		return explainPath(from, err)
	}
	if c.used += entryCost; !info.IsDir() {
		c.used += info.Size()
	}
	if err := c.most.Check("what is included", c.used); err != nil {
		return err
	}
	if !info.IsDir() {
		if err := copyFile(dst, to, src, from); err != nil {
			return explainPath(to, err)
		}
		return nil
	}
	entries, err := fs.ReadDir(src, from)
	if err != nil {
		return explainPath(from, err)
	}
	for _, entry := range entries {
		if err := c.Copy(dst, path.Join(to, entry.Name()), src, path.Join(from, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(dst *os.Root, to string, src fs.FS, from string) error {
	in, err := src.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := dst.MkdirAll(path.Dir(to), 0o750); err != nil {
		return err
	}
	// A link there is replaced, not written through.
	_ = dst.Remove(to)
	out, err := dst.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
