package cloud

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	// renewBefore keeps keys and tokens from running out during a download.
	renewBefore = 5 * time.Minute
	// requestTimeout bounds the getting of one credential, retries included.
	requestTimeout = 30 * time.Second
)

// Cache keeps each identity's credentials until shortly before they expire. Its zero value is ready.
//
// Whoever shares a Cache shares the right to ask for ServiceAccounts' tokens, so it serves one Kubernetes user.
type Cache struct {
	mu      sync.Mutex
	entries map[string]entry
	asking  singleflight.Group
}

type entry struct {
	value   any
	expires time.Time
}

func (e entry) fresh() bool { return time.Until(e.expires) > renewBefore }

func (c *Cache) get(key string) (any, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	return e.value, e.fresh()
}

func (c *Cache) put(key string, e entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]entry{}
	}
	maps.DeleteFunc(c.entries, func(_ string, old entry) bool { return !old.fresh() })
	c.entries[key] = e
}

// cached returns what an identity has for a purpose, or has one caller fetch it for all that wait.
// fetch outlives its caller, so that one giving up fails no other. A failure is not kept.
func cached[T any](
	ctx context.Context,
	i *Identity,
	purpose string,
	fetch func(context.Context) (T, time.Time, error),
) (value T, _ error) {
	key := i.ID() + "\n" + purpose
	if kept, ok := i.cache.get(key); ok {
		return kept.(T), nil
	}
	answer := i.cache.asking.DoChan(key, func() (_ any, err error) {
		// An SDK that trips over an answer must not end the controller.
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("the answer of provider %s could not be read: %v", i.provider, fault)
			}
		}()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		defer cancel()
		fetched, expires, err := fetch(ctx)
		if err == nil {
			i.cache.put(key, entry{fetched, expires})
		}
		return fetched, err
	})
	select {
	case got := <-answer:
		if got.Err != nil {
			return value, got.Err
		}
		return got.Val.(T), nil
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

func cachedToken(
	ctx context.Context,
	i *Identity,
	purpose string,
	fetch func(context.Context) (Token, error),
) (Token, error) {
	return cached(ctx, i, purpose, func(ctx context.Context) (Token, time.Time, error) {
		token, err := fetch(ctx)
		return token, token.Expires, err
	})
}
