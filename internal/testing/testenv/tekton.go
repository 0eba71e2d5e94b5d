package testenv

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// AddTektonCRDs has a server serve the catalog's kinds and PipelineRuns, with nothing to run them.
func AddTektonCRDs(t testing.TB, cfg *rest.Config) {
	t.Helper()
	_, err := envtest.InstallCRDs(cfg, envtest.CRDInstallOptions{MaxTime: startTimeout, CRDs: TektonCRDs(t)})
	if err != nil {
		t.Fatal(err)
	}
}

// TektonCRDs reads the CRDs that AddTektonCRDs installs.
func TektonCRDs(t testing.TB) []*apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f={{.Dir}}", toolbox.TektonModule).Output()
	if err != nil {
		t.Fatalf("finding %s: %v", toolbox.TektonModule, err)
	}
	options := envtest.CRDInstallOptions{ErrorIfPathMissing: true}
	for _, kind := range []string{"pipeline", "task", "stepaction", "pipelinerun"} {
		options.Paths = append(
			options.Paths,
			filepath.Join(strings.TrimSpace(string(module)), "config", "300-crds", "300-"+kind+".yaml"),
		)
	}
	if err := envtest.ReadCRDFiles(&options); err != nil {
		t.Fatal(err)
	}
	// Their webhook is not there.
	for _, crd := range options.CRDs {
		crd.Spec.Conversion = nil
	}
	return options.CRDs
}
