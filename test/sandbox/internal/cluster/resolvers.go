package cluster

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	resolversCommand   = "resolvers"
	resolversNamespace = "tekton-pipelines-resolvers"
	gitHelpers         = "/usr/libexec/git-core"
)

var (
	// initCommand is the start of the resolvers' command. tini only reaps git's orphans, and the image has none.
	initCommand = regexp.MustCompile(`(?m)^ *- /sbin/tini\n *- --\n`)
	// library matches a file's path in the output of ldd.
	library = regexp.MustCompile(`(/\S+) \(0x`)
)

// addGit adds the host's git, with its helper for HTTP and the libraries of both. The git resolver runs it.
func addGit(ctx context.Context, spec *images.Spec) error {
	git, err := toolbox.Path(ctx, toolbox.Git)
	if err != nil {
		return err
	}
	helpers, err := exec.CommandContext(ctx, git, "--exec-path").Output()
	if err != nil {
		return fmt.Errorf("%s --exec-path: %w", git, err)
	}
	remote := filepath.Join(strings.TrimSpace(string(helpers)), "git-remote-http")
	linked, err := exec.CommandContext(ctx, "ldd", git, remote).Output()
	if err != nil {
		return fmt.Errorf("ldd %s %s: %w", git, remote, err)
	}
	var libraries, folders []string
	for _, match := range library.FindAllStringSubmatch(string(linked), -1) {
		path := filepath.Clean(match[1])
		libraries, folders = append(libraries, path), append(folders, filepath.Dir(path))
	}
	files := []images.File{
		images.Executable("/usr/bin/git", git),
		images.Executable(gitHelpers+"/git-remote-http", remote),
		images.Symlink(gitHelpers+"/git-remote-https", "git-remote-http"),
	}
	for _, path := range unique(libraries) {
		files = append(files, images.Executable(path, path))
	}
	spec.Layers = append(spec.Layers, files)
	// The image has no ld.so.cache.
	spec.Env = []string{
		"PATH=/usr/bin",
		"HOME=/tmp",
		"GIT_EXEC_PATH=" + gitHelpers,
		"LD_LIBRARY_PATH=" + strings.Join(unique(folders), ":"),
	}
	return nil
}

func unique(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
