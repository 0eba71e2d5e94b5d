package objectwatch

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube/health"
)

type failingMapper struct {
	meta.RESTMapper
	err error
}

func (m failingMapper) RESTMapping(schema.GroupKind, ...string) (*meta.RESTMapping, error) {
	return nil, m.err
}

func TestARelatedKindIsPolledUnlessItIsKnownNotToBeServed(t *testing.T) {
	release := types.NamespacedName{Namespace: "shop", Name: "web"}
	autoscalers := health.Ref{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"}
	for err, wantPolled := range map[error]bool{errors.New("no answer"): true, &meta.NoKindMatchError{}: false} {
		watcher := New(nil, failingMapper{err: err}, false, func(types.NamespacedName) {})
		watcher.FollowRelated(t.Context(), release, []health.Ref{autoscalers})
		if _, unwatched := watcher.RelatedChanged(release); unwatched[autoscalers] != wantPolled {
			t.Errorf("after %T, polled is %t", err, unwatched[autoscalers])
		}
	}
}
