// Package parallel spreads a walk's work over the processors, and does no piece of it twice.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns do of each item, in order.
func Map[In, Out any](items []In, do func(In) Out) []Out {
	return MapAtOnce(runtime.GOMAXPROCS(0), items, do)
}

// MapAtOnce is Map with a given number of goroutines, for work that waits.
func MapAtOnce[In, Out any](most int, items []In, do func(In) Out) []Out {
	results := make([]Out, len(items))
	var next atomic.Int64
	drain := func() {
		for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
			results[i] = do(items[i])
		}
	}
	var others sync.WaitGroup
	for range min(most, len(items)) - 1 {
		others.Go(drain)
	}
	drain()
	others.Wait()
	return results
}

// Memo remembers a value for each key. Its zero value is ready, and it is safe for concurrent use.
type Memo[K comparable, V any] struct{ values sync.Map }

// Get returns the key's value. Only the first caller computes it, and the others wait.
func (m *Memo[K, V]) Get(key K, compute func() V) V {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}
