package fetch

import (
	"context"
	"reflect"
	"sync"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// replayer gives a fetch the very source objects that its query was made of, with no further request.
// It gives each only once, so a fetch that looks again sees the API server's.
type replayer struct {
	client.Reader
	// A source with a cloud identity needs a ServiceAccount's token.
	client.SubResourceClientConstructor
	// sources holds a client.Object for each sourceKey.
	sources *sync.Map
}

type sourceKey struct {
	kind reflect.Type
	name client.ObjectKey
}

// newReplayer takes a reader that step.ReleaseRef.Load has set up.
func newReplayer(objects client.Reader) replayer {
	return replayer{objects, objects.(client.SubResourceClientConstructor), &sync.Map{}}
}

func (r replayer) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	if read, found := r.sources.LoadAndDelete(sourceKey{reflect.TypeOf(into), key}); found {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(read).Elem())
		return nil
	}
	return r.Reader.Get(ctx, key, into, opts...)
}

// recording returns the reader whose answers are replayed.
func (r replayer) recording() client.Reader { return recorder{r} }

type recorder struct{ replayer }

func (r recorder) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	err := r.Reader.Get(ctx, key, into, opts...)
	if _, isSource := into.(sourcev1.Source); isSource && err == nil {
		r.sources.Store(sourceKey{reflect.TypeOf(into), key}, into.DeepCopyObject())
	}
	return err
}
