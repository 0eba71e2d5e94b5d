package cloud

import "context"

// SecretToken keeps a token that is got with a key from a Secret, and not as an Identity.
// key must change with the Secret's data, and with whatever else decides what trade returns.
func (c *Cache) SecretToken(
	ctx context.Context,
	key string,
	trade func(context.Context) (Token, error),
) (Token, error) {
	return cachedToken(ctx, &Identity{cache: c, provider: "generic"}, key, trade)
}

// Clear forgets every credential, for when a server has refused one that was not yet due.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.entries)
}
