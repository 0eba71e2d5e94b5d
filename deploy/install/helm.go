package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/toolbox"
)

const releaseName = "helmrun"

// release is helmrun's own Helm release. The Helm CLI manages it, as it does for those who install the chart by hand.
type release struct {
	helm, chart, kubeconfig, valuesFile string

	// given are the values in valuesFile, and installed are those that were given to the present revision.
	given, installed values
}

type values struct {
	Engines []string `json:"engines"`
}

func openRelease(ctx context.Context, o options) (*release, error) {
	helm, err := toolbox.Path(ctx, toolbox.Helm4)
	if err != nil {
		return nil, err
	}
	chart, err := filepath.Abs(filepath.Join(o.root, "deploy", "helmrun"))
	if err != nil {
		return nil, err
	}
	r := &release{helm: helm, chart: chart, kubeconfig: o.kubeconfig, valuesFile: o.valuesFile}
	if o.valuesFile != "" {
		data, err := os.ReadFile(o.valuesFile)
		if err == nil {
			err = yaml.Unmarshal(data, &r.given)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the values in %s: %w", o.valuesFile, err)
		}
	}
	data, err := r.run(ctx, "get", "values", releaseName, "--output=json")
	if err != nil && !strings.Contains(err.Error(), "release: not found") {
		return nil, err
	}
	return r, yaml.Unmarshal(data, &r.installed)
}

// upgrade runs even when nothing changed, which restarts nothing and restores what was edited or deleted by hand.
func (r *release) upgrade(ctx context.Context, image string, engines []string) error {
	args := []string{
		"upgrade", releaseName, r.chart, "--install", "--history-max=5", "--server-side=true", "--force-conflicts",
		"--set-string=controller.image=" + image,
		"--set=engines={" + strings.Join(engines, ",") + "}",
	}
	if r.valuesFile != "" {
		args = append(args, "--reset-values", "--values="+r.valuesFile)
	} else {
		// Or an upgrade would drop the policy that an operator has set.
		args = append(args, "--reset-then-reuse-values")
	}
	_, err := r.run(ctx, args...)
	return err
}

func (r *release) run(ctx context.Context, args ...string) ([]byte, error) {
	helm := exec.CommandContext(ctx, r.helm, append(args, "--namespace="+names.Namespace, "--kubeconfig="+r.kubeconfig)...)
	// Helm's own variables could point it at another cluster than the one that gets the catalog.
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "HELM_KUBE") {
			helm.Env = append(helm.Env, variable)
		}
	}
	// Killed outright, Helm would leave the release pending.
	helm.Cancel = func() error { return helm.Process.Signal(syscall.SIGTERM) }
	var stderr bytes.Buffer
	helm.Stderr = &stderr
	output, err := helm.Output()
	if err != nil {
		return nil, fmt.Errorf("helm %s: %w\n%s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return output, nil
}
