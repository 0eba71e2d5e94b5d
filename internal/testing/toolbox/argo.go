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
	return Program{
		name:      command,
		version:   ArgoVersion,
		goPackage: argoModule + "/cmd/" + command,
		module:    argoBuildModule,
	}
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

// argoAdditions let Argo compile against the product's Kubernetes libraries, which are newer than its own. They touch
// only argo-server and resource templates, and the sandbox uses neither.
var argoAdditions = map[string]string{
	"workflow/executor/added.go": `package executor
func (g gjsonLabels) Lookup(label string) (string, bool) { return g.Get(label), g.Has(label) }`,
	"server/workflow/store/added.go": `package store
func (*SQLiteStore) Bookmark(string) {}
func (*SQLiteStore) LastStoreSyncResourceVersion() string { return "" }`,
}

// argoGateway is argo-server's HTTP front, which takes Kubernetes' types for Protobuf messages, as they no longer are.
var argoGateway = []string{"pkg/apiclient/workflow/workflow.pb.gw.go", "pkg/apiclient/workflow/forwarder_overwrite.go"}

// argoBuildModule makes in scratch a module that builds Argo, from a copy that compiles.
func argoBuildModule(ctx context.Context, root, scratch string) error {
	source, err := ArgoSource(ctx)
	if err != nil {
		return err
	}
	copied := filepath.Join(scratch, "argo")
	errs := []error{
		os.CopyFS(scratch, os.DirFS(filepath.Join(root, argoFolder))),
		os.CopyFS(copied, os.DirFS(source)),
		// Module archives drop links.
		os.Symlink("signal_darwin.go", filepath.Join(copied, "workflow/executor/osspecific/signal_linux.go")),
	}
	for name, text := range argoAdditions {
		errs = append(errs, os.WriteFile(filepath.Join(copied, name), []byte(text), 0o644))
	}
	for _, name := range argoGateway {
		errs = append(errs, os.Remove(filepath.Join(copied, name)))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	replace := exec.CommandContext(ctx, "go", "mod", "edit", "-replace="+argoModule+"=./argo")
	replace.Dir = scratch
	return run(replace)
}
