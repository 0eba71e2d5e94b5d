package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"helm.sh/helm/v3/pkg/ignore"

	"github.com/helmrun/helmrun/internal/source/limit"
)

// ReadFolder reads the chart in dir, less what its .helmignore names. root must confine links, as an os.Root does.
func ReadFolder(root fs.FS, dir string, most limit.Limit) (Files, error) {
	r := folderReader{root: root, dir: dir, rules: ignore.Empty(), files: Files{}, budget: budget{most: most}}
	rules, err := ReadFile(root, path.Join(dir, ignore.HelmIgnore), most)
	if err == nil {
		r.rules, err = ignore.Parse(bytes.NewReader(rules))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	r.rules.AddDefaults()
	if err := r.read("."); err != nil {
		return nil, err
	}
	if _, ok := r.files[chartFile]; !ok {
		return nil, fmt.Errorf("the folder %s has no Chart.yaml", dir)
	}
	return r.files, nil
}

// ReadAll reads every file of a source, less the links that lead to none.
func ReadAll(root fs.FS, most limit.Limit) (Files, error) {
	r := folderReader{
		root:       root,
		dir:        ".",
		rules:      ignore.Empty(),
		files:      Files{},
		budget:     budget{most: most},
		skipBroken: true,
	}
	return r.files, r.read(".")
}

type folderReader struct {
	skipBroken bool

	root   fs.FS
	dir    string
	rules  *ignore.Rules
	files  Files
	budget budget
}

func (r *folderReader) read(folder string) error {
	entries, err := fs.ReadDir(r.root, path.Join(r.dir, folder))
	if err != nil {
		return explainPath(path.Join(r.dir, folder), err)
	}
	for _, entry := range entries {
		if folder == "." && (strings.HasPrefix(entry.Name(), "..") || entry.Name() == ".git") {
			// Where a volume or a clone is the chart, these are the kubelet's and Git's own, and differ each time.
			continue
		}
		name := path.Join(folder, entry.Name())
		info, err := fs.Stat(r.root, path.Join(r.dir, name))
		if err != nil {
			if link, badLink := entry.Info(); badLink == nil && (r.skipBroken || r.rules.Ignore(name, link)) {
				continue
			}
			return explainPath(path.Join(r.dir, name), err)
		}
		switch {
		case r.rules.Ignore(name, info):
		case info.IsDir():
			// A loop of links ends when the root refuses to follow more.
			if err = r.budget.spend(0); err == nil {
				err = r.read(name)
			}
		default:
			if err = r.budget.spend(info.Size()); err == nil {
				r.files[name], err = ReadFile(r.root, path.Join(r.dir, name), r.budget.most)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadFile reads one regular file of a source.
func ReadFile(root fs.FS, name string, most limit.Limit) ([]byte, error) {
	info, err := fs.Stat(root, name)
	if err != nil {
		return nil, explainPath(name, err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", name)
	}
	if err := most.Check(name, info.Size()); err != nil {
		return nil, err
	}
	data, err := fs.ReadFile(root, name)
	if err != nil {
		return nil, explainPath(name, err)
	}
	return data, nil
}

// Read returns the chart at name, which is a folder or a packaged chart.
func Read(root fs.FS, name string, most limit.Limit) (files Files, packaged bool, err error) {
	info, err := fs.Stat(root, name)
	if err != nil {
		return nil, false, explainPath(name, err)
	}
	if info.IsDir() {
		files, err = ReadFolder(root, name, most)
		return files, false, err
	}
	archive, err := ReadFile(root, name, most)
	if err != nil {
		return nil, true, err
	}
	if files, err = Unpack(archive, most); err == nil {
		files, err = files.Chart()
	}
	if err != nil {
		return nil, true, fmt.Errorf("%s: %w", name, err)
	}
	return files, true, nil
}

// escapesRoot reads the text of os.Root's error, which package os does not export.
func escapesRoot(err error) bool { return strings.Contains(err.Error(), "escapes from parent") }

func explainPath(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if escapesRoot(err) {
		return fmt.Errorf("%s is a link that leads outside the source", name)
	}
	if errors.Is(err, syscall.ELOOP) {
		return fmt.Errorf(
			"%s is, or lies behind, a symbolic link that leads outside the source, in a circle or to nothing: "+
				"mend the link, or list it in %s",
			name, ignore.HelmIgnore)
	}
	return fmt.Errorf("%s: %w", name, err)
}
