// Package steps holds a folder for each step's binary.
package steps

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/helmrun/helmrun/"

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatalf("go list %s: %v", args, err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

// What a step links, it must load and initialise in every run.
func TestWhatEachStepMayLink(t *testing.T) {
	never := []string{"github.com/tektoncd/", module + "internal/controller/helmrelease", module + "internal/cli"}
	sources := []string{
		"github.com/sigstore/", "github.com/go-git/", "github.com/minio/", "github.com/notaryproject/",
		"github.com/aws/", "github.com/Azure/azure-sdk-for-go/", "github.com/AzureAD/", "cloud.google.com/",
		"google.golang.org/api/", "github.com/google/go-github/", "github.com/getsops/",
	}
	for step, barred := range map[string][]string{
		"fetch": {
			"helm.sh/helm/v3/pkg/action", "helm.sh/helm/v3/pkg/storage", "sigs.k8s.io/kustomize/api/krusty",
			"github.com/getsops/sops/v3/publish",
		},
		"preview": nil, "compact": nil,
		"render": sources, "install": sources, "health": sources, "rollback": sources, "uninstall": sources,
		"status":  append([]string{"helm.sh/", "sigs.k8s.io/kustomize/", "github.com/google/cel-go"}, sources...),
		"request": append([]string{"helm.sh/", "sigs.k8s.io/kustomize/", "github.com/google/cel-go"}, sources...),
		"plan":    append([]string{"helm.sh/"}, sources...), "approval": append([]string{"helm.sh/"}, sources...),
	} {
		for _, linked := range goList(t, "-deps", "./"+step) {
			if slices.ContainsFunc(
				slices.Concat(never, barred),
				func(prefix string) bool { return strings.HasPrefix(linked, prefix) },
			) {
				t.Errorf("%s links %s", step, linked)
				break
			}
		}
	}
}

func TestOnlyOneFolderImportsHelmsSDK(t *testing.T) {
	const sdk = "helm.sh/helm/v3/pkg/"
	forSource := []string{sdk + "chart", sdk + "chart/loader", sdk + "ignore"}
	format := `{{.ImportPath}} {{join .Imports " "}}`
	for _, line := range goList(t, "-f", format, "../internal/...", "../cmd/...", "../api/...", "./...") {
		importer, imports, _ := strings.Cut(strings.TrimPrefix(line, module), " ")
		within := func(folder string) bool { return strings.HasPrefix(importer+"/", "internal/"+folder+"/") }
		for imported := range strings.FieldsSeq(imports) {
			allowed := within("helm") || within("testing") || within("source") && slices.Contains(forSource, imported)
			if strings.HasPrefix(imported, "helm.sh/") && !allowed {
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
}

func TestWhoMayImportHelmsActionsAndTekton(t *testing.T) {
	allowed := map[string][]string{
		"helm.sh/helm/v3/pkg/action":  {"internal/helm/action"},
		"helm.sh/helm/v3/pkg/kube":    {"internal/helm/action"},
		"helm.sh/helm/v3/pkg/storage": {"internal/helm/action"},
		"github.com/tektoncd/": {
			"internal/run/engine/tekton",
			"hack/gen/catalog/generator",
			"hack/gen/catalog/argo",
		},
	}
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../internal/...", "../cmd/...",
		"./...") {
		importer, imports, _ := strings.Cut(strings.TrimPrefix(line, module), " ")
		for prefix, importers := range allowed {
			if strings.Contains(imports, prefix) && !slices.Contains(importers, importer) {
				t.Errorf("%s imports %s", importer, prefix)
			}
		}
	}
}
