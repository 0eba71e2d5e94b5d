package testserver

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Objects is the one bucket, named charts, that a GCS or an AzureBlob serves. Its zero value is empty.
type Objects struct {
	mu         sync.Mutex
	byKey      map[string]storedObject
	generation int64
}

const objectsBucket = "charts"

type storedObject struct {
	key, content, encoding string
	generation             int64
}

// Put stores objects by key. Each write has the next generation, from 1 and in the order of the keys.
func (o *Objects) Put(objects map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		o.PutEncoded(key, objects[key], "")
	}
}

// PutEncoded stores an object with a Content-Encoding.
func (o *Objects) PutEncoded(key, content, encoding string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byKey == nil {
		o.byKey = map[string]storedObject{}
	}
	o.generation++
	o.byKey[key] = storedObject{key, content, encoding, o.generation}
}

// Delete removes an object.
func (o *Objects) Delete(key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.byKey, key)
}

func (o *Objects) get(key string) (storedObject, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	object, ok := o.byKey[key]
	return object, ok
}

// page returns up to length objects from the key start on, and the start of the next page.
func (o *Objects) page(prefix, start, length string) (page []storedObject, next string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	most, _ := strconv.Atoi(length)
	for _, key := range slices.Sorted(maps.Keys(o.byKey)) {
		switch {
		case key < start || !strings.HasPrefix(key, prefix):
		case most > 0 && len(page) == most:
			return page, key
		default:
			page = append(page, o.byKey[key])
		}
	}
	return page, ""
}

func (s storedObject) unzipped() string {
	reader, err := gzip.NewReader(bytes.NewBufferString(s.content))
	if err != nil {
		return s.content
	}
	content, _ := io.ReadAll(reader)
	return string(content)
}
