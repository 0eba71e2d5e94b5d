package cluster

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox/internal/node"
)

const busyboxImage = node.Registry + "/busybox:1"

// pushBusybox pushes the image for tests' pods, and the pause image, which differs only in what it runs.
func pushBusybox(ctx context.Context) error {
	busybox, err := toolbox.Path(ctx, toolbox.Busybox)
	if err != nil {
		return err
	}
	applets, err := exec.CommandContext(ctx, busybox, "--list").Output()
	if err != nil {
		return fmt.Errorf("%s --list: %w", busybox, err)
	}
	files := []images.File{
		images.Executable("/bin/busybox", busybox),
		images.Symlink("/usr/bin/env", "/bin/busybox"),
		images.Dir("/tmp", 0o1777),
	}
	for applet := range strings.FieldsSeq(string(applets)) {
		if applet != "busybox" {
			files = append(files, images.Symlink("/bin/"+applet, "busybox"))
		}
	}
	for tag, command := range map[string][]string{busyboxImage: {"sh"}, node.PauseImage: {"sleep", "2147483647"}} {
		_, err := push(ctx, tag, images.Spec{Layers: [][]images.File{files}, Env: []string{"PATH=/bin"}, Cmd: command})
		if err != nil {
			return err
		}
	}
	return nil
}

// push returns the image's reference, with its digest.
func push(ctx context.Context, tag string, spec images.Spec) (string, error) {
	image, err := images.Builder{}.Build(spec)
	if err != nil {
		return "", fmt.Errorf("building %s: %w", tag, err)
	}
	return images.Push(ctx, image, tag)
}
