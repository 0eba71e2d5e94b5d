package postrenderdigest_test

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/helmrun/helmrun/internal/release/postrenderdigest"
)

func TestOf(t *testing.T) {
	hr := &helmv2.HelmRelease{}
	if a, b := postrenderdigest.Of(hr); a != "" || b != "" {
		t.Errorf("unset fields gave %q and %q", a, b)
	}
	hr.Spec.PostRenderers = []helmv2.PostRenderer{
		{Kustomize: &helmv2.Kustomize{Images: []kustomize.Image{{Name: "a", NewTag: "1"}}}},
	}
	hr.Spec.CommonMetadata = &helmv2.CommonMetadata{Labels: map[string]string{"b": "2", "a": "1"}}
	sum := func(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text+"\n"))) }
	a, b := postrenderdigest.Of(hr)
	if a != sum(`[{"kustomize":{"images":[{"name":"a","newTag":"1"}]}}]`) || b != sum(`{"labels":{"a":"1","b":"2"}}`) {
		t.Errorf("got %s and %s", a, b)
	}
}

func TestLinksNeitherHelmNorKustomize(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, module := range []string{"helm.sh/", "sigs.k8s.io/kustomize/"} {
		if strings.Contains(string(out), module) {
			t.Errorf("it links %s", module)
		}
	}
}
