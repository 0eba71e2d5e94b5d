// Package kustomize builds a folder as Flux's kustomize-controller does, up to postBuild, and knows where each object
// was written.
//
// Files are first loaded into layers, one for each kustomization. Kustomize itself is then given only what was loaded,
// so it can neither leave the tree nor use the network: a remote base is downloaded first, and loaded like a folder.
// Kustomize is slow and in places quadratic, so layers that use only its
// common features are built directly, with its filters. A test holds the two ways to the same result.
package kustomize

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"sync"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"go.yaml.in/yaml/v3"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// Cache keeps work by the digest of its input. Its zero value is ready.
type Cache struct {
	parsed         parallel.Memo[[sha256.Size]byte, *decode.Parsed]
	configurations parallel.Memo[[sha256.Size]byte, configuration]
	generated      parallel.Memo[[sha256.Size]byte, generated]
	built          parallel.Memo[[sha256.Size]byte, kustomized]
}

func (c *Cache) parse(data []byte) *decode.Parsed {
	return c.parsed.Get(sha256.Sum256(data), func() *decode.Parsed { return decode.Parse(data) })
}

// Builder builds the folders of one tree. It is safe for concurrent use.
type Builder struct {
	Tree *repofs.Tree
	// Ignore is the source's spec.ignore.
	Ignore string
	// Name gives a path of the tree the name that it has in positions.
	Name func(path string) string
	// Wanted picks the kinds to return.
	Wanted func(apiVersion, kind string) bool
	Cache  *Cache
	// Remotes is nil if no address may be fetched.
	Remotes *Remotes

	contents parallel.Memo[string, content]
}

type content struct {
	data []byte
	err  error
}

func (b *Builder) read(path string) ([]byte, error) {
	c := b.contents.Get(path, func() (c content) {
		c.data, c.err = b.Tree.ReadFile(path)
		return c
	})
	return c.data, c.err
}

// Object is one result of a build. Its tree is shared, and must not be changed.
type Object struct {
	Node   *yaml.Node
	Places decode.Locations
}

// Result is what could be built. Each problem has left something out of it.
type Result struct {
	Objects            []Object
	Problems, Warnings []decode.Diagnostic
	// Used are the names of the files that the build was to read, and of the folders that it searched.
	Used []string
}

// Build builds the folder at spec.Path with the spec's changes. places are the Kustomization's own.
func (b *Builder) Build(spec *kustomizev1.KustomizationSpec, places decode.Locations) Result {
	r := &run{Builder: b}
	return r.finish(r.loadForFlux(spec, places))
}

// run is one build.
type run struct {
	*Builder
	// unowned means that no Flux Kustomization names the folder, so other files in it are no surprise.
	unowned bool
	// onlyKustomize switches the direct way off.
	onlyKustomize bool

	// outer is set in a downloaded tree, to the run that has the result. remoteDepth counts the downloads between.
	outer       *run
	remoteDepth int

	mu     sync.Mutex
	layers int
	result Result
}

// record changes what all the trees of a build have in common.
func (r *run) record(change func(whole *run)) {
	whole := cmp.Or(r.outer, r)
	whole.mu.Lock()
	defer whole.mu.Unlock()
	change(whole)
}

func (r *run) problem(at decode.Position, format string, args ...any) {
	diagnostic := decode.Diagnostic{Position: at, Message: fmt.Sprintf(format, args...)}
	r.record(func(whole *run) { whole.result.Problems = append(whole.result.Problems, diagnostic) })
}

func (r *run) warn(at decode.Position, format string, args ...any) {
	diagnostic := decode.Diagnostic{Position: at, Message: fmt.Sprintf(format, args...)}
	r.record(func(whole *run) { whole.result.Warnings = append(whole.result.Warnings, diagnostic) })
}

func (r *run) faults(place decode.Location, faults []decode.Diagnostic) {
	for _, fault := range faults {
		r.problem(decode.Position{File: place.File, Line: fault.Line + place.Offset}, "%s", fault.Message)
	}
}

// use returns a path's name, and records that it belongs to this build.
func (r *run) use(path string) string {
	name := r.Name(path)
	r.record(func(whole *run) { whole.result.Used = append(whole.result.Used, name) })
	return name
}

func (r *run) finish(top *layer) Result {
	if top != nil {
		r.result.Objects, _ = r.salvage(top)
	}
	return r.result
}

// salvage builds a layer. If that fails, it finds the layers beneath that fail by themselves, and goes on without them.
func (r *run) salvage(l *layer) (objects []Object, ok bool) {
	objects, err := r.build(l)
	if err != nil && r.dropFailing(l) {
		objects, err = r.build(l)
	}
	if err != nil {
		r.problem(l.places.At(""), "kustomize can't build this: %v", err)
	}
	return objects, err == nil
}

func (r *run) dropFailing(l *layer) (dropped bool) {
	before := len(r.result.Problems)
	for i, part := range l.resources {
		if part.layer == nil {
			continue
		}
		known := len(r.result.Problems)
		_, ok := r.salvage(part.layer)
		if ok && len(r.result.Problems) > known {
			// A direct build steps over some mistakes at which kustomize stops.
			_, err := r.kustomize(part.layer)
			ok = err == nil
		}
		if !ok {
			l.resources[i] = resource{}
		}
	}
	l.incomplete = l.incomplete || len(r.result.Problems) > before
	return len(r.result.Problems) > before
}

func (r *run) build(l *layer) ([]Object, error) {
	if !r.onlyKustomize {
		if objects, problems, ok := buildDirectly(l, r.Wanted); ok {
			r.result.Problems = append(r.result.Problems, problems...)
			return objects, nil
		}
	}
	return r.kustomize(l)
}
