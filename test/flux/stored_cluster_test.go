package flux

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const storedCluster = "testdata/dffee3b"

// With this CRD, PipelineRuns are only stored. The test runs their Tasks.
const pipelineRunCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pipelineruns.tekton.dev}
spec:
  group: tekton.dev
  names: {kind: PipelineRun, plural: pipelineruns}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`

// loader puts one of the stored objects in a cluster.
type loader func(r *rig, server *testenv.Server, object *unstructured.Unstructured)

// loadCluster starts an API server, loads the objects in a file, and returns a rig for their namespace.
func loadCluster(t *testing.T, file string, load loader) *rig {
	t.Helper()
	testenv.Shared(t)
	server, err := testenv.Start(context.Background(), testenv.Options{CRDs: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	r := releasetest.Connect(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig}).In("shop")
	r.Apply(pipelineRunCRD)
	testenv.Eventually(t, releasetest.Patience, func() error {
		kind := map[string]any{"apiVersion": "tekton.dev/v1", "kind": "PipelineRunList"}
		return r.Client.List(t.Context(), &unstructured.UnstructuredList{Object: kind})
	})

	charts := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(storedCluster, "charts"))))
	t.Cleanup(charts.Close)
	for _, object := range storedObjects(r, file) {
		if object.GetKind() == "HelmRepository" {
			r.Must(unstructured.SetNestedField(object.Object, charts.URL, "spec", "url"))
		}
		load(r, server, object)
	}
	return r
}

func storedObjects(r *rig, file string) []*unstructured.Unstructured {
	r.T.Helper()
	text, err := os.ReadFile(filepath.Join(storedCluster, file))
	r.Must(err)
	objects, err := manifest.Objects(string(text))
	r.Must(err)
	return objects
}

// asStored writes an object to etcd, which is the only way to keep its UID, generation and managed fields.
func asStored(r *rig, server *testenv.Server, object *unstructured.Unstructured) {
	r.T.Helper()
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	object.SetResourceVersion("")
	value, err := object.MarshalJSON()
	r.Must(err)
	if resource.Group == coordinationv1.GroupName {
		// The keys of built-in kinds have no group.
		resource.Group = ""
	}
	key := path.Join("/registry", resource.Group, resource.Resource, object.GetNamespace(), object.GetName())
	body, err := json.Marshal(map[string][]byte{"key": []byte(key), "value": value})
	r.Must(err)
	url := server.Etcd + "/v3/kv/put"
	put, err := http.NewRequestWithContext(r.T.Context(), http.MethodPost, url, bytes.NewReader(body))
	r.Must(err)
	response, err := http.DefaultClient.Do(put)
	r.Must(err)
	r.Must(response.Body.Close())
	r.Equal("etcd's answer", response.StatusCode, http.StatusOK)
	ref := path.Join(object.GetAPIVersion(), object.GetKind(), object.GetName())
	r.Equal("the UID of "+key, r.Field(ref, "metadata", "uid"), object.GetUID())
}

// fromBackup creates an object as a backup tool does: with a new UID and no status, in a cluster with another ID.
func fromBackup(r *rig, _ *testenv.Server, object *unstructured.Unstructured) {
	r.T.Helper()
	if object.GetName() == "kube-system" {
		return
	}
	object.SetResourceVersion("")
	object.SetUID("")
	object.SetManagedFields(nil)
	delete(object.Object, "status")
	r.Must(r.Client.Create(r.T.Context(), object, client.FieldOwner("backup")))
	if object.GetKind() == "PersistentVolumeClaim" {
		bound := client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Bound"}}`))
		r.Must(r.Client.Status().Patch(r.T.Context(), object, bound))
	}
}
