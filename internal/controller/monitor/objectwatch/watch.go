package objectwatch

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/helmrun/helmrun/internal/kube/health"
)

const (
	// byHelm is on every object of every release. Origin labels are not: an adopted release has none until its next
	// upgrade. An object that loses the label is seen to go.
	byHelm = "app.kubernetes.io/managed-by=Helm"

	firstRetry = time.Second
	lastRetry  = time.Minute
	// listTimeout bounds the wait for a kind whose server does not answer.
	listTimeout = 5 * time.Second
)

// watch follows one scope. The Watcher's mutex guards objects and live.
type watch struct {
	objects map[types.NamespacedName][]interest
	live    bool
	// tried is closed once the watch is live, or has failed to become so.
	tried chan struct{}
	stop  context.CancelFunc
}

type interest struct {
	*follower
	ref health.Ref
}

func (ow *Watcher) open(s scope) *watch {
	ctx, stop := context.WithCancel(ow.ctx)
	w := &watch{objects: map[types.NamespacedName][]interest{}, tried: make(chan struct{}), stop: stop}
	tried := sync.OnceFunc(func() { close(w.tried) })
	go func() {
		for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
			began := time.Now()
			ow.run(ctx, s, w, tried)
			ow.setLive(w, false)
			tried()
			if time.Since(began) > lastRetry {
				delay = firstRetry
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(delay):
			}
		}
	}()
	return w
}

// run returns when the watch can't go on without a gap.
func (ow *Watcher) run(ctx context.Context, s scope, w *watch, started func()) {
	resource := ow.client.Resource(s.resource).Namespace(s.namespace)
	listing, cancel := context.WithTimeout(ctx, listTimeout)
	// Only the list's version is wanted. With a selector, the server might read every object to fill the page.
	now, err := resource.List(listing, metav1.ListOptions{Limit: 1})
	cancel()
	if err != nil {
		return
	}
	broken := make(chan struct{})
	fail := sync.OnceFunc(func() { close(broken) })
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, now.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			if !s.whole {
				options.LabelSelector = byHelm
			}
			opened, err := resource.Watch(ctx, options)
			if err != nil {
				// The watcher would try for ever, and meanwhile nobody would poll.
				fail()
				return nil, err
			}
			ow.setLive(w, true)
			started()
			return opened, nil
		},
	})
	if err != nil {
		return
	}
	defer func() {
		watcher.Stop()
		<-watcher.Done()
	}()
	specs := specVersions{}
	for {
		select {
		case <-broken:
			return
		case event := <-watcher.ResultChan():
			object, ok := event.Object.(*metav1.PartialObjectMetadata)
			if !ok {
				return
			}
			key := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
			if s.whole {
				if !specs.changed(event.Type, object) {
					continue
				}
				key.Name = ""
			}
			ow.mu.Lock()
			ow.notify(w.objects[key])
			ow.mu.Unlock()
		}
	}
}

// setLive has every object looked at again where a gap begins or ends. The first start ends none.
func (ow *Watcher) setLive(w *watch, live bool) {
	ow.mu.Lock()
	defer ow.mu.Unlock()
	if w.live == live {
		return
	}
	w.live = live
	select {
	case <-w.tried:
		for _, interests := range w.objects {
			ow.notify(interests)
		}
	default:
	}
}

func (ow *Watcher) notify(interests []interest) {
	for _, i := range interests {
		i.changed[i.ref] = true
		ow.wake(i.release)
	}
}
