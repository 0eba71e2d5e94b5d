// Package webhooktest holds sample webhooks, each with the run that it must start, if any. The same samples go to a
// model of Tekton Triggers in pipelines/triggers, and to Triggers itself in test/triggers.
package webhooktest

import (
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Listener is one of the listeners that helmrun ships.
type Listener struct {
	// Folder is under pipelines/triggers.
	Folder, Namespace string
}

// The listeners.
var (
	Requests = Listener{".", "helmrun-triggers"}
	Deploy   = Listener{"deploy", "helmrun-deploy"}
	Preview  = Listener{"preview", "helmrun-preview"}

	Listeners = []Listener{Requests, Deploy, Preview}
)

// Objects returns what kubectl apply -k applies for the listener, in its order.
func (l Listener) Objects(t testing.TB) []*unstructured.Unstructured {
	t.Helper()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	built, err := krusty.MakeKustomizer(options).
		Run(filesys.MakeFsOnDisk(), filepath.Join(testenv.Root(), "pipelines", "triggers", l.Folder))
	if err != nil {
		t.Fatal(err)
	}
	var objects []*unstructured.Unstructured
	for _, resource := range built.Resources() {
		object := &unstructured.Unstructured{}
		data, err := resource.MarshalJSON()
		if err == nil {
			err = object.UnmarshalJSON(data)
		}
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	return objects
}
