package kube_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// downloads counts the answers that have a body.
type downloads struct {
	next  http.RoundTripper
	count *atomic.Int32
}

func (d downloads) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK {
		d.count.Add(1)
	}
	return response, err
}

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`

func TestAPIsAreDownloadedOnlyWhenTheyChange(t *testing.T) {
	home, err := kube.New(testenv.Shared(t).Config)
	if err != nil {
		t.Fatal(err)
	}
	var count atomic.Int32
	list := func(edit func(*rest.Config)) (hasWidgets bool, err error) {
		cluster, err := home.With(edit)
		if err != nil {
			return false, err
		}
		client, err := cluster.Discovery()
		if err != nil {
			return false, err
		}
		groups, _, err := client.ServerGroupsAndResources()
		return slices.ContainsFunc(groups, func(g *metav1.APIGroup) bool { return g.Name == "example.com" }), err
	}
	counted := func(config *rest.Config) {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return downloads{next, &count} })
	}
	// A new server is still adding its own APIs.
	testenv.Eventually(t, time.Minute, func() error {
		count.Store(0)
		if has, err := list(counted); has || err != nil || count.Load() > 0 {
			return errors.Join(fmt.Errorf("%d downloads; widgets: %t", count.Load(), has), err)
		}
		return nil
	})

	if _, err := list(func(config *rest.Config) { *config = *rest.AnonymousClientConfig(config) }); err == nil {
		t.Error("an identity that may not list the APIs was told them")
	}

	crd := &unstructured.Unstructured{}
	if err := errors.Join(yaml.Unmarshal([]byte(widgets), crd), home.Client.Create(t.Context(), crd)); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, time.Minute, func() error {
		if has, err := list(counted); !has {
			return errors.Join(errors.New("the new API is not listed"), err)
		}
		return nil
	})
}
