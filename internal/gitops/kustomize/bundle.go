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
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmrun/helmrun/internal/gitops/decode"
)

// These annotations tell where a result was written. Kustomize keeps those of this prefix through JSON patches.
const (
	// originAnnotation holds an index of bundle.origins.
	originAnnotation = "internal.config.kubernetes.io/helmrun-origin"
	// patchAnnotationPrefix is followed by an index of bundle.merges. Each merge patch leaves one on its targets.
	patchAnnotationPrefix = "internal.config.kubernetes.io/helmrun-patch-"
)

// bundle is all that kustomize is given.
type bundle struct {
	// files are by absolute path, and dir is the folder to build.
	files map[string][]byte
	dir   string
	// origins are where the objects were written, and merges where the strategic merge patches were.
	origins, merges []decode.Location
	// secrets are the Secrets' values, to keep out of kustomize's errors.
	secrets []string
	// ownSchema means that a layer changes the global schema.
	ownSchema bool
	err       error
}

func newBundle(top *layer) *bundle {
	b := &bundle{files: map[string][]byte{}}
	b.dir = b.add(top, false)
	return b
}

func (b *bundle) digest() [sha256.Size]byte {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		_, _ = fmt.Fprintf(hash, "%q %d %s", name, len(b.files[name]), b.files[name])
	}
	return [sha256.Size]byte(hash.Sum(nil))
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

// origin records where an object was written, and returns the value of its originAnnotation.
func (b *bundle) origin(place decode.Location, node *yaml.Node) string {
	b.addSecrets(node)
	b.origins = append(b.origins, place)
	return strconv.Itoa(len(b.origins) - 1)
}

func (b *bundle) addSecrets(node *yaml.Node) {
	if decode.Text(node, "kind") != "Secret" {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		if entries := decode.Field(node, field); entries != nil {
			for i := 1; i < len(entries.Content); i += 2 {
				b.secrets = append(b.secrets, entries.Content[i].Value)
			}
		}
	}
}

func (b *bundle) markGenerator(args *types.GeneratorArgs, made generated) {
	own := &types.GeneratorOptions{Annotations: map[string]string{originAnnotation: b.origin(made.place, made.node)}}
	args.Options = types.MergeGlobalOptionsIntoLocal(own, args.Options)
}

func (b *bundle) write(objects []decode.Location) []byte {
	var text bytes.Buffer
	for _, place := range objects {
		object := kyaml.CopyYNode(place.Node)
		if own := decode.Field(object, "metadata", "annotations"); own != nil && own.Tag == kyaml.NodeTagNull {
			*own = yaml.Node{Kind: yaml.MappingNode}
		}
		text.WriteString("---\n" + b.annotate(object, originAnnotation, b.origin(place, object)))
	}
	return text.Bytes()
}

// annotate adds an annotation to an object, and returns the object as text. If its annotations are not a map, as in a
// patch that removes them all, they stay as they are.
func (b *bundle) annotate(object *yaml.Node, key, value string) string {
	if own := decode.Field(object, "metadata", "annotations"); own == nil || own.Kind == yaml.MappingNode {
		b.err = errors.Join(b.err, kyaml.NewRNode(object).PipeE(
			kyaml.LookupCreate(yaml.MappingNode, "metadata", "annotations"),
			kyaml.SetField(key, kyaml.NewStringRNode(value)),
		))
	}
	text, err := kyaml.Marshal(object)
	b.err = errors.Join(b.err, err)
	return string(text)
}

func (b *bundle) patch(p patch, mayMiss bool) types.Patch {
	given := types.Patch{Patch: p.operations, Target: p.target, Options: p.options}
	if p.operations != "" {
		return given
	}
	b.addSecrets(p.Node)
	given.Patch = b.annotate(kyaml.CopyYNode(p.Node), patchAnnotationPrefix+strconv.Itoa(len(b.merges)), "applied")
	b.merges = append(b.merges, p.Location)
	if p.target == nil && mayMiss {
		// Kustomize lets a target match nothing.
		given.Target = selectorOf(idOf(p.Node))
	}
	return given
}

func idOf(node *yaml.Node) resid.ResId {
	group, version := resid.ParseGroupVersion(decode.Text(node, "apiVersion"))
	return resid.ResId{
		Gvk:       resid.Gvk{Group: group, Version: version, Kind: decode.Text(node, "kind")},
		Name:      decode.Text(node, "metadata", "name"),
		Namespace: decode.Text(node, "metadata", "namespace"),
	}
}

func selectorOf(id resid.ResId) *types.Selector {
	return &types.Selector{ResId: resid.ResId{
		Gvk:       id.Gvk,
		Name:      regexp.QuoteMeta(id.Name),
		Namespace: regexp.QuoteMeta(id.EffectiveNamespace()),
	}}
}
