package helmrelease

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/controller/schedule"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/run/engine"
)

const (
	// callPatience is how long workers wait for a remote cluster's sign of life before they turn to other releases.
	callPatience = 200 * time.Millisecond
	// callFresh is how long a call's outcome stands, and callKept how long it is remembered.
	callFresh = 2 * time.Second
	callKept  = 2 * schedule.MaxObstacleDelay
)

// errCalling means that a remote cluster's sign of life is awaited. The release is woken when that ends.
var errCalling = errors.New("waiting for the release's cluster to answer")

// remotes keeps the workers from waiting on clusters that are silent, by calling each one in the background first.
type remotes struct {
	wake engine.Wake

	mu    sync.Mutex
	calls map[remote]*call
}

// remote is one way to a cluster. What one tenant's kubeconfig meets says nothing about another's.
// With no host, it is the login that comes before.
type remote struct{ namespace, secret, key, configMap, host string }

// call is one request for a sign of life.
type call struct {
	id           remote
	began, ended time.Time
	done         chan struct{}
	// afterSilence says that the call before went unanswered, so that no worker waits for this one.
	afterSilence bool
	// silence is the outcome.
	silence error
	waiting map[types.NamespacedName]bool
}

func remoteOf(hr *helmv2.HelmRelease, cluster *kube.Cluster) remote {
	id := remote{namespace: hr.Namespace, host: cluster.Config.Host}
	if ref := hr.Spec.KubeConfig.SecretRef; ref != nil {
		id.secret, id.key = ref.Name, ref.Key
	} else {
		id.configMap = hr.Spec.KubeConfig.ConfigMapRef.Name
	}
	return id
}

// reach returns nil if a request to hr's remote cluster is likely to end soon, if only in an error.
// With errCalling comes the call.
// Given back as awaited, it is answered however long the release was kept from a worker.
func (r *remotes) reach(hr *helmv2.HelmRelease, cluster *kube.Cluster, awaited *call) (*call, error) {
	id := remoteOf(hr, cluster)
	return r.await(hr, id, awaited, func() error {
		if err := cluster.Ping(context.Background()); err != nil {
			return failure.Of(fmt.Errorf("the cluster at %s does not answer: %w. Check spec.kubeConfig, "+
				"and the network between the two clusters", id.host, err), failure.StateError)
		}
		return nil
	})
}

// await is reach for any request that may be slow. It returns the request's error only if that was slow too.
func (r *remotes) await(hr *helmv2.HelmRelease, id remote, awaited *call, request func() error) (*call, error) {
	c := awaited
	if c == nil || c.id != id {
		c = r.callTo(id, request)
	}
	if !c.afterSilence {
		select {
		case <-c.done:
		case <-time.After(time.Until(c.began.Add(callPatience))):
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !c.ended.IsZero() {
		return nil, c.silence
	}
	c.waiting[keyOf(hr)] = true
	return c, errCalling
}

// callTo returns the call that is under way or fresh.
func (r *remotes) callTo(id remote, request func() error) *call {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.calls[id]
	if last != nil && (last.ended.IsZero() || time.Since(last.ended) < callFresh) {
		return last
	}
	maps.DeleteFunc(r.calls, func(_ remote, old *call) bool {
		return !old.ended.IsZero() && time.Since(old.ended) > callKept
	})
	c := &call{
		id:           id,
		began:        time.Now(),
		afterSilence: last != nil && last.silence != nil,
		done:         make(chan struct{}),
		waiting:      map[types.NamespacedName]bool{},
	}
	r.calls[id] = c
	go func() { r.end(c, request()) }()
	return c
}

func (r *remotes) end(c *call, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.ended = time.Now()
	// A quick refusal holds nobody up, and the release's own request tells it best.
	if err != nil && c.ended.Sub(c.began) > callPatience {
		c.silence = err
	}
	close(c.done)
	for key := range c.waiting {
		r.wake(key)
	}
}
