// Package preview renders and compares the HelmReleases of a Flux repository with no cluster,
// through the same code for sources, values and rendering as the steps.
package preview

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
	"github.com/helmrun/helmrun/internal/gitops/preview/cache"
	"github.com/helmrun/helmrun/internal/gitops/preview/login"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/source"
)

// inFlight is how many releases are worked on at once. Most of them only wait for their source.
const inFlight = 32

// Session is one command's use of sources and the cache.
type Session struct {
	opts         Options
	cache        *cache.Cache
	sources      *source.Client
	capabilities *render.Capabilities
	// schemas holds a function that returns each remote schema, by its URL.
	schemas sync.Map
	// charts holds a *loadedChart for each archive, by its chartKey.
	charts sync.Map

	mu               sync.Mutex
	errors, warnings []string
}

// Open checks the options. The Session must be closed.
func Open(ctx context.Context, opts Options) (*Session, error) {
	s := &Session{opts: opts}
	s.opts.Walk.Cache = new(gitops.Cache)
	err := s.opts.Filter.parse()
	if err != nil {
		return nil, err
	}
	if s.capabilities, err = render.BuiltIn(opts.KubeVersion, opts.APIVersions); err != nil {
		return nil, fmt.Errorf("--kube-version: %w", err)
	}
	if s.cache, err = cache.Open(opts.CacheDir); err != nil && opts.Offline {
		return nil, fmt.Errorf("--offline needs the cache, which can't be opened: %w. Name a folder with --cache-dir",
			err)
	} else if err != nil {
		s.warnf("going on without the cache, which can't be opened: %v. Name a folder with --cache-dir", err)
	}
	s.opts.Walk.Store = s.cache
	sources := source.ClientOptions{
		Options: source.Options{Limits: opts.Limits, Mirrors: opts.Mirrors, AllowCrossNamespace: true},
		Store:   s.cache, Offline: opts.Offline,
	}
	if !opts.Anonymous {
		sources.User = &login.User{Warnf: s.warnf}
	}
	s.sources = source.NewClient(ctx, sources)
	return s, nil
}

// Diagnostics are what there is to say beside a result. They hold no value from a Secret.
type Diagnostics struct {
	// Errors mean that the result is incomplete.
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
}

// Lines returns the warnings and then the errors, each labelled.
func (r Diagnostics) Lines() []string {
	var lines []string
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	for _, problem := range r.Errors {
		lines = append(lines, "error: "+problem)
	}
	return lines
}

// Close ends the Session, and returns all that it has to say.
func (s *Session) Close() Diagnostics {
	s.sources.Close()
	// Offline, nothing could bring back what is removed.
	if !s.opts.Offline {
		if err := s.cache.Close(); err != nil {
			s.warnf("the cache could not be written: %v", err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	tidy := func(lines []string) []string {
		return append([]string{}, slices.Compact(slices.Sorted(slices.Values(lines)))...)
	}
	return Diagnostics{Errors: tidy(s.errors), Warnings: tidy(s.warnings)}
}

func (s *Session) warnf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

func (s *Session) errorf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.errors = append(s.errors, fmt.Sprintf(format, args...))
}

// each calls do for every item, and returns in order the results that are not nil. No failure stops another item.
func each[In, Out any](ctx context.Context, items []In, do func(In) *Out) ([]*Out, error) {
	results := parallel.MapAtOnce(max(inFlight, 2*runtime.GOMAXPROCS(0)), items, func(item In) *Out {
		if ctx.Err() != nil {
			return nil
		}
		return do(item)
	})
	return slices.DeleteFunc(results, func(result *Out) bool { return result == nil }), ctx.Err()
}
