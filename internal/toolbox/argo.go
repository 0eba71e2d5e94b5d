package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	// ArgoVersion must equal the version in test/sandbox/argo/go.mod.
	ArgoVersion = "4.0.5"

	argoModule = "github.com/argoproj/argo-workflows/v4"
	// argoFolder has a module of its own, so that Argo moves no version of the product or its tests.
	argoFolder = "test/sandbox/argo"
)

// Argo returns one of Argo Workflows' commands: "workflow-controller" or "argoexec".
func Argo(command string) Program {
	return Program{name: command, version: ArgoVersion, goPackage: argoModule + "/cmd/" + command, module: argoBuildModule}
}

// ArgoSource returns the read-only folder of Argo Workflows' module, which has its manifests. It builds nothing.
func ArgoSource(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	download := exec.CommandContext(ctx, "go", "mod", "download", "-json", argoModule+"@v"+ArgoVersion)
	download.Dir, download.Stderr = filepath.Join(root, argoFolder), os.Stderr
	out, err := download.Output()
	var module struct{ Dir string }
	if err := errors.Join(err, json.Unmarshal(out, &module)); err != nil {
		return "", fmt.Errorf("downloading the module %s: %w\n%s", argoModule, err, out)
	}
	return module.Dir, nil
}

// argoLookup is a method that apimachinery has come to ask of labels since Argo's release. Only resource templates use it.
const argoLookup = `package executor

func (g gjsonLabels) Lookup(label string) (string, bool) { return g.Get(label), g.Has(label) }
`

// argoBuildModule makes in scratch a module that builds Argo. Argo is replaced by a copy with two more files:
// argoLookup, and a link, which module archives drop.
func argoBuildModule(ctx context.Context, root, scratch string) error {
	source, err := ArgoSource(ctx)
	if err != nil {
		return err
	}
	copied := filepath.Join(scratch, "argo")
	executor := filepath.Join(copied, "workflow", "executor")
	if err := errors.Join(os.CopyFS(scratch, os.DirFS(filepath.Join(root, argoFolder))), os.CopyFS(copied, os.DirFS(source))); err != nil {
		return err
	}
	err = errors.Join(os.WriteFile(filepath.Join(executor, "lookup.go"), []byte(argoLookup), 0o644),
		os.Symlink("signal_darwin.go", filepath.Join(executor, "osspecific", "signal_linux.go")))
	if err != nil {
		return err
	}
	replace := exec.CommandContext(ctx, "go", "mod", "edit", "-replace="+argoModule+"=./argo")
	replace.Dir = scratch
	return run(replace)
}
