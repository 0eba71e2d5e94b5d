// Package kustomizelock guards kustomize's OpenAPI schema, which is a global that builds read, fill and reset.
package kustomizelock

import "sync"

var lock sync.Mutex

// Do calls do while nothing else in the process uses kustomize.
func Do(do func() error) error {
	lock.Lock()
	defer lock.Unlock()
	return do()
}
