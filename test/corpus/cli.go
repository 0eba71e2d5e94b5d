package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const helmModule = "helm.sh/helm/v3"

// refusal is the reason that the CLI or helmrun gave for not installing a chart.
type refusal string

func (r refusal) Error() string { return string(r) }

func refused(err error) bool { return errors.As(err, new(refusal)) }

// cli is the Helm CLI, with none of the user's settings or plugins.
type cli struct{ path, version, home string }

// buildCLI returns the CLI of the very version that helmrun links, so that no difference comes from Helm itself.
func buildCLI(ctx context.Context) (string, error) {
	root, err := toolbox.Root()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, "go", "-C", filepath.Join(root, "test"), "tool", "-n", helmModule+"/cmd/helm")
	cmd.Stderr = os.Stderr
	path, err := cmd.Output()
	return strings.TrimSpace(string(path)), err
}

func sdkVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == helmModule {
				return module.Version
			}
		}
	}
	return "3"
}

func newCLI(ctx context.Context, path string) (*cli, error) {
	version, err := exec.CommandContext(ctx, path, "version", "--template={{.Version}}").Output()
	if err != nil {
		return nil, fmt.Errorf("asking the Helm CLI %q for its version: %w", path, err)
	}
	home, err := os.MkdirTemp("", "helmrun-corpus-")
	return &cli{path: path, version: string(version), home: home}, err
}

func (c *cli) close() { _ = os.RemoveAll(c.home) }

func (c *cli) dryRun(ctx context.Context, t *target, s subject) ([]object, error) {
	return c.release(ctx, t, "install", s.release, s.path, "--no-hooks", "--dry-run=server")
}

func (c *cli) install(ctx context.Context, t *target, s subject) ([]object, error) {
	return c.release(ctx, t, "install", s.release, s.path, "--no-hooks")
}

func (c *cli) stored(ctx context.Context, t *target, s subject) ([]object, error) {
	return c.release(ctx, t, "status", s.release)
}

// release runs a command that prints a release, and returns that release's objects and hooks.
func (c *cli) release(ctx context.Context, t *target, args ...string) ([]object, error) {
	cmd := exec.CommandContext(ctx, c.path, append(args, "--namespace="+targetNamespace, "--output=json")...)
	cmd.Env = append(
		slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "HELM_") }),
		"HELM_CONFIG_HOME="+c.home,
		"HELM_CACHE_HOME="+c.home,
		"HELM_DATA_HOME="+c.home,
		// Two servers may get one port in turn, so each has its own discovery cache.
		"KUBECONFIG="+t.server.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(filepath.Dir(t.server.Kubeconfig), "cache"),
	)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	_, reason, said := strings.Cut("\n"+stderr.String(), "\nError: ")
	if said && cmd.ProcessState.ExitCode() == 1 && ctx.Err() == nil {
		return nil, refusal(strings.TrimPrefix(strings.TrimSpace(reason), "INSTALLATION FAILED: "))
	} else if err != nil {
		return nil, fmt.Errorf("helm %s: %w: %s", args[0], err, &stderr)
	}
	var release struct {
		Manifest string
		Hooks    []struct{ Manifest string }
	}
	if err := json.Unmarshal(out, &release); err != nil {
		return nil, fmt.Errorf("reading the output of helm %s: %w", args[0], err)
	}
	objects, err := parse(release.Manifest, false)
	for _, hook := range release.Hooks {
		more, hookErr := parse(hook.Manifest, true)
		objects, err = append(objects, more...), errors.Join(err, hookErr)
	}
	return objects, err
}
