package kube

import "context"

type warningsKey struct{}

// WithWarnings returns a context whose requests pass each of the API server's warnings to receive.
// The warnings of other requests are dropped.
func WithWarnings(ctx context.Context, receive func(text string)) context.Context {
	return context.WithValue(ctx, warningsKey{}, receive)
}

type warningsToContext struct{}

func (warningsToContext) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if receive, ok := ctx.Value(warningsKey{}).(func(string)); ok {
		receive(text)
	}
}
