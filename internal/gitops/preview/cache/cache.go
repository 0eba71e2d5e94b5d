// Package cache keeps sources and renders on disk by their content. Any number of processes may share one folder.
package cache

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/rogpeppe/go-internal/cache"
)

// headSize covers the build ID, which Go puts near the start of a binary and derives from all the rest.
const headSize = 64 << 10

// Cache holds what one build of helmrun has put in it. A damaged entry counts as absent. A nil Cache holds nothing.
type Cache struct {
	files *cache.Cache
	build string

	mu     sync.Mutex
	failed error
}

// Open makes the folder if need be, for its owner alone. An empty name means helmrun in the user's cache folder.
func Open(folder string) (*Cache, error) {
	if folder == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		folder = filepath.Join(home, "helmrun")
	}
	build, err := thisBuild()
	if err != nil {
		return nil, err
	}
	folder = filepath.Join(folder, "preview")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	files, err := cache.Open(folder)
	if err != nil {
		return nil, err
	}
	return &Cache{files: files, build: build}, nil
}

func thisBuild() (string, error) {
	name, err := os.Executable()
	if err != nil {
		return "", err
	}
	binary, err := os.Open(name) //nolint:gosec // It is this program.
	if err != nil {
		return "", err
	}
	defer func() { _ = binary.Close() }()
	hash := sha256.New()
	if _, err := io.CopyN(hash, binary, headSize); err != nil {
		return "", err
	}
	size, err := binary.Seek(0, io.SeekEnd)
	return fmt.Sprintf("%x %d ", hash.Sum(nil), size), err
}

func (c *Cache) id(key string) cache.ActionID { return sha256.Sum256([]byte(c.build + key)) }

// Get returns what was last put under a key.
func (c *Cache) Get(key string) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	data, _, err := c.files.GetBytes(c.id(key))
	return data, err == nil
}

// Put keeps data if it can. Close reports a failure.
func (c *Cache) Put(key string, data []byte) {
	if old, ok := c.Get(key); c == nil || ok && bytes.Equal(old, data) {
		return
	}
	if err := c.files.PutBytes(c.id(key), data); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.failed = err
	}
}

// Close removes, at most once a day, what has not been used for five days.
func (c *Cache) Close() error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.failed, c.files.Trim())
}
