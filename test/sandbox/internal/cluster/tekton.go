package cluster

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox/internal/node"
)

const (
	tektonNamespace = "tekton-pipelines"
	// appliedAnnotation, on Tekton's namespace, holds the digest of the manifests that were last applied in full.
	appliedAnnotation = "sandbox.helmrun.dev/applied"
)

var (
	tektonCommands = []string{
		"controller",
		"webhook",
		"entrypoint",
		"nop",
		"workingdirinit",
		"sidecarlogresults",
		resolversCommand,
	}
	// tektonOmitted is in Tekton's config folder, and not applied.
	// The sandbox has no CloudEvents sink and no metrics API.
	tektonOmitted = []string{"events.yaml", "webhook-hpa.yaml"}
	shellImageArg = regexp.MustCompile(`("-shell-image", )"[^"]+"`)
)

func (c *cluster) installTekton(ctx context.Context) error {
	manifests, err := c.tektonManifests(ctx)
	if err != nil {
		return err
	}
	for _, command := range tektonCommands {
		image, err := pushTekton(ctx, command)
		if err != nil {
			return err
		}
		manifests = strings.ReplaceAll(manifests, "ko://"+toolbox.TektonModule+"/cmd/"+command, image)
	}
	manifests = shellImageArg.ReplaceAllString(manifests, `$1"`+busyboxImage+`"`)
	manifests = initCommand.ReplaceAllString(manifests, "")
	manifests = strings.ReplaceAll(manifests, `"devel"`, `"v`+toolbox.TektonVersion+`"`)

	if err := c.applyOnce(ctx, tektonNamespace, manifests); err != nil {
		return err
	}
	return c.await(ctx,
		c.rolledOut(tektonNamespace, "tekton-pipelines-webhook"),
		c.rolledOut(tektonNamespace, "tekton-pipelines-controller"),
		c.rolledOut(resolversNamespace, "tekton-pipelines-remote-resolvers"),
		c.tektonAdmits)
}

func pushTekton(ctx context.Context, command string) (string, error) {
	binary, err := toolbox.Path(ctx, toolbox.Tekton(command))
	if err != nil {
		return "", err
	}
	// Tekton's controller has this path built in.
	path := "/ko-app/" + command
	spec := images.Spec{Layers: [][]images.File{{images.Executable(path, binary)}}, Entrypoint: []string{path}}
	if command == "controller" || command == "webhook" {
		spec.Env = node.FewerCollections
	}
	if command == resolversCommand {
		if err := addGit(ctx, &spec); err != nil {
			return "", fmt.Errorf("putting git into the image of Tekton's resolvers: %w", err)
		}
	}
	return push(ctx, node.Registry+"/tekton/"+command+":v"+toolbox.TektonVersion, spec)
}

// tektonManifests returns the YAML in Tekton's module, in the order of its files' names.
func (c *cluster) tektonManifests(ctx context.Context) (string, error) {
	// Listing a package, unlike a module, downloads it if need be.
	list := exec.CommandContext(ctx, "go", "list", "-find", "-f", "{{.Module.Dir}}", toolbox.TektonModule+"/cmd/nop")
	list.Dir, list.Stderr = filepath.Join(c.dir.Checkout(), "test"), os.Stderr
	module, err := list.Output()
	if err != nil {
		return "", fmt.Errorf("finding the module %s: %w", toolbox.TektonModule, err)
	}
	var manifests bytes.Buffer
	err = filepath.WalkDir(
		filepath.Join(strings.TrimSpace(string(module)), "config"),
		func(path string, entry os.DirEntry, err error) error {
			if err != nil {
				return err
			}
			omitted := slices.Contains(tektonOmitted, entry.Name())
			if omitted && entry.IsDir() {
				return filepath.SkipDir
			}
			if omitted || filepath.Ext(path) != ".yaml" {
				return nil
			}
			text, err := os.ReadFile(path)
			fmt.Fprintf(&manifests, "\n---\n%s", text)
			return err
		},
	)
	return manifests.String(), err
}

// applyOnce applies manifests, which create namespace, unless it has applied the same ones before.
func (c *cluster) applyOnce(ctx context.Context, namespace, manifests string) error {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(manifests)))
	var ns corev1.Namespace
	ns.Name = namespace
	if err := c.client.Get(ctx, client.ObjectKeyFromObject(&ns), &ns); client.IgnoreNotFound(err) != nil {
		return err
	}
	if ns.Annotations[appliedAnnotation] == digest {
		return nil
	}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if len(object.Object) == 0 {
			continue
		}
		// A webhook that has just started refuses the objects that follow it.
		err := c.await(ctx, func(ctx context.Context) error {
			return c.client.Apply(
				ctx,
				client.ApplyConfigurationFromUnstructured(&object),
				client.FieldOwner("sandbox"),
				client.ForceOwnership,
			)
		})
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	patch := client.MergeFrom(ns.DeepCopy())
	metav1.SetMetaDataAnnotation(&ns.ObjectMeta, appliedAnnotation, digest)
	return c.client.Patch(ctx, &ns, patch)
}

// tektonAdmits shows that both admission webhooks are in force. A ready pod does not: for some seconds the API
// server either can't reach them or does not call them.
func (c *cluster) tektonAdmits(ctx context.Context) error {
	create := func(step map[string]any) (*unstructured.Unstructured, error) {
		run := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "tekton.dev/v1", "kind": "TaskRun",
			"metadata": map[string]any{"namespace": "default", "generateName": "probe-"},
			"spec":     map[string]any{"taskSpec": map[string]any{"steps": []any{step}}},
		}}
		return run, c.client.Create(ctx, run, client.DryRunAll)
	}
	valid, err := create(map[string]any{"name": "valid", "image": busyboxImage})
	if err != nil {
		return err
	}
	if account, _, _ := unstructured.NestedString(valid.Object, "spec", "serviceAccountName"); account == "" {
		return errors.New("the defaulting webhook of Tekton is not in force")
	}
	if _, err := create(map[string]any{"name": "no-image"}); err == nil ||
		!strings.Contains(err.Error(), "denied the request") {
		return errors.Join(errors.New("the validating webhook of Tekton is not in force"), err)
	}
	return nil
}
