package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/kube/manifest/kustomizelock"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

// output is the outcome of a run of kustomize. It holds no file's name, so equal bundles share it.
type output struct {
	objects []outputObject
	err     error
}

type outputObject struct {
	node *yaml.Node
	// origin is an index of bundle.origins, or -1, and merges are indexes of bundle.merges.
	origin int
	merges []int
}

// build has kustomize build a layer, and returns the objects of every kind.
func (r *run) build(top *layer) ([]Object, error) {
	b := newBundle(top)
	if b.err != nil {
		return nil, errors.New("its files can't be written out again as YAML")
	}
	out := r.Cache.built.Get(b.digest(), func() (out output) {
		out.err = kustomizelock.Do(func() (err error) {
			out.objects, err = runKrusty(b)
			return err
		})
		return out
	})
	if out.err != nil {
		return nil, safeError(out.err, b.secrets)
	}
	objects := make([]Object, len(out.objects))
	for i, object := range out.objects {
		places := decode.Locations{{File: top.places[0].File, Node: &yaml.Node{Line: top.places[0].Node.Line}}}
		if object.origin >= 0 {
			places[0] = b.origins[object.origin]
		}
		for _, merge := range object.merges {
			places = append(places, b.merges[merge])
		}
		objects[i] = Object{Node: object.node, Places: places, origin: object.origin}
	}
	return objects, nil
}

func runKrusty(b *bundle) (objects []outputObject, err error) {
	defer func() {
		// Kustomize panics on some malformed objects.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if b.ownSchema {
			openapi.ResetOpenAPI()
		}
	}()
	built, err := krusty.MakeKustomizer(&krusty.Options{
		Reorder:          krusty.ReorderOptionNone,
		LoadRestrictions: types.LoadRestrictionsNone,
		PluginConfig:     types.DisabledPluginConfig(),
	}).Run(bundleFS{files: b.files}, b.dir)
	if err != nil {
		return nil, err
	}
	for _, resource := range built.Resources() {
		annotations := resource.GetAnnotations()
		object := outputObject{node: resource.YNode(), origin: indexIn(b.origins, annotations[originAnnotation])}
		delete(annotations, originAnnotation)
		for key := range annotations {
			if number, ok := strings.CutPrefix(key, patchAnnotationPrefix); ok {
				if index := indexIn(b.merges, number); index >= 0 {
					object.merges = append(object.merges, index)
				}
				delete(annotations, key)
			}
		}
		slices.Sort(object.merges)
		if err := resource.SetAnnotations(annotations); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// indexIn returns -1 unless number is an index of places. A user's patch may have changed any annotation.
func indexIn(places []decode.Location, number string) int {
	index, err := strconv.Atoi(number)
	if err != nil || index < 0 || index >= len(places) {
		return -1
	}
	return index
}

// bundleFS has the two methods with which kustomize loads files. Its own file system in memory refuses names that
// repositories do use, such as those with a space or an accent.
type bundleFS struct {
	filesys.FileSystem
	files map[string][]byte
}

func (b bundleFS) ReadFile(name string) ([]byte, error) {
	data, ok := b.files[path.Clean(name)]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return data, nil
}

func (b bundleFS) CleanedAbs(name string) (dir filesys.ConfirmedDir, file string, err error) {
	name = path.Clean(name)
	if _, isFile := b.files[name]; isFile {
		return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
	}
	return filesys.ConfirmedDir(name), "", nil
}

var (
	// preamble matches what kustomize says of the way to the failure, in the bundle's paths.
	preamble = regexp.MustCompile(
		`(?s)^.*(recursed (accumulation of|merging from) path '[^']*'|accumulating components|` +
			`merging resources from '[^']*'): "?`,
	)
	// excerpt matches the start of the content that kustomize's errors go on to quote. It may be a Secret's.
	excerpt = regexp.MustCompile("(?s)(\n|node contents|map\\[|&?\\{|`|,? (for )?value[: ]| config ).*")
)

// safeError words an error of kustomize's for the user. Those errors have no types, so this reads their text, only to
// cut away the bundle's paths and whatever is quoted.
func safeError(err error, secrets []string) error {
	message := redact.New(secrets...).String(err.Error())
	message = preamble.ReplaceAllString(message, "")
	message = excerpt.ReplaceAllString(message, "")
	return errors.New(strings.TrimRight(message, `:; "`))
}
