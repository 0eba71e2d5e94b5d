package archive

import (
	"io/fs"
	"os"
	"path"
)

// MarkBroken stands in for a link that was dropped with one that leads to itself. Whatever reads it, by any path, then
// fails, and doesn't take it for a file that is merely absent. What is ignored or unused does no harm.
func MarkBroken(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o750); err != nil {
		return err
	}
	_ = root.Remove(name)
	return root.Symlink(path.Base(name), name)
}

func isMarkedBroken(root fs.FS, name string) bool {
	target, err := fs.ReadLink(root, name)
	return err == nil && target == path.Base(name)
}
