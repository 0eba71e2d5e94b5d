package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/engine"
	"github.com/helmrun/helmrun/internal/failure"
	"github.com/helmrun/helmrun/internal/kube"
)

const (
	// callPatience is how long workers wait for a remote cluster's sign of life before they turn to other releases.
	callPatience = 200 * time.Millisecond
	// callFresh is how long a call's outcome stands, and callKept how long it is remembered.
	callFresh = 2 * time.Second
	callKept  = 2 * maxBlockedDelay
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
type remote struct{ namespace, secret, key, configMap, host string }

// call is one request for a sign of life.
type call struct {
	began, ended time.Time
	done         chan struct{}
	// silence is the outcome: until there is one, that of the call before.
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
func (r *remotes) reach(hr *helmv2.HelmRelease, cluster *kube.Cluster) error {
	c, silent := r.callTo(remoteOf(hr, cluster), cluster)
	if !silent {
		select {
		case <-c.done:
		case <-time.After(time.Until(c.began.Add(callPatience))):
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !c.ended.IsZero() {
		return c.silence
	}
	c.waiting[keyOf(hr)] = true
	if c.silence != nil {
		return c.silence
	}
	return errCalling
}

// callTo returns the call that is under way or fresh, and whether the cluster was last found silent.
func (r *remotes) callTo(id remote, cluster *kube.Cluster) (c *call, silent bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.calls[id]
	if last != nil && (last.ended.IsZero() || time.Since(last.ended) < callFresh) {
		return last, last.silence != nil
	}
	maps.DeleteFunc(r.calls, func(_ remote, old *call) bool { return !old.ended.IsZero() && time.Since(old.ended) > callKept })
	c = &call{began: time.Now(), done: make(chan struct{}), waiting: map[types.NamespacedName]bool{}}
	if last = r.calls[id]; last != nil {
		c.silence = last.silence
	}
	r.calls[id] = c
	go func() { r.end(c, id.host, cluster.Ping(context.Background())) }()
	return c, c.silence != nil
}

func (r *remotes) end(c *call, host string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.ended, c.silence = time.Now(), nil
	// A quick refusal holds nobody up, and the release's own request tells it best.
	if err != nil && c.ended.Sub(c.began) > callPatience {
		c.silence = failure.Of(fmt.Errorf("the cluster at %s does not answer: %w. Check spec.kubeConfig, and the network between the two clusters", host, err), failure.StateError)
	}
	close(c.done)
	for key := range c.waiting {
		r.wake(key)
	}
}
