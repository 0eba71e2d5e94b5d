package decode

import (
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const skippedOther = "skipped a document that is not a Kubernetes object"

// item adds a document or an item of a list, or says why not. found means that its file lay in a folder.
func (l *loader) item(place Location, found bool) {
	value, err := Kubectl.Value(place.Node)
	content, _ := value.(map[string]any)
	head, places := unstructured.Unstructured{Object: content}, Locations{place}
	switch isObject := holdsObjects(place.Node); {
	case err != nil && (isObject || !found):
		l.problem(place.Position(), "%v", err)
	case err != nil, head.GetKind() == "" && !isObject:
		l.note(place.Position(), skippedOther)
	case head.GetKind() == "":
		l.problem(place.Position(), noKind)
	default:
		if k, ok := l.recognise(&head, places.At); ok {
			l.add(&candidate{kind: k, places: places, content: content})
		}
	}
}

// recognise returns the kind of an object to add, or says why there is none.
func (l *loader) recognise(head *unstructured.Unstructured, at func(path string) Position) (kind, bool) {
	object := strings.TrimSpace(head.GetKind() + " " + head.GetName())
	switch k, wrong := identify(head, kinds); {
	case wrong != nil:
		l.problem(at(wrong.field), "%s", wrong.message)
	case k != nil && head.Object["sops"] == nil:
		return *k, true
	case k != nil && k.Group == "":
		l.note(at(""), "skipped %s, which is encrypted with SOPS. The cluster's is used in its place", object)
	case k != nil:
		l.problem(at("sops"), "%s is encrypted with SOPS. Decrypt it first", object)
	case head.GetKind() == sourcev1.ExternalArtifactKind:
		l.note(at(""), "skipped %s: only the cluster's has an artifact", object)
	case strings.HasPrefix(head.GetAPIVersion(), "kustomize.config.k8s.io/"):
		l.note(at(""), "skipped %s: its changes are not made. For those, read the output of kubectl kustomize", object)
	default:
		l.note(at(""), "skipped %s: it is not a HelmRelease, a source, a ConfigMap or a Secret", object)
	}
	return kind{}, false
}

func (l *loader) add(c *candidate) {
	object, err := c.admit(l.Namespace)
	if err != nil {
		l.broken = fmt.Errorf("loading the schema of %s: %w", c.Kind, err)
	}
	if l.problems = append(l.problems, c.problems...); object == nil {
		return
	}
	id, at := identity{c.Kind, client.ObjectKeyFromObject(object)}, c.places[0].Position()
	if first, twice := l.set.objects[id]; twice {
		l.problem(at, "%s %s is already defined at %s. Remove or rename one of the two",
			id.kind, id.ObjectKey, first.at)
		return
	}
	l.set.objects[id] = located{object, at}
	if hr, ok := object.(*helmv2.HelmRelease); ok {
		l.set.Releases = append(l.set.Releases, hr)
	}
}
