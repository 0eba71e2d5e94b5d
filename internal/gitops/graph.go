package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	generatorv1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// edge leads from what must be there first to what needs it.
type edge struct {
	from, to ID
	arrow    string
}

const (
	applies    = "-->"
	precedes   = "==>"
	suppliesTo = "-.->"
)

// inputs returns the sources, Secrets and ConfigMaps that an object reads.
func (p *pass) inputs(id ID) []ID {
	o := p.find(id)
	if o == nil {
		return nil
	}
	if id.Kind == sourcev1.ExternalArtifactKind {
		return []ID{o.id}
	}
	var ids []ID
	add := func(kind, namespace, name string) { ids = append(ids, ID{kind, cmp.Or(namespace, id.Namespace), name}) }
	switch value := o.value.(type) {
	case *helmv2.HelmRelease:
		if ref, ok := releaseref.SourceOf(value); ok {
			add(ref.Kind, ref.Namespace, ref.Name)
		}
		for _, ref := range valuesfile.ValidRefs(value) {
			add(ref.Source.Kind, ref.Source.Namespace, ref.Source.Name)
		}
		for _, ref := range value.Spec.ValuesFrom {
			add(ref.Kind, "", ref.Name)
		}
	case *kustomizev1.Kustomization:
		if ids = append(ids, sourceOf(value)); value.Spec.PostBuild != nil {
			for _, ref := range value.Spec.PostBuild.SubstituteFrom {
				add(ref.Kind, "", ref.Name)
			}
		}
	case *sourcev1.HelmChart:
		add(value.Spec.SourceRef.Kind, "", value.Spec.SourceRef.Name)
	case *generatorv1.ArtifactGenerator:
		for _, source := range value.Spec.Sources {
			add(source.Kind, source.Namespace, source.Name)
		}
	}
	return ids
}

// graph returns the Kustomizations and releases, what they lead to, and the edges between them all, in a stable order.
// awaited has the nodes that are drawn only because a release waits for them, and that the repository need not have.
func (p *pass) graph(withInputs bool) (nodes []ID, edges []edge, awaited map[ID]bool) {
	seen, drawn, awaited := map[ID]bool{}, map[edge]bool{}, map[ID]bool{}
	var visit func(id ID)
	visit = func(id ID) {
		if seen[id] {
			return
		}
		seen[id] = true
		draw := func(arrow string, needs ...ID) {
			for _, need := range needs {
				drawn[edge{need, id, arrow}] = true
				visit(need)
			}
		}
		if o := p.objects[id]; o != nil && isOrdered(id) {
			if draw(precedes, p.dependsOn(o.object)...); o.parent != nil {
				draw(applies, o.parent.id)
			}
			for _, object := range o.awaitedObjects() {
				drawn[edge{object, id, precedes}], awaited[object] = true, true
			}
		}
		if withInputs {
			draw(suppliesTo, p.inputs(id)...)
		}
	}
	for id := range p.objects {
		if isOrdered(id) {
			visit(id)
		}
	}
	maps.DeleteFunc(awaited, func(id ID, _ bool) bool { return seen[id] })
	maps.Copy(seen, awaited)
	edges = slices.SortedFunc(maps.Keys(drawn), func(a, b edge) int {
		return cmp.Or(compareIDs(a.from, b.from), compareIDs(a.to, b.to), cmp.Compare(a.arrow, b.arrow))
	})
	return slices.SortedFunc(maps.Keys(seen), compareIDs), edges, awaited
}

func isOrdered(id ID) bool {
	return id.Kind == helmv2.HelmReleaseKind || id.Kind == kustomizev1.KustomizationKind
}

// Mermaid draws the Kustomizations and releases as a flowchart, and if withInputs, their sources, Secrets and
// ConfigMaps. An arrow leads from what comes first.
func (r *Repository) Mermaid(withInputs bool) string {
	nodes, edges, awaited := r.pass.graph(withInputs)
	troubled, numbers, masker := map[ID]bool{}, map[ID]int{}, redact.New(r.SecretValues...)
	for _, problem := range r.Problems {
		troubled[problem.Object] = true
	}
	var text strings.Builder
	text.WriteString("flowchart LR\n")
	for i, id := range nodes {
		shape := cmp.Or(
			map[string]string{kustomizev1.KustomizationKind: `["%s"]`, helmv2.HelmReleaseKind: `(["%s"])`}[id.Kind],
			`[("%s")]`,
		)
		name := strings.TrimPrefix(id.Key().String(), "/")
		label, class := escape(id.Kind)+"<br>"+escape(masker.String(name)), ""
		_, local := r.pass.local(id)
		switch {
		case awaited[id]:
			shape = `{{"%s"}}`
		case r.pass.objects[id] == nil && r.pass.find(id) == nil && (!local || isOrdered(id)):
			label, class = label+"<br>(not found)", ":::missing"
		case troubled[id]:
			class = ":::failed"
		}
		numbers[id] = i
		fmt.Fprintf(&text, "  n%d%s%s\n", i, fmt.Sprintf(shape, label), class)
	}
	for _, e := range edges {
		fmt.Fprintf(&text, "  n%d %s n%d\n", numbers[e.from], e.arrow, numbers[e.to])
	}
	text.WriteString("  classDef missing stroke-dasharray:4 4\n  classDef failed stroke:#d00,stroke-width:2px\n")
	return text.String()
}

// escape keeps a name from being read as Mermaid or HTML. A reference can hold any text.
func escape(name string) string {
	var text strings.Builder
	for _, c := range name {
		if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '-' && c <= '9' {
			text.WriteRune(c)
		} else {
			fmt.Fprintf(&text, "#%d;", c)
		}
	}
	return text.String()
}
