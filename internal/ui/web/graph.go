package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/mattn/go-runewidth"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

// The graph's limits, and its sizes in pixels.
const (
	graphDepth   = 3
	maxInColumn  = 25
	nodeWidth    = 200
	nodeHeight   = 56
	columnGap    = 56
	rowGap       = 14
	graphMargin  = 4
	maxNodeLabel = 22
)

var hiddenBadge = badge{"Hidden from you", "dot", quiet}

// graph draws what a release depends on to its left, and what depends on it to its right.
type graph struct {
	*releaseHead
	Width, Height int
	Nodes         []*graphNode
	// Edges are SVG paths, each from a dependency to its dependent.
	Edges []string
	// Cut says that there is more than is drawn, and Partial that the visitor can't see every namespace.
	Cut, Partial bool
}

type graphNode struct {
	Title, Label, URL string
	Badge             badge
	// Column is below 0 for a dependency, and above for a dependent.
	Column, X, Y int
}

// dependencies are those of the releases that a visitor may see.
type dependencies struct {
	// namespace is that of the release in the centre.
	namespace  string
	visible    sight
	releases   map[client.ObjectKey]*helmv2.HelmRelease
	dependents map[client.ObjectKey][]client.ObjectKey
}

func showGraph(v *visit) (view, error) {
	head, err := v.releaseHead("graph")
	if err != nil {
		return view{}, err
	}
	visible, err := v.sight(watches.Releases)
	if err != nil {
		return view{}, err
	}
	g := dependenciesOf(visible, head.hr).around(v.key(), v.objectNodes(head.hr))
	g.releaseHead, g.Partial = head, !visible.everywhere
	return head.view(g), nil
}

func dependenciesOf(visible sight, own *helmv2.HelmRelease) dependencies {
	d := dependencies{
		namespace:  own.Namespace,
		visible:    visible,
		releases:   map[client.ObjectKey]*helmv2.HelmRelease{},
		dependents: map[client.ObjectKey][]client.ObjectKey{},
	}
	for _, hr := range append(allObjects[*helmv2.HelmRelease](visible), own) {
		d.releases[client.ObjectKeyFromObject(hr)] = hr
	}
	for key := range d.releases {
		for _, dependency := range d.needs(key) {
			d.dependents[dependency] = append(d.dependents[dependency], key)
		}
	}
	return d
}

func (d dependencies) needs(key client.ObjectKey) []client.ObjectKey {
	if d.releases[key] == nil {
		return nil
	}
	var keys []client.ObjectKey
	for _, target := range dependson.Releases(d.releases[key]) {
		// The function that is given can't fail.
		found, _ := target.Resolve(func(key client.ObjectKey) (*helmv2.HelmRelease, error) {
			return d.releases[key], nil
		})
		if found != nil {
			target.Key = client.ObjectKeyFromObject(found)
		}
		keys = append(keys, target.Key)
	}
	return keys
}

