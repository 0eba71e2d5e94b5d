package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// gathering is how long the first run that is due for an outage is held, so that others can share the outage.
const gathering = 3 * time.Second

// storage is the real etcd of an API server that only these lanes use, as its outage hits all of them.
type storage struct {
	server *testenv.Server
	admin  client.Client
	// up is held by each request of the test itself, so that only the controllers meet an outage.
	up sync.RWMutex

	mu sync.Mutex
	// next is the outage that runs are gathering for, or nil.
	next *storageOutage
}

type storageOutage struct {
	// imminent is closed just before etcd is killed, and over once it is back, or err says why it is not.
	imminent, over chan struct{}
	err            error
}

func etcdLanes(t *testing.T) opener {
	testenv.Program(t, toolbox.Etcd)
	testenv.Program(t, toolbox.KubeAPIServer)
	server, err := testenv.Start(t.Context(), testenv.Options{CRDs: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	s := &storage{server: server, admin: releasetest.Connect(t, releasetest.Cluster{Config: server.Config}).Client}
	sheltered := rest.CopyConfig(server.Config)
	sheltered.Wrap(func(next http.RoundTripper) http.RoundTripper { return whileUp{s, next} })
	return func(t *testing.T, _ int) (*releasetest.Rig, killer) {
		r := releasetest.New(t, releasetest.Cluster{Config: sheltered})
		k := newLocalKiller(r, server.Config)
		k.choose = func(random *rand.Rand) dealer { return s.chooseOutage(r, random) }
		// A controller that starts in an outage may exit, and no kubelet would start this one again.
		s.up.RLock()
		defer s.up.RUnlock()
		k.start()
		r.Must(wait.PollUntilContextTimeout(t.Context(), poll, patience, true, func(context.Context) (bool, error) {
			return k.proxy.watching.Load(), nil
		}))
		return r, k
	}
}

type whileUp struct {
	storage *storage
	next    http.RoundTripper
}

func (w whileUp) RoundTrip(request *http.Request) (*http.Response, error) {
	w.storage.up.RLock()
	defer w.storage.up.RUnlock()
	return w.next.RoundTrip(request)
}

func (s *storage) chooseOutage(r *releasetest.Rig, random *rand.Rand) dealer {
	// A restart, and longer than any request to etcd waits.
	length := []time.Duration{0, 12 * time.Second}[random.IntN(2)]
	// Only a request that has got as far as etcd fails. A later one waits for it.
	headStart := time.Duration(random.Int64N(int64(50 * time.Millisecond)))
	return func(t *trap) *blow {
		outage := s.join(r.T.Context(), headStart, length)
		<-outage.imminent
		t.resume <- nil
		<-outage.over
		r.Must(outage.err)
		return &blow{manner: "etcd is killed", outage: true}
	}
}

// join returns the next outage. The first to join chooses how it goes.
func (s *storage) join(ctx context.Context, headStart, length time.Duration) *storageOutage {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = &storageOutage{imminent: make(chan struct{}), over: make(chan struct{})}
		go s.carryOut(ctx, s.next, headStart, length)
	}
	return s.next
}

func (s *storage) carryOut(ctx context.Context, outage *storageOutage, headStart, length time.Duration) {
	defer close(outage.over)
	time.Sleep(gathering)
	s.up.Lock()
	defer s.up.Unlock()
	s.mu.Lock()
	s.next = nil
	s.mu.Unlock()

	close(outage.imminent)
	time.Sleep(headStart)
	restart := s.server.KillEtcd()
	time.Sleep(length)
	if err := restart(); err != nil {
		outage.err = fmt.Errorf("restarting etcd: %w", err)
		return
	}
	outage.err = wait.PollUntilContextTimeout(ctx, poll, patience, true, func(ctx context.Context) (bool, error) {
		return s.admin.List(ctx, &corev1.NamespaceList{}) == nil, nil
	})
}
