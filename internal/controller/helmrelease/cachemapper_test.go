package helmrelease

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestTheCacheFindsAKindThatIsInstalledLaterAndSearchesForItOnce(t *testing.T) {
	kind := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Database"}
	served := meta.NewDefaultRESTMapper(nil)
	mapper := &cacheMapper{RESTMapper: served}
	if _, err := mapper.RESTMapping(kind.GroupKind(), "v1"); !meta.IsNoMatchError(err) {
		t.Fatalf("a kind that is not served gives %v", err)
	}

	served.Add(kind, meta.RESTScopeNamespace)
	first, err := mapper.RESTMapping(kind.GroupKind(), "v1")
	if err != nil || first.GroupVersionKind != kind {
		t.Fatalf("once it is served, the kind gives %v and %v", first, err)
	}
	if second, _ := mapper.RESTMapping(kind.GroupKind(), "v1"); second != first {
		t.Error("the kind was searched for again")
	}
	if _, err := mapper.RESTMapping(kind.GroupKind(), "v2"); !meta.IsNoMatchError(err) {
		t.Errorf("a version that is not served gives %v", err)
	}
}
