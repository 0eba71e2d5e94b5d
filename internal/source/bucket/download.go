package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"golang.org/x/sync/errgroup"
)

const parallelDownloads = 16

// ErrChanged means that an object is no longer the one that was listed. Listing again gives the new revision.
var ErrChanged = errors.New("changed while the bucket was being read")

// Download writes the listed objects into dir, which it creates. After an error, dir may hold some of them.
//
// A bucket keeps no history: a caller with a pinned revision compares it with Revision first.
func (l *Listing) Download(ctx context.Context, dir string) error {
	if err := l.download(ctx, dir); err != nil {
		return l.explain(ctx, err)
	}
	return nil
}

func (l *Listing) download(ctx context.Context, dir string) error {
	if err := l.checkFolders(); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, o := range l.objects {
		group.Go(func() error {
			if err := l.save(ctx, root, o); err != nil {
				return fmt.Errorf("object %q: %w", o.key, plain(err))
			}
			return nil
		})
	}
	return group.Wait()
}

// checkFolders refuses what a bucket allows and a file system doesn't: both "a" and "a/b".
func (l *Listing) checkFolders() error {
	files := make(map[string]bool, len(l.objects))
	for _, o := range l.objects {
		files[o.key] = true
	}
	for _, o := range l.objects {
		for folder := path.Dir(o.key); folder != "."; folder = path.Dir(folder) {
			if files[folder] {
				return fmt.Errorf("%q is both an object and the folder of %q: delete one of the two", folder, o.key)
			}
		}
	}
	return nil
}

func (l *Listing) save(ctx context.Context, root *os.Root, o object) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	content, err := l.store.open(ctx, o)
	if errors.Is(err, errNoObject) {
		return ErrChanged
	}
	if err != nil {
		return err
	}
	defer content.Close()

	if err := root.MkdirAll(path.Dir(o.key), 0o750); err != nil {
		return err
	}
	file, err := root.OpenFile(o.key, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	// The listed sizes are what was held against the limit.
	written, err := io.Copy(file, io.LimitReader(content, o.size+1))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the download was cut off after %d of %d bytes", written, o.size)
	} else if err == nil && written != o.size {
		err = fmt.Errorf("its size is not the %d bytes that were listed", o.size)
	}
	return errors.Join(err, file.Close())
}
