package kustomize

import (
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

// generated is the outcome of an entry of configMapGenerator or secretGenerator. The build makes it again: this one is
// to report a mistake at its line, and to know a Secret's values.
type generated struct {
	node  *yaml.Node
	place decode.Location
	// isNew is false for an entry that merges into an object, or replaces one.
	isNew bool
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
	factory := dependencies().GetResourceFactory()
	values := kv.NewLoader(inputLoader{l}, dependencies().GetFieldValidator())
	for i := range l.settings.ConfigMapGenerator {
		args := &l.settings.ConfigMapGenerator[i]
		create := func() (*kresource.Resource, error) { return factory.MakeConfigMap(values, args) }
		ok = r.generate(l, &args.GeneratorArgs, fmt.Sprintf("configMapGenerator[%d]", i), create) && ok
	}
	for i := range l.settings.SecretGenerator {
		args := &l.settings.SecretGenerator[i]
		create := func() (*kresource.Resource, error) { return factory.MakeSecret(values, args) }
		ok = r.generate(l, &args.GeneratorArgs, fmt.Sprintf("secretGenerator[%d]", i), create) && ok
	}
	return ok
}

func (r *run) generate(
	l *layer,
	args *types.GeneratorArgs,
	field string,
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
	made, err := create()
	if err != nil {
		// Kustomize's error quotes values.
		r.problem(at,
			"%s can't be generated. It needs a name, KEY=value in each literal and each line of envs, and no key twice",
			field)
		return false
	}
	behavior := types.NewGenerationBehavior(args.Behavior)
	l.generated = append(l.generated, generated{
		node:  made.YNode(),
		place: decode.Location{File: at.File, Node: &yaml.Node{Line: at.Line}},
		isNew: behavior != types.BehaviorMerge && behavior != types.BehaviorReplace,
	})
	return true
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
