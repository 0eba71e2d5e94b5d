package helmrelease

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// readOnce asks for each ConfigMap and Secret once, however many releases take values from it.
// It is for one goroutine, and must not outlast a reconcile.
type readOnce struct {
	client.Reader
	configMaps map[client.ObjectKey]*corev1.ConfigMap
	secrets    map[client.ObjectKey]*corev1.Secret
}

func newReadOnce(objects client.Reader) readOnce {
	return readOnce{objects, map[client.ObjectKey]*corev1.ConfigMap{}, map[client.ObjectKey]*corev1.Secret{}}
}

func (r readOnce) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	read := func() error { return r.Reader.Get(ctx, key, into, opts...) }
	switch into := into.(type) {
	case *corev1.ConfigMap:
		return recallOrRead(r.configMaps, key, into, read)
	case *corev1.Secret:
		return recallOrRead(r.secrets, key, into, read)
	}
	return read()
}

func recallOrRead[T interface {
	DeepCopy() T
	DeepCopyInto(T)
}](known map[client.ObjectKey]T, key client.ObjectKey, into T, read func() error) error {
	if object, found := known[key]; found {
		object.DeepCopyInto(into)
		return nil
	}
	if err := read(); err != nil {
		return err
	}
	known[key] = into.DeepCopy()
	return nil
}
