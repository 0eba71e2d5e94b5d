// Package kustomize builds a folder as Flux's kustomize-controller does, up to postBuild, and knows where each object
// was written.
//
// Files are first loaded into layers, one for each kustomization. Kustomize itself is then given only what was loaded,
// so it can neither leave the tree nor use the network: a remote base is downloaded first, and loaded like a folder.
package kustomize

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"go.yaml.in/yaml/v3"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// Cache keeps work by the digest of its input. Its zero value is ready.
type Cache struct {
	parsed parallel.Memo[[sha256.Size]byte, *decode.Parsed]
	built  parallel.Memo[[sha256.Size]byte, output]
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
	// origin is the value of its originAnnotation during the build, or -1.
	origin int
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
	if top == nil {
		return r.result
	}
	objects, _ := r.buildOrBlame(top)
	r.result.Objects = slices.DeleteFunc(objects, func(object Object) bool { return !r.wants(object.Node) })
	for _, object := range r.result.Objects {
		for _, place := range object.Places {
			r.warnOfEmptiedAnnotations(place)
		}
	}
	return r.result
}

// warnOfEmptiedAnnotations reports those that are written as a list or a map. An API server would refuse them, but
// kustomize first makes them empty, without a word.
func (r *run) warnOfEmptiedAnnotations(place decode.Location) {
	annotations := decode.Field(place.Node, "metadata", "annotations")
	if annotations == nil || annotations.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(annotations.Content, 2) {
		if key, value := pair[0], pair[1]; value.Kind != yaml.ScalarNode {
			r.warn(decode.Position{File: place.File, Line: key.Line + place.Offset},
				"the annotation %s is not text, so kustomize leaves it empty. "+
					"Put its value in quotes, or begin a block of lines with |", key.Value)
		}
	}
}

func (b *Builder) wants(object *yaml.Node) bool {
	return b.Wanted(decode.Text(object, "apiVersion"), decode.Text(object, "kind"))
}
