package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// write creates the planned files, and returns the links that it dropped.
// Links come last, so that nothing is ever written through one.
func (p *plan) write(ctx context.Context, dir string) ([]string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	var links []file
	for _, f := range p.files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		err := root.MkdirAll(path.Dir(f.name), 0o750)
		if f.mode == filemode.Symlink {
			links = append(links, f)
		} else if err == nil {
			err = f.write(root)
		}
		if err != nil {
			return nil, fmt.Errorf("writing %q: %w", f.name, err)
		}
	}
	return writeLinks(root, links)
}

func (f file) write(root *os.Root) error {
	content, err := f.objects.open(f.hash)
	if err != nil {
		return err
	}
	defer content.Close()
	mode := os.FileMode(0o640)
	if f.mode == filemode.Executable {
		mode = 0o750
	}
	out, err := root.OpenFile(f.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}

// writeLinks judges links only once all exist, as one can lead through another.
// One that leads to nothing goes too: a file added later could make it lead outside.
func writeLinks(root *os.Root, links []file) (dropped []string, err error) {
	for _, link := range links {
		content, err := link.objects.open(link.hash)
		if err != nil {
			return nil, err
		}
		destination, err := io.ReadAll(io.LimitReader(content, maxPathLength))
		_ = content.Close()
		if err != nil {
			return nil, err
		}
		// One that can't be made, being empty or too long, is dropped below.
		if err := root.Symlink(string(destination), link.name); errors.Is(err, os.ErrExist) {
			return nil, fmt.Errorf("writing %q: %w", link.name, err)
		}
	}
	for _, link := range links {
		if _, err := root.Stat(link.name); err != nil {
			dropped = append(dropped, link.name)
		}
	}
	for _, name := range dropped {
		if err := root.Remove(name); err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	return dropped, nil
}
