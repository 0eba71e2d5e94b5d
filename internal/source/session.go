package source

import (
	"context"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/source/helmrepo"
	"github.com/helmrun/helmrun/internal/source/limit"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// maxBuilds is how many charts of one source are downloaded and built at once.
const maxBuilds = 4

// commons is what all sources share. Nothing in it is held while waiting on one.
type commons struct {
	charts *cache
	clouds cloud.Cache

	// Only a Client has these.
	user    User
	store   Store
	offline bool
	// anonymous says that the process's own cloud identities may not be used.
	anonymous bool
}

func newCommons() *commons { return &commons{charts: newCache(cacheSize)} }

// memory is what is kept of one source from poll to poll.
type memory struct {
	*commons
	throttle transport.Throttle
	builds   chan struct{}

	// tips holds the revision at which each included Git repository was last seen.
	tips sync.Map
	// commitDates spares each poll the download of Git tags that tie.
	commitDates git.Dates
	// tokens are those that the keys in its Secrets are traded for.
	tokens cloud.Cache

	mu      sync.Mutex
	indexes map[string]keptIndex
	latest  *checkout
	closed  bool
}

type keptIndex struct {
	access string
	*helmrepo.Repository
}

func newMemory(shared *commons) *memory {
	return &memory{commons: shared, builds: make(chan struct{}, maxBuilds), indexes: map[string]keptIndex{}}
}

// repository returns the kept index of base, unless other credentials read it.
func (m *memory) repository(base *url.URL, access string, most limit.Limit) *helmrepo.Repository {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept, ok := m.indexes[base.String()]
	if !ok || kept.access != access {
		if ok {
			go kept.Close()
		}
		kept = keptIndex{access, helmrepo.New(base, most)}
		m.indexes[base.String()] = kept
	}
	return kept.Repository
}

// keptCheckout returns the latest checkout if it has this id, or nil. The caller must release it.
func (m *memory) keptCheckout(id string) *checkout {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.latest == nil || m.latest.id != id {
		return nil
	}
	m.latest.users.Add(1)
	return m.latest
}

func (m *memory) keep(c *checkout) {
	c.users.Add(1)
	m.mu.Lock()
	if !m.closed {
		m.latest, c = c, m.latest
	}
	m.mu.Unlock()
	c.release()
}

func (m *memory) close() {
	m.mu.Lock()
	indexes, latest := m.indexes, m.latest
	m.indexes, m.latest, m.closed = map[string]keptIndex{}, nil, true
	m.mu.Unlock()
	latest.release()
	for _, kept := range indexes {
		kept.Close()
	}
}

// session is one poll of one source: each question is put to the source once, however many charts need the answer.
// It lives until the next poll, so that a new release needs no request.
type session struct {
	*memory
	began time.Time

	ctx    context.Context
	cancel context.CancelFunc
	users  atomic.Int32
	asking sync.WaitGroup

	mu       sync.Mutex
	answers  map[string]*answer
	cleanups []func()
}

type answer struct {
	done  chan struct{}
	value any
	err   error
}

// newSession returns a session with one user.
func newSession(ctx context.Context, m *memory) *session {
	s := &session{memory: m, began: time.Now(), answers: map[string]*answer{}}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.users.Store(1)
	return s
}

func (s *session) acquire() *session {
	s.users.Add(1)
	return s
}

// release ends a use. The last one stops what is under way, and removes the session's files.
func (s *session) release() {
	if s.users.Add(-1) > 0 {
		return
	}
	s.cancel()
	s.asking.Wait()
	for _, cleanup := range s.cleanups {
		cleanup()
	}
}

func (s *session) onRelease(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *session) forget(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.answers, key)
}

// once returns what ask returned for the key, and calls it if nobody has.
// ask runs under the session's context, so that one caller giving up fails no other.
func once[T any](ctx context.Context, s *session, key string, ask func(context.Context) (T, error)) (T, error) {
	s.mu.Lock()
	a := s.answers[key]
	if a == nil {
		a = &answer{done: make(chan struct{})}
		s.answers[key] = a
		s.asking.Go(func() {
			defer close(a.done)
			// A library that trips over one source's data must not end the controller.
			defer func() {
				if fault := recover(); fault != nil {
					a.err = fmt.Errorf("its data could not be read: %v", fault)
				}
			}()
			a.value, a.err = ask(s.ctx)
		})
	}
	s.mu.Unlock()
	var value T
	select {
	case <-a.done:
		value, _ = a.value.(T)
		return value, a.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
