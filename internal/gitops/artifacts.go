package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	generatorv1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/gitops/artifactgen"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// generatorOf prefers a generator that names the artifact outright to one whose pattern might, and that to one with
// problems.
func (p *pass) generatorOf(artifact ID) (best *object) {
	for _, id := range p.generators {
		o := p.find(id)
		if o == nil {
			continue
		}
		generator, sound := o.value.(*generatorv1.ArtifactGenerator)
		switch {
		case !sound && best == nil && id.Namespace == artifact.Namespace:
			best = o
		case !sound || !artifactgen.MayMake(generator, artifact.Key()):
		case generator.Spec.PathPattern == "":
			return o
		case best == nil || best.failed() || !p.matchesLocally(best, artifact.Key()):
			best = o
		}
	}
	return best
}

// matchesLocally reports whether a generator's pattern gives an artifact of some name, as far as can be told without a
// download.
func (p *pass) matchesLocally(o *object, name types.NamespacedName) bool {
	generator := o.value.(*generatorv1.ArtifactGenerator)
	artifacts, _ := artifactgen.Artifacts(generator, func(alias string) (*repofs.Tree, error) {
		if source, ok := aliased(o, alias); ok && source.Kind != sourcev1.ExternalArtifactKind {
			if files, ok := p.local(source); ok {
				return files.tree, files.err
			}
		}
		return nil, errNotFetched
	})
	_, made := artifacts[name]
	return made
}

func aliased(generator *object, alias string) (ID, bool) {
	for _, source := range generator.value.(*generatorv1.ArtifactGenerator).Spec.Sources {
		if source.Alias == alias {
			if source.Namespace == "" {
				source.Namespace = generator.id.Namespace
			}
			return ID{source.Kind, source.Namespace, source.Name}, true
		}
	}
	return ID{}, false
}

type artifactKey struct {
	generator digest
	// sources identifies the trees that it reads.
	sources string
	name    types.NamespacedName
}

type recipes struct {
	byName map[types.NamespacedName]generatorv1.OutputArtifact
	err    error
}

func (p *pass) generate(ctx context.Context, o *object, artifact ID, within []ID) located {
	if slices.Contains(within, artifact) {
		return located{
			err: errors.New("generators read one another's artifacts in a circle. Remove one of the references"),
		}
	}
	generator := o.value.(*generatorv1.ArtifactGenerator)
	spec := &generator.Spec
	key, inputs := artifactKey{generator: o.digest}, map[string]located{}
	for _, source := range spec.Sources {
		id, _ := aliased(o, source.Alias)
		inputs[source.Alias] = p.locate(ctx, id, append(slices.Clip(within), artifact))
		key.sources += fmt.Sprintf("%p ", inputs[source.Alias].tree)
	}
	sources := func(alias string) (*repofs.Tree, error) {
		input, known := inputs[alias]
		if !known {
			return nil, fmt.Errorf("no source has the alias %s. Add it to spec.sources", alias)
		}
		return input.tree, input.err
	}
	all := p.recipes.Get(key, func() (r recipes) {
		r.byName, r.err = artifactgen.Artifacts(generator, sources)
		return r
	})
	key.name = artifact.Key()
	return p.artifacts.Get(key, func() (made located) {
		switch recipe, known := all.byName[artifact.Key()]; {
		case all.err != nil:
			made.err = all.err
		case !known:
			made.err = fmt.Errorf("no folder that matches %s gives that name", spec.PathPattern)
		default:
			made.tree, made.err = artifactgen.Artifact(recipe, sources)
		}
		if made.err != nil {
			return located{err: fmt.Errorf("%s at %s can't make %s: %w", o.id, o.position(), artifact, made.err)}
		}
		p.labels.Store(made.tree, artifact)
		return made
	})
}
