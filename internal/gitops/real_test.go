package gitops_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
)

// public returns a checkout in the folder HELMRUN_REPOSITORIES.
func public(t *testing.T, name string) string {
	t.Helper()
	if os.Getenv("HELMRUN_REPOSITORIES") == "" {
		t.Skip("set HELMRUN_REPOSITORIES to a folder with a checkout of " + name)
	}
	return filepath.Join(os.Getenv("HELMRUN_REPOSITORIES"), path.Base(name))
}

// applied names each release, and the Kustomization that applies it.
func applied(repo *gitops.Repository) string {
	var names []string
	for _, r := range repo.Releases {
		name := r.Namespace + "/" + r.Name
		if count := len(r.Origin.Parents); count > 0 {
			name += "<" + r.Origin.Parents[count-1].Name
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestFluxsExample(t *testing.T) {
	checkout := open(t, public(t, "fluxcd/flux2-kustomize-helm-example"))
	for _, cluster := range []string{"staging", "production"} {
		repo := walk(t, checkout, "clusters/"+cluster, gitops.Options{})
		const want = "cert-manager/cert-manager<infra-controllers " +
			"envoy-gateway-system/envoy-gateway<infra-controllers podinfo/podinfo<apps"
		if got := applied(repo); got != want || len(repo.Problems)+len(repo.Warnings) > 0 {
			t.Fatalf("%s has %s, %v, %v", cluster, got, repo.Problems, repo.Warnings)
		}
		if values := string(repo.Releases[2].Spec.Values.Raw); !strings.Contains(values, "podinfo."+cluster) {
			t.Errorf("%s has not patched podinfo: %s", cluster, values)
		}
	}
}

func TestFluxsTenantsComeFromTheirOwnBranch(t *testing.T) {
	checkout := open(t, public(t, "fluxcd/flux2-multi-tenancy"))
	repo := walk(t, checkout, "clusters/staging", gitops.Options{
		AllowRemovedAPIs: true,
		Fetch: func(_ context.Context, _ *gitops.Objects, source client.Object) (fs.FS, error) {
			if git, ok := source.(*sourcev1.GitRepository); ok {
				return checkout.At("origin/" + git.Spec.Reference.Branch)
			}
			return nil, errors.New("no registry is at hand")
		},
	})
	podinfo := client.ObjectKey{Namespace: "apps", Name: "podinfo"}
	if got := applied(repo); got != "apps/podinfo<dev-team" {
		t.Fatalf("the releases are %s, with the problems %v", got, repo.Problems)
	}
	// Kyverno's manifests are in a registry, and no dependsOn names their Kustomization.
	if bearing := repo.Bearing(podinfo); len(bearing) > 0 || len(repo.Problems) != 1 {
		t.Errorf("of the problems %v, these bear on podinfo: %v", repo.Problems, bearing)
	}
}

func TestFluxLocalsClusters(t *testing.T) {
	const data = "tests/testdata/"
	checkout := open(t, public(t, "allenporter/flux-local"))
	for folder, want := range map[string]struct {
		releases string
		sources  map[string]string
		// refused are the objects that Flux's own API would refuse too.
		refused []string
	}{
		"cluster": {releases: "flux-system/weave-gitops<infra-controllers " +
			"metallb/metallb<infra-controllers podinfo/podinfo<apps"},
		"cluster2": {releases: "monitoring/headlamp<cluster-apps-headlamp " +
			"networking/ingress-nginx<cluster-apps-ingress-nginx"},
		"cluster3": {releases: "podinfo/podinfo<namespaces", sources: map[string]string{"cluster": data + "cluster3"}},
		"cluster4": {releases: "monitoring/headlamp<cluster-apps-headlamp"},
		"cluster5/clusters": {
			releases: "flux-system/weave-gitops<infra-controllers metallb/metallb<infra-controllers",
			sources:  map[string]string{"controllers/flux-system": data + "cluster5"},
		},
		"cluster6": {releases: "default/renovate<apps"},
		"cluster7": {
			releases: "database/postgresql<apps flux-system/cloudflared<apps " +
				"flux-system/ingress-nginx<apps flux-system/unifi-controller<apps",
			refused: are("HelmChart chart-ns/ingress-nginx", "HelmRelease flux-system/ingress-nginx"),
		},
		"cluster8": {releases: "network/tailscale-operator<apps podinfo/podinfo<apps",
			refused: are("HelmRelease podinfo/podinfo")},
		"cluster9":  {releases: "default/nginx<apps-stack default/podinfo<apps-stack"},
		"cluster10": {releases: "network-system/dex-k8s-authenticator<apps"},
		"cluster11": {releases: "default/renovate<apps",
			sources: map[string]string{"apps": data + "cluster11/externalartifact"}},
		"cluster12": {releases: "default/flag-fixture<apps"},
	} {
		repo := walk(t, checkout, data+folder, gitops.Options{AllowRemovedAPIs: true, Sources: want.sources})
		var refused []string
		for _, problem := range repo.Problems {
			refused = append(refused, problem.Object.String())
		}
		if got := applied(repo); got != want.releases || !cmp.Equal(refused, want.refused) {
			t.Errorf("%s has %s, and the problems %v", folder, got, repo.Problems)
		}
	}
}
