package protect

import (
	"context"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
)

// watchedClient remembers a read that has failed, and that may work the next time.
// A judgement takes what it can't read to hold data, and so has no other use for the error.
type watchedClient struct {
	client.Client
	failed atomic.Pointer[error]
}

func (c *watchedClient) Get(
	ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption,
) error {
	return c.note(c.Client.Get(ctx, key, object, options...))
}

func (c *watchedClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return c.note(c.Client.List(ctx, list, options...))
}

func (c *watchedClient) note(err error) error {
	if err != nil && !kube.Missing(err) && !apierrors.IsForbidden(err) {
		c.failed.Store(&err)
	}
	return err
}

func (c *watchedClient) unanswered() error {
	if err := c.failed.Load(); err != nil {
		return *err
	}
	return nil
}
