package oci

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// maxAnswers bounds what a registry may say besides a chart's layer. The libraries hold all of it in memory.
const maxAnswers = 32 << 20

var errTooMuch = failure.Errorf(
	"the registry's answers are larger than 32 MiB: delete old tags and signatures, or %s", transport.CheckURL,
)

type budgetKey struct{}

// Bounded makes all answers under the context share one limit, so that pages and signatures can't go on without end.
func Bounded(ctx context.Context) context.Context { return withBudget(ctx, maxAnswers) }

func withBudget(ctx context.Context, bytes int64) context.Context {
	left := &atomic.Int64{}
	left.Store(bytes)
	return context.WithValue(ctx, budgetKey{}, left)
}

// charged returns a body that draws on the context's budget, or on one of its own.
func charged(ctx context.Context, body io.ReadCloser) io.ReadCloser {
	left, ok := ctx.Value(budgetKey{}).(*atomic.Int64)
	if !ok {
		return charged(Bounded(ctx), body)
	}
	return chargedBody{body, left}
}

type chargedBody struct {
	io.ReadCloser
	left *atomic.Int64
}

func (b chargedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.left.Add(-int64(n)) < 0 {
		return 0, errTooMuch
	}
	return n, err
}
