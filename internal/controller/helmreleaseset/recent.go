package helmreleaseset

import (
	"context"
	"maps"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// recheckAfter is how long a write may stay out of the cache before the API server is asked about it.
// A HelmRelease that is made and deleted between two reconciles is never seen there.
const recheckAfter = 2 * time.Second

// recent holds a set's own writes until the cache shows them. A plan that missed one would spend its budget twice.
type recent struct {
	mu     sync.Mutex
	byName map[string]write
}

type write struct {
	hr *helmv2.HelmRelease
	at time.Time
}

func (r *recent) add(hr *helmv2.HelmRelease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byName == nil {
		r.byName = map[string]write{}
	}
	hr.ManagedFields = nil
	r.byName[hr.Name] = write{hr, time.Now()}
}

// over returns the cache's HelmReleases, with the writes that it lacks. No write may be under way.
func (r *recent) over(
	ctx context.Context,
	live client.Reader,
	cached []helmv2.HelmRelease,
) ([]helmv2.HelmRelease, error) {
	if len(r.byName) == 0 {
		return cached, nil
	}
	var merged []helmv2.HelmRelease
	for i := range cached {
		if w, written := r.byName[cached[i].Name]; written {
			order, err := resourceversion.CompareResourceVersion(cached[i].ResourceVersion, w.hr.ResourceVersion)
			if err == nil && order < 0 {
				continue
			}
			delete(r.byName, cached[i].Name)
		}
		merged = append(merged, cached[i])
	}
	for name, w := range maps.Clone(r.byName) {
		if time.Since(w.at) > recheckAfter {
			fresh := &helmv2.HelmRelease{}
			if err := live.Get(ctx, client.ObjectKeyFromObject(w.hr), fresh); apierrors.IsNotFound(err) {
				delete(r.byName, name)
				continue
			} else if err != nil {
				return nil, err
			}
			r.add(fresh)
			w.hr = fresh
		}
		merged = append(merged, *w.hr)
	}
	return merged, nil
}

// waiting says whether the cache still lacks a write.
func (r *recent) waiting() bool { return len(r.byName) > 0 }
