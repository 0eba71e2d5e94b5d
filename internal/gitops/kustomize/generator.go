package kustomize

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/kv"
	"sigs.k8s.io/kustomize/api/provider"
	kresource "sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmrun/helmrun/internal/gitops/decode"
)

var dependencies = sync.OnceValue(provider.NewDefaultDepProvider)

// generated is the outcome of an entry of configMapGenerator or secretGenerator.
type generated struct {
	node   *yaml.Node
	place  decode.Location
	hashed bool
}

// sourcePath returns the path of an entry of a generator's files, which may begin with "key=".
func sourcePath(source string) string {
	if _, after, named := strings.Cut(source, "="); named {
		return after
	}
	return source
}

func (r *run) loadGenerators(l *layer) (ok bool) {
	ok = true
	factory, values := dependencies().GetResourceFactory(),
		kv.NewLoader(inputLoader{l}, dependencies().GetFieldValidator())
	for i := range l.settings.ConfigMapGenerator {
		args := &l.settings.ConfigMapGenerator[i]
		ok = r.generate(
			l,
			&args.GeneratorArgs,
			"ConfigMap",
			fmt.Sprintf("configMapGenerator[%d]", i),
			func() (*kresource.Resource, error) {
				return factory.MakeConfigMap(values, args)
			},
		) &&
			ok
	}
	for i := range l.settings.SecretGenerator {
		args := &l.settings.SecretGenerator[i]
		ok = r.generate(
			l,
			&args.GeneratorArgs,
			"Secret "+args.Type,
			fmt.Sprintf("secretGenerator[%d]", i),
			func() (*kresource.Resource, error) {
				return factory.MakeSecret(values, args)
			},
		) &&
			ok
	}
	return ok
}

func (r *run) generate(
	l *layer,
	args *types.GeneratorArgs,
	kind, field string,
	create func() (*kresource.Resource, error),
) bool {
	at := l.places.At(field)
	for i, source := range args.FileSources {
		if !r.keep(l, sourcePath(source), l.places.At(fmt.Sprintf("%s.files[%d]", field, i))) {
			return false
		}
	}
	for i, source := range args.EnvSources {
		if !r.keep(l, source, l.places.At(fmt.Sprintf("%s.envs[%d]", field, i))) {
			return false
		}
	}
	args.Options = types.MergeGlobalOptionsIntoLocal(args.Options, l.settings.GeneratorOptions)
	made := r.Cache.generated.Get(l.digestOf(kind, args), func() generated {
		made, err := create()
		if err != nil {
			return generated{}
		}
		hashed := made.NeedHashSuffix()
		made.RemoveBuildAnnotations()
		return generated{node: made.YNode(), hashed: hashed}
	})
	if made.node == nil {
		// Kustomize's error quotes values.
		r.problem(at,
			"%s can't be generated. It needs a name, KEY=value in each literal and each line of envs, and no key twice",
			field)
		return false
	}
	behavior := types.NewGenerationBehavior(args.Behavior)
	if behavior == types.BehaviorMerge || behavior == types.BehaviorReplace {
		l.needsKustomize = true
	}
	made.place = decode.Location{File: at.File, Node: &yaml.Node{Line: at.Line}}
	l.generated = append(l.generated, made)
	return true
}

// digestOf covers all that a generator's outcome depends on.
func (l *layer) digestOf(kind string, args *types.GeneratorArgs) [sha256.Size]byte {
	parts := []any{kind, args}
	for _, source := range args.FileSources {
		parts = append(parts, l.inputs[path.Join(l.dir, sourcePath(source))])
	}
	for _, source := range args.EnvSources {
		parts = append(parts, l.inputs[path.Join(l.dir, source)])
	}
	text, _ := json.Marshal(parts)
	return sha256.Sum256(text)
}

// inputLoader gives kustomize's generators a layer's inputs.
type inputLoader struct{ *layer }

func (l inputLoader) Root() string   { return l.dir }
func (l inputLoader) Repo() string   { return "" }
func (l inputLoader) Cleanup() error { return nil }

func (l inputLoader) New(string) (ifc.Loader, error) { return nil, errors.ErrUnsupported }

func (l inputLoader) Load(name string) ([]byte, error) {
	data, ok := l.inputs[path.Join(l.dir, name)]
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return data, nil
}