// objectNodes draws the other objects that a release waits for, as the visitor may read them.
// It stops at one more than can be drawn.
func (v *visit) objectNodes(hr *helmv2.HelmRelease) []*graphNode {
	// The answer at the top of the page tells of a mistake in the annotation.
	objects, _ := dependson.Objects(hr)
	var nodes []*graphNode
	for _, object := range objects {
		if object.IsRelease(hr) || len(nodes) > maxInColumn {
			continue
		}
		node := &graphNode{Title: object.String(), Label: shorten(object.Kind + " " + object.Name), Column: -1}
		node.Badge = badge{"In another cluster", "dot", quiet}
		if hr.Spec.KubeConfig == nil {
			node.Badge = badgeOfDependency(object.Check(v.ctx, v.Cluster, hr))
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func badgeOfDependency(unready error) badge {
	state, known := errors.AsType[*dependson.ObjectError](unready)
	switch {
	case unready == nil:
		return ready.badge
	case !known || state.Failed:
		return failed.badge
	case state.Unreadable:
		return hiddenBadge
	}
	return badge{"Not ready", "clock", notable}
}

func (d dependencies) around(centre client.ObjectKey, objects []*graphNode) *graph {
	g, nodes := &graph{}, map[client.ObjectKey]*graphNode{centre: d.node(centre, 0)}
	for _, direction := range []int{-1, 1} {
		frontier := []client.ObjectKey{centre}
		for depth := 1; len(frontier) > 0; depth++ {
			found := map[client.ObjectKey]bool{}
			for _, key := range frontier {
				next := d.dependents[key]
				if direction < 0 {
					next = d.needs(key)
				}
				for _, neighbour := range next {
					if nodes[neighbour] == nil {
						found[neighbour] = true
					}
				}
			}
			frontier = slices.SortedFunc(maps.Keys(found), compareKeys)
			room := maxInColumn
			if depth > graphDepth {
				room = 0
			}
			g.Cut = g.Cut || len(frontier) > room
			frontier = frontier[:min(len(frontier), room)]
			for _, key := range frontier {
				nodes[key] = d.node(key, direction*depth)
			}
		}
	}
	var edges [][2]*graphNode
	for _, key := range slices.SortedFunc(maps.Keys(nodes), compareKeys) {
		g.Nodes = append(g.Nodes, nodes[key])
		for _, dependency := range d.needs(key) {
			if nodes[dependency] != nil {
				edges = append(edges, [2]*graphNode{nodes[dependency], nodes[key]})
			}
		}
	}
	g.Cut = g.Cut || len(objects) > maxInColumn
	for _, object := range objects[:min(len(objects), maxInColumn)] {
		g.Nodes, edges = append(g.Nodes, object), append(edges, [2]*graphNode{object, nodes[centre]})
	}
	g.layOut(edges)
	return g
}

func compareKeys(a, b client.ObjectKey) int { return strings.Compare(a.String(), b.String()) }

func (d dependencies) node(key client.ObjectKey, column int) *graphNode {
	node := &graphNode{Title: key.String(), Label: shorten(key.String()), Column: column}
	if key.Namespace == d.namespace {
		node.Label = shorten(key.Name)
	}
	switch hr := d.releases[key]; {
	case hr != nil:
		node.URL, node.Badge = releaseURL(key.Namespace, key.Name), rowOf(hr).States[0].badge
	case d.visible.covers(key.Namespace):
		node.Badge = badge{"Does not exist", "cross", bad}
	default:
		node.Badge = hiddenBadge
	}
	return node
}

func shorten(label string) string { return runewidth.Truncate(label, maxNodeLabel, "…") }

// layOut centres each column's nodes on one line.
func (g *graph) layOut(edges [][2]*graphNode) {
	slices.SortStableFunc(g.Nodes, func(a, b *graphNode) int { return cmp.Compare(a.Column, b.Column) })
	counts, placed := map[int]int{}, map[int]int{}
	for _, node := range g.Nodes {
		counts[node.Column]++
	}
	const across, down = nodeWidth + columnGap, nodeHeight + rowGap
	tallest := slices.Max(slices.Collect(maps.Values(counts)))
	for _, node := range g.Nodes {
		node.X = graphMargin + (node.Column-g.Nodes[0].Column)*across
		node.Y = graphMargin + (tallest-counts[node.Column])*down/2 + placed[node.Column]*down
		placed[node.Column]++
	}
	g.Width = len(counts)*across - columnGap + 2*graphMargin
	g.Height = tallest*down - rowGap + 2*graphMargin
	for _, edge := range edges {
		x1, y1 := edge[0].X+nodeWidth, edge[0].Y+nodeHeight/2
		x2, y2 := edge[1].X, edge[1].Y+nodeHeight/2
		g.Edges = append(g.Edges, fmt.Sprintf("M%d %dC%d %d %d %d %d %d",
			x1, y1, x1+columnGap/2, y1, x2-columnGap/2, y2, x2, y2))
	}
}
