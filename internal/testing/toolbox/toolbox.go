// Package toolbox finds or installs the programs that tests and the sandbox need.
// What it installs goes to the user's cache folder, keyed by version, and is shared by all clones.
package toolbox

import (
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Program is an executable at a wanted version, with the ways to get it.
type Program struct {
	name    string
	version string
	// versionArgs make it print its version. Without them, a versioned program on PATH is never used.
	versionArgs []string
	folders     []string // searched after PATH
	static      bool     // it must run without a C library

	conda     string
	release   release
	goPackage string
	debian    string
	// inDebian is a package to take it from, without installing that.
	inDebian string
	// module makes, in the empty folder scratch, the module to build goPackage in. Without it, that is test/.
	module func(ctx context.Context, root, scratch string) error
}

// Name is the executable's file name.
func (p Program) Name() string { return p.name }

func (p Program) String() string { return strings.TrimSpace(p.name + " " + p.version) }

// Path returns the absolute path of p. It takes an earlier install, or else a program on PATH with the same
// major and minor version, or else says so on standard error and installs it. Concurrent processes may call it.
func Path(ctx context.Context, p Program) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "tools", cmp.Or(p.conda, p.name)+"-"+p.version)
	if path, ok := p.find(ctx, dir); ok {
		return path, nil
	}

	lockPath := dir + ".lock"
	if p.debian != "" {
		lockPath = filepath.Join(cache, "tools", "apt.lock")
	}
	unlock, err := Lock(ctx, lockPath)
	if err != nil {
		return "", fmt.Errorf("installing %s: %w", p, err)
	}
	defer unlock()

	// Another process may have installed it while this one waited.
	if path, ok := p.find(ctx, dir); ok {
		return path, nil
	}
	if err := p.install(ctx, dir); err != nil {
		return "", fmt.Errorf("%s is not on PATH and could not be installed: %w", p, err)
	}
	if path, ok := p.find(ctx, dir); ok {
		return path, nil
	}
	return "", fmt.Errorf("%s is still missing after its install: put it on PATH", p)
}

// CacheDir is the folder for downloads and builds that outlive a clone.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding the cache folder: %w", err)
	}
	return filepath.Join(dir, "helmrun"), nil
}

// Lock waits for an exclusive lock on the file at path, which it creates. The lock ends with the process.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for the lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Some systems keep these off a user's PATH.
var adminFolders = []string{"/usr/sbin", "/sbin"}

func (p Program) find(ctx context.Context, dir string) (string, bool) {
	if _, err := os.Stat(filepath.Join(dir, doneMarker)); err == nil {
		if path, err := exec.LookPath(p.pathIn(dir)); err == nil {
			return path, true
		}
	}
	folders := slices.Concat(filepath.SplitList(os.Getenv("PATH")), p.folders)
	if p.debian != "" {
		folders = append(folders, adminFolders...)
	}
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, p.name)); err == nil && p.fits(ctx, path) {
			return path, true
		}
	}
	return "", false
}

func (p Program) pathIn(dir string) string { return filepath.Join(dir, "bin", p.name) }

var versionPattern = regexp.MustCompile(`(\d+\.\d+\.)\d+`)

func (p Program) fits(ctx context.Context, path string) bool {
	if p.static && !isStatic(path) {
		return false
	}
	if p.version == "" {
		return true
	}
	if len(p.versionArgs) == 0 {
		return false
	}
	out, err := exec.CommandContext(ctx, path, p.versionArgs...).CombinedOutput()
	found := versionPattern.FindSubmatch(out)
	return err == nil && found != nil && strings.HasPrefix(p.version, string(found[1]))
}

func isStatic(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
