package dependson

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/cel"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Annotation lists, in YAML, the objects that a HelmRelease waits for. Its name may not change.
const Annotation = "helmrun.dev/depends-on"

const (
	// maxObjects bounds the reads and the expressions of one reconcile.
	maxObjects = 50
	example    = "{apiVersion: batch/v1, kind: Job, name: migrate}"
)

var entryFields = []string{"apiVersion", "kind", "name", "namespace", "readyExpr"}

// Object is an entry of Annotation.
type Object struct {
	// Ref has the HelmRelease's namespace if the entry names none, even for a kind that has no namespace.
	kube.Ref
	// ReadyExpr takes the place of kstatus, unless it is empty.
	ReadyExpr string `json:"readyExpr,omitempty"`

	rule *cel.Bool
}

// Objects returns the objects that hr depends on, in the order of its annotation. A mistake in that is a stall.
func Objects(hr *helmv2.HelmRelease) ([]Object, error) {
	objects, err := parse(hr)
	if err != nil {
		return nil, failure.Stall(failure.ReconcileError, "annotation %s: %w", Annotation, err)
	}
	for i, o := range objects {
		switch {
		case o.ReadyExpr == "":
			continue
		case o.isByCluster(hr):
			return nil, failure.Stall(failure.ReconcileError,
				"annotation %s: entry %d has a readyExpr, but stands for the HelmRelease that %s has "+
					"for this cluster. Move it to spec.dependsOn, as {name: %s, readyExpr: ...}",
				Annotation, i+1, o.Ref, o.Name)
		}
		if objects[i].rule, err = cel.Compile(o.ReadyExpr, "self", "dep"); err != nil {
			return nil, failure.Stall(failure.InvalidCEL,
				"annotation %s: the readyExpr of entry %d is not valid CEL: %w", Annotation, i+1, err)
		}
	}
	return objects, nil
}

// parse compiles no expression, so it is cheap enough for an index.
func parse(hr *helmv2.HelmRelease) ([]Object, error) {
	text, present := hr.Annotations[Annotation]
	if !present {
		return nil, nil
	}
	entries, err := decodeList(text)
	if err != nil {
		return nil, err
	}
	objects := make([]Object, len(entries))
	for i, entry := range entries {
		if objects[i], err = decodeEntry(entry); err != nil {
			return nil, fmt.Errorf("entry %d %w", i+1, err)
		}
		objects[i].Namespace = cmp.Or(objects[i].Namespace, hr.Namespace)
	}
	return objects, nil
}

func decodeList(text string) ([]*yaml.Node, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		// A variable that was substituted with nothing must not let the release go ahead.
		return nil, fmt.Errorf("it is empty. Remove it, or write a list such as [%s]", example)
	case err != nil:
		return nil, fmt.Errorf("it is not valid YAML (%w). Write a list such as [%s]", err, example)
	}
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return nil, errors.New("it goes on after the end of its list. Write one list, with no --- in it")
	}
	switch list := document.Content[0]; {
	case list.Kind != yaml.SequenceNode:
		return nil, fmt.Errorf("it is not a list. Begin each entry with a dash, as in: - %s", example)
	case len(list.Content) > maxObjects:
		return nil, fmt.Errorf("it has %d entries, and may have %d at most", len(list.Content), maxObjects)
	default:
		return list.Content, nil
	}
}

// decodeEntry returns an error that goes on from "entry 1".
func decodeEntry(entry *yaml.Node) (Object, error) {
	var fields map[string]string
	if err := entry.Decode(&fields); err != nil {
		return Object{}, fmt.Errorf("is not like %s. Give each field once, with a string as its value", example)
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(entryFields, field) {
			return Object{}, fmt.Errorf("has the unknown field %.64q. The fields are %s. "+
				"Between braces, a colon needs a space after it, and a value with a comma needs quotes",
				field, strings.Join(entryFields, ", "))
		}
	}
	for _, field := range []string{"apiVersion", "kind", "name"} {
		if fields[field] == "" {
			return Object{}, fmt.Errorf("has no %s. Write it like %s", field, example)
		}
	}
	ref := kube.Ref{
		APIVersion: fields["apiVersion"], Kind: fields["kind"], Namespace: fields["namespace"], Name: fields["name"],
	}
	return Object{Ref: ref, ReadyExpr: fields["readyExpr"]}, checkRef(ref)
}

// checkRef refuses what no object can be called. The parts also become the path of a request.
func checkRef(ref kube.Ref) error {
	switch {
	case !isAPIVersion(ref.APIVersion):
		return fmt.Errorf("has the apiVersion %.64q. Write v1, or a group and a version such as batch/v1",
			ref.APIVersion)
	case len(validation.IsDNS1035Label(strings.ToLower(ref.Kind))) > 0:
		return fmt.Errorf("has the kind %.64q. Write it as the object does, such as Job", ref.Kind)
	case len(content.IsPathSegmentName(ref.Name)) > 0 || strings.TrimSpace(ref.Name) != ref.Name:
		return fmt.Errorf("has the name %.64q. Write the name alone, and its namespace in the field namespace",
			ref.Name)
	case ref.Namespace != "" && len(validation.IsDNS1123Label(ref.Namespace)) > 0:
		return fmt.Errorf("has the namespace %.64q. Use lower-case letters, digits and dashes", ref.Namespace)
	}
	return nil
}

func isAPIVersion(text string) bool {
	parsed, err := schema.ParseGroupVersion(text)
	return text == "v1" || err == nil &&
		len(validation.IsDNS1123Subdomain(parsed.Group)) == 0 && len(validation.IsDNS1035Label(parsed.Version)) == 0
}
