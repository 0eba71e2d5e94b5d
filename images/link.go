package images

import (
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/helmrun/helmrun/internal/platform/version"
)

const versionPackage = "github.com/helmrun/helmrun/internal/platform/version"

// Link builds static Linux binaries from main packages of the module at root, and returns their paths in the same
// order. They stay in the cache, where Go leaves alone those that are up to date.
func (b Builder) Link(ctx context.Context, root string, packages ...string) ([]string, error) {
	return b.link(ctx, root, "linux", "", packages)
}

// Command is Link for the command helmrun. registry, which may be empty, is where it looks for the images.
func (b Builder) Command(ctx context.Context, root, goos, registry string) (string, error) {
	binaries, err := b.link(ctx, root, goos, registry, []string{"./cmd/helmrun"})
	if err != nil {
		return "", err
	}
	return binaries[0], nil
}

func (b Builder) link(ctx context.Context, root, goos, registry string, packages []string) ([]string, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	ldflags, slot := "-ldflags=-s -w", b.arch()+"-"+shortHash(root)
	if goos != "linux" {
		slot += "-" + goos
	}
	// A release of the checkout's own version shares its binaries with `make images`.
	if b.version() != version.Default {
		ldflags, slot = ldflags+" -X "+versionPackage+".linked="+b.Version, slot+"-versioned"
	}
	if registry != "" {
		ldflags += " -X " + versionPackage + ".Registry=" + registry
	}
	dir, err := b.cacheDir("bin", slot)
	if err != nil {
		return nil, err
	}
	args := []string{"build", "-trimpath", "-buildvcs=false", ldflags, "-o", dir + string(filepath.Separator)}
	if output, err := b.goCommand(ctx, root, goos, append(args, packages...)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build for %s/%s: %w\n%s", goos, b.arch(), err, output)
	}
	binaries := make([]string, len(packages))
	for i, pkg := range packages {
		binaries[i] = filepath.Join(dir, path.Base(pkg))
	}
	return binaries, nil
}

func (b Builder) goCommand(ctx context.Context, root, goos string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = root
	// The last setting counts, so the user's GOGC does. Their processor's level must not, nor a workspace, which
	// changes modules' versions.
	cmd.Env = append([]string{"GOGC=300"}, cmd.Environ()...)
	cmd.Env = append(
		cmd.Env,
		"CGO_ENABLED=0",
		"GOOS="+goos,
		"GOARCH="+b.arch(),
		"GOAMD64=v1",
		"GOARM64=v8.0",
		"GOWORK=off",
	)
	return cmd
}
