package kustomize

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/kube/manifest/kustomizelock"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

// mark tells which object a result came from. Kustomize keeps annotations of this prefix through JSON patches.
const mark = "internal.config.kubernetes.io/helmrun-origin"

// kustomized is the outcome of a run of kustomize.
type kustomized struct {
	objects []marked
	err     error
}

type marked struct {
	node *yaml.Node
	// origin is an index of bundle.origins, or -1.
	origin int
}

// bundle is all that kustomize is given, by absolute path.
type bundle struct {
	files   map[string][]byte
	origins []decode.Location
	merges  []patch
	secrets []string
	// ownSchema means that a layer changes the global schema.
	ownSchema bool
	err       error
}

func (r *run) kustomize(top *layer) ([]Object, error) {
	built, given, err := r.runKustomize(top)
	var objects []Object
	for _, object := range built {
		if !r.Wanted(decode.Text(object.node, "apiVersion"), decode.Text(object.node, "kind")) {
			continue
		}
		places := decode.Locations{{File: top.places[0].File, Node: &yaml.Node{Line: top.places[0].Node.Line}}}
		if object.origin >= 0 && object.origin < len(given.origins) {
			places[0] = given.origins[object.origin]
		}
		probe := newItem(places[0], object.node, true)
		probe.former = []resid.ResId{idOf(places[0].Node)}
		for _, merge := range given.merges {
			if selects, err := merge.selector(); err == nil && selects(probe) {
				places = append(places, merge.Location)
			}
		}
		objects = append(objects, Object{object.node, places})
	}
	return objects, err
}

func (r *run) runKustomize(top *layer) ([]marked, *bundle, error) {
	b := &bundle{files: map[string][]byte{}}
	dir := b.add(top, false)
	if b.err != nil {
		return nil, b, errors.New("its files can't be written out again as YAML")
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		_, _ = fmt.Fprintf(hash, "%q %d %s", name, len(b.files[name]), b.files[name])
	}
	outcome := r.Cache.built.Get([sha256.Size]byte(hash.Sum(nil)), func() (outcome kustomized) {
		outcome.err = kustomizelock.Do(func() (err error) {
			outcome.objects, err = b.run(dir)
			return err
		})
		return outcome
	})
	if outcome.err != nil {
		return nil, b, errors.New(brief(redact.New(b.secrets...).String(outcome.err.Error())))
	}
	return outcome.objects, b, nil
}

// add writes a layer and those beneath it, and returns its folder. Each gets a copy of the tree's layout to itself,
// since one folder can be included twice, with and without a Kustomization's changes.
func (b *bundle) add(l *layer, incomplete bool) string {
	root := "/" + strconv.Itoa(len(b.files))
	dir := path.Join(root, l.dir)
	file := path.Join(dir, "kustomization.yaml")
	b.files[file] = nil
	up := "./" + strings.Repeat("../", strings.Count(dir, "/"))
	incomplete = incomplete || l.incomplete

	k := l.settings
	k.MetaData, k.BuildMetadata, k.SortOptions, k.GeneratorOptions = &types.ObjectMeta{Name: "layer"}, nil, nil, nil
	//nolint:staticcheck // It is in l.patches.
	k.Resources, k.Components, k.Patches, k.PatchesStrategicMerge = nil, nil, nil, nil
	b.ownSchema = b.ownSchema || len(k.OpenAPI) > 0
	for name, data := range l.inputs {
		b.files[path.Join(root, name)] = data
	}
	for i, part := range l.resources {
		if part.layer != nil {
			k.Resources = append(k.Resources, up+b.add(part.layer, false)[1:])
		} else if len(part.objects) > 0 {
			name := fmt.Sprintf(".objects-%d", i)
			b.files[path.Join(dir, name)], k.Resources = b.write(part.objects), append(k.Resources, name)
		}
	}
	for _, component := range l.components {
		k.Components = append(k.Components, up+b.add(component, incomplete)[1:])
	}
	for _, p := range l.patches {
		k.Patches = append(k.Patches, b.patch(p, incomplete))
	}
	k.ConfigMapGenerator, k.SecretGenerator = slices.Clone(k.ConfigMapGenerator), slices.Clone(k.SecretGenerator)
	for i, made := range l.generated {
		if secret := i - len(k.ConfigMapGenerator); secret >= 0 {
			b.markGenerator(&k.SecretGenerator[secret].GeneratorArgs, made)
		} else {
			b.markGenerator(&k.ConfigMapGenerator[i].GeneratorArgs, made)
		}
	}
	text, err := json.Marshal(k)
	b.files[file], b.err = text, errors.Join(b.err, err)
	return dir
}

