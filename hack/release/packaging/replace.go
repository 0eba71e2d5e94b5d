package packaging

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/helmrun/helmrun/internal/install/dist"
)

// replace puts the folder built in the place of dir, which is left as it was if that fails.
func replace(dir, built string) error {
	// Again, since a build takes minutes.
	if err := checkReplaceable(dir); err != nil {
		return err
	}
	if err := os.Chmod(built, 0o755); err != nil { //nolint:gosec // A release is public.
		return err
	}
	earlier := built + ".earlier"
	if err := os.Rename(dir, earlier); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf(
			"the folder %s can't be replaced: %w. If it is a mount point, set DIST to a folder inside it",
			dir, err,
		)
	}
	if err := os.Rename(built, dir); err != nil {
		return errors.Join(err, os.Rename(earlier, dir))
	}
	return os.RemoveAll(earlier)
}

// checkReplaceable keeps a slip in DIST from deleting someone's files,
// and a new release from deleting what was added to the last.
func checkReplaceable(dir string) error {
	stranger, err := dist.Stranger(dir)
	if err != nil {
		return fmt.Errorf("DIST must be a folder that can be read: %w", err)
	} else if stranger != "" {
		return fmt.Errorf(
			"the folder %s would be replaced, but holds %s, which is no part of a release: move that, "+
				"or set DIST to another folder",
			dir, stranger,
		)
	}
	return nil
}
