package helmrelease_test

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	helmaction "github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestCRDsArePreviewedForWhoeverMayNotReadThem(t *testing.T) {
	config := rest.CopyConfig(testenv.Shared(t).Config)
	config.Impersonate.UserName = "nobody"
	cluster, err := kube.New(config)
	if err != nil {
		t.Fatal(err)
	}
	crd := func(group, kind string) *unstructured.Unstructured {
		objects, err := manifest.Objects(fmt.Sprintf("apiVersion: apiextensions.k8s.io/v1\n"+
			"kind: CustomResourceDefinition\nmetadata: {name: %s.%s}\n"+
			"spec: {group: %[2]s, names: {kind: %[1]s}, versions: [{name: v9, served: true}]}", kind, group))
		if err != nil {
			t.Fatal(err)
		}
		return objects[0]
	}
	crds := []*unstructured.Unstructured{crd("example.com", "Absent"), crd("helm.toolkit.fluxcd.io", "HelmRelease")}
	for policy, want := range map[helmv2.CRDsPolicy]string{
		helmv2.Skip:          "[]",
		helmv2.Create:        "[added hidden=false]",
		helmv2.CreateReplace: "[added hidden=false changed hidden=true]",
	} {
		helm := helmaction.Release{Cluster: cluster, Object: &helmv2.HelmRelease{}}
		changes, err := helm.PreviewCRDs(t.Context(), crds, policy)
		var got []string
		for _, change := range changes {
			got = append(got, fmt.Sprintf("%s hidden=%t", change.Action, change.Hidden))
		}
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("with %s: got %s (%v), want %s", policy, got, err, want)
		}
	}
}