func (b *bundle) origin(place decode.Location, node *yaml.Node) string {
	if decode.Text(node, "kind") == "Secret" {
		for _, field := range []string{"data", "stringData"} {
			if entries := decode.Field(node, field); entries != nil {
				for i := 1; i < len(entries.Content); i += 2 {
					b.secrets = append(b.secrets, entries.Content[i].Value)
				}
			}
		}
	}
	b.origins = append(b.origins, place)
	return strconv.Itoa(len(b.origins) - 1)
}

func (b *bundle) markGenerator(args *types.GeneratorArgs, made generated) {
	own := &types.GeneratorOptions{Annotations: map[string]string{mark: b.origin(made.place, made.node)}}
	args.Options = types.MergeGlobalOptionsIntoLocal(own, args.Options)
}

func (b *bundle) write(objects []decode.Location) []byte {
	var text bytes.Buffer
	for _, place := range objects {
		node := kyaml.CopyYNode(place.Node)
		setText(ensureMap(node, "metadata", "annotations"), mark, b.origin(place, node))
		text.WriteString("---\n" + b.text(node))
	}
	return text.Bytes()
}

func (b *bundle) text(node *yaml.Node) string {
	text, err := kyaml.Marshal(node)
	b.err = errors.Join(b.err, err)
	return string(text)
}

func (b *bundle) patch(p patch, mayMiss bool) types.Patch {
	given := types.Patch{Patch: p.operations, Target: p.target, Options: p.options}
	if p.operations != "" {
		return given
	}
	given.Patch, b.merges = b.text(p.Node), append(b.merges, p)
	if id := idOf(p.Node); p.target == nil && mayMiss {
		// Kustomize lets a target match nothing.
		given.Target = &types.Selector{
			ResId: resid.ResId{
				Gvk:       id.Gvk,
				Name:      regexp.QuoteMeta(id.Name),
				Namespace: regexp.QuoteMeta(id.EffectiveNamespace()),
			},
		}
	}
	return given
}

func (b *bundle) run(dir string) (objects []marked, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if b.ownSchema {
			openapi.ResetOpenAPI()
		}
	}()
	memory := filesys.MakeFsInMemory()
	for name, data := range b.files {
		if err := memory.WriteFile(name, data); err != nil {
			return nil, err
		}
	}
	built, err := krusty.MakeKustomizer(&krusty.Options{
		Reorder:          krusty.ReorderOptionNone,
		LoadRestrictions: types.LoadRestrictionsNone,
		PluginConfig:     types.DisabledPluginConfig(),
	}).Run(memory, dir)
	if err != nil {
		return nil, err
	}
	for _, object := range built.Resources() {
		origin, err := strconv.Atoi(decode.Text(object.YNode(), "metadata", "annotations", mark))
		if err != nil {
			origin = -1
		}
		if err := object.PipeE(kyaml.ClearAnnotation(mark)); err != nil {
			return nil, err
		}
		objects = append(objects, marked{object.YNode(), origin})
	}
	return objects, nil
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

func brief(message string) string {
	return strings.TrimRight(excerpt.ReplaceAllString(preamble.ReplaceAllString(message, ""), ""), `:; "`)
}
