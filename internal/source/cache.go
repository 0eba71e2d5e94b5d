package source

import (
	"container/list"
	"sync"
)

const cacheSize = 64 << 20

// cache keeps the charts that were used last, up to a number of bytes.
type cache struct {
	mu    sync.Mutex
	free  int
	order list.List
	byKey map[string]*list.Element
}

func newCache(size int) *cache { return &cache{free: size, byKey: map[string]*list.Element{}} }

func (c *cache) get(key string) (built, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.byKey[key]
	if !ok {
		return built{}, false
	}
	b := element.Value.(built)
	if b.chart.NeedsCheck() {
		c.remove(element)
		return built{}, false
	}
	c.order.MoveToFront(element)
	return b, true
}

func (c *cache) drop(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.byKey[key]; ok {
		c.remove(element)
	}
}

func (c *cache) remove(element *list.Element) {
	b := c.order.Remove(element).(built)
	delete(c.byKey, b.key)
	c.free += cap(b.archive)
}

func (c *cache) put(b built) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.byKey[b.key]; ok {
		return
	}
	c.byKey[b.key] = c.order.PushFront(b)
	for c.free -= cap(b.archive); c.free < 0; {
		c.remove(c.order.Back())
	}
}
