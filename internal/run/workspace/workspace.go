// Package workspace reads and writes the folders that an engine mounts for a Task. No path leads out of one.
package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
)

// maxSecret bounds each file of a workspace that stands for a Secret, which holds 1 MiB at most.
const maxSecret = 10 << 20

// Dir is a workspace. It is unbound if its path is empty.
type Dir struct {
	Name, Path string
	// What names a folder that serves as a workspace and is none, for messages.
	What string
}

func (d Dir) String() string { return cmp.Or(d.What, "the workspace "+d.Name) }

// Bound says whether the run was given the workspace.
func (d Dir) Bound() bool { return d.Path != "" }

// Open confines reading and writing to the workspace, links included.
func (d Dir) Open() (*os.Root, error) {
	if !d.Bound() {
		return nil, fmt.Errorf("%s is not bound", d)
	}
	root, err := os.OpenRoot(d.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d, err)
	}
	return root, nil
}

// Local returns name relative to the workspace. An absolute name must begin with the workspace's path.
func (d Dir) Local(name string) (string, error) {
	local := filepath.Clean(name)
	if filepath.IsAbs(local) && d.Bound() {
		if relative, err := filepath.Rel(d.Path, local); err == nil {
			local = relative
		}
	}
	if !filepath.IsLocal(local) {
		return "", fmt.Errorf("the path %q leads outside %s", name, d)
	}
	return local, nil
}

// Read returns a file of at most limit bytes.
func (d Dir) Read(name string, limit int64) ([]byte, error) {
	root, err := d.Open()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	local, err := d.Local(name)
	if err != nil {
		return nil, err
	}
	var data []byte
	switch info, statErr := root.Stat(local); {
	case statErr != nil:
		err = statErr
	case !info.Mode().IsRegular():
		err = errors.New("it is not a file")
	case info.Size() > limit:
		err = fmt.Errorf("it is larger than %s", bytesize.Format(limit))
	default:
		data, err = root.ReadFile(local)
	}
	return data, d.explain(name, err)
}

// Files returns the files at the top of the workspace by name, as the keys of the Secret that it may be.
// It is nil for an unbound workspace.
func (d Dir) Files() (map[string][]byte, error) {
	if !d.Bound() {
		return nil, nil
	}
	entries, err := os.ReadDir(d.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d, err)
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		// The kubelet keeps a volume's content in folders named so, and links each key to them.
		internal := strings.HasPrefix(entry.Name(), "..")
		if info, err := os.Stat(filepath.Join(d.Path, entry.Name())); internal || err == nil && info.IsDir() {
			continue
		}
		if files[entry.Name()], err = d.Read(entry.Name(), maxSecret); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Write replaces a file, and makes its folders. A later Task may read it as another user.
func (d Dir) Write(name string, data []byte) error {
	return d.write(name, func(root *os.Root, local string) error { return root.WriteFile(local, data, 0o644) })
}

// WritePrivate is Write for a file that holds Secrets. Only the run's user can read it, and the pod's fsGroup
// if the volume has one: that is how Tasks that run as different users share a workspace.
func (d Dir) WritePrivate(name string, data []byte) error {
	return d.write(name, func(root *os.Root, local string) error {
		folder, err := root.Stat(filepath.Dir(local))
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o600)
		// The kubelet sets this bit on the folders of a volume that it gives to an fsGroup.
		if folder.Mode()&fs.ModeSetgid != 0 {
			mode = 0o640
		}
		file, err := root.OpenFile(local, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
		if err != nil {
			return err
		}
		// A file that was there already has kept its mode.
		if err = file.Chmod(mode); err == nil {
			_, err = file.Write(data)
		}
		return errors.Join(err, file.Close())
	})
}

func (d Dir) write(name string, writeFile func(root *os.Root, local string) error) error {
	root, err := d.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	local, err := d.Local(name)
	if err != nil {
		return err
	}
	if err = root.MkdirAll(filepath.Dir(local), 0o755); err == nil {
		err = writeFile(root, local)
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf(
			"%w. Let the run's user write there, with podTemplate.securityContext.fsGroup",
			d.explain(name, err),
		)
	}
	return d.explain(name, err)
}

func (d Dir) explain(name string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%q in %s: %w", name, d, err)
}
