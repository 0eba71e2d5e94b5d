package describe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// maxChildren is how many of an object's children the text shows.
	maxChildren = 10
	// noDrift is the drift of an object that was compared and is as it should be.
	noDrift = "none"
	current = "Current"
)

// Node is one of a release's objects, or one that a workload has made. What is not known of it is empty.
type Node struct {
	Object
	// Health is kstatus's word: Current, InProgress, Failed, Terminating, NotFound or Unknown.
	Health string `json:"health"`
	// Drift is none, modified or missing.
	Drift string `json:"drift"`
	// Message says why the object is not ready, and which of its fields have drifted.
	Message  string `json:"message"`
	Children []Node `json:"children"`
}

func newNode(object Object) Node { return Node{Object: object, Children: []Node{}} }

// HasDrifted says whether the object is known to be modified or missing.
func (n Node) HasDrifted() bool { return n.Drift != "" && n.Drift != noDrift }

func (n *Node) add(message string) {
	n.Message = strings.Trim(n.Message+"\n"+message, "\n")
}

// everyNode returns the nodes of a forest, each before its children.
func everyNode(nodes []Node) []*Node {
	var all []*Node
	for i := range nodes {
		all = append(append(all, &nodes[i]), everyNode(nodes[i].Children)...)
	}
	return all
}

var (
	pod = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	// makes gives the kind of each workload's children.
	makes = map[string]schema.GroupVersionKind{
		"Deployment.apps": {Group: "apps", Version: "v1", Kind: "ReplicaSet"},
		"CronJob.batch":   {Group: "batch", Version: "v1", Kind: "Job"},
		"ReplicaSet.apps": pod, "StatefulSet.apps": pod, "DaemonSet.apps": pod, "Job.batch": pod,
	}
)

func groupKind(o Object) schema.GroupKind {
	return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind()
}

// same says whether two names are of one object, in whichever version of its kind.
func same(a, b Object) bool {
	return a.Name == b.Name && a.Namespace == b.Namespace && groupKind(a) == groupKind(b)
}

// nursery finds workloads' children, with one list for each kind and namespace.
type nursery struct {
	client client.Reader
	lists  map[string][]metav1.PartialObjectMetadata
	// err is the first failure.
	err error
}

func (n *nursery) list(
	ctx context.Context,
	kind schema.GroupVersionKind,
	namespace string,
) []metav1.PartialObjectMetadata {
	key := namespace + "/" + kind.Kind
	if _, asked := n.lists[key]; !asked {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		n.err = cmp.Or(n.err, n.client.List(ctx, list, client.InNamespace(namespace)))
		n.lists[key] = list.Items
	}
	return n.lists[key]
}

// grow gives a workload its descendants. A ReplicaSet with no pods is an old one, and is left out.
func (n *nursery) grow(ctx context.Context, parent *Node) {
	kind, isWorkload := makes[groupKind(parent.Object).String()]
	if !isWorkload {
		return
	}
	for _, candidate := range n.list(ctx, kind, parent.Namespace) {
		owner := metav1.GetControllerOf(&candidate)
		if owner == nil ||
			!same(
				parent.Object,
				Object{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: parent.Namespace, Name: owner.Name},
			) {
			continue
		}
		child := newNode(
			Object{
				APIVersion: kind.GroupVersion().String(),
				Kind:       kind.Kind,
				Namespace:  parent.Namespace,
				Name:       candidate.Name,
			},
		)
		if n.grow(ctx, &child); kind.Kind != "ReplicaSet" || len(child.Children) > 0 {
			parent.Children = append(parent.Children, child)
		}
	}
}

func treeRows(nodes []Node, margin string) [][]string {
	var rows [][]string
	hidden := 0
	if margin != "" && len(nodes) > maxChildren {
		// The unready ones are those worth seeing.
		ready := func(n Node) bool { return n.Health == current }
		unready := slices.DeleteFunc(slices.Clone(nodes), ready)
		hidden = len(nodes) - maxChildren
		nodes = append(unready, slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool {
			return !ready(n)
		})...)[:maxChildren]
	}
	for i, node := range nodes {
		branch, below := "├─ ", "│  "
		if i == len(nodes)-1 && hidden == 0 {
			branch, below = "└─ ", "   "
		}
		rows = append(rows, []string{
			margin + branch + node.Kind,
			qualified(node.Object),
			node.Health,
			driftCell(node.Drift),
			node.Message,
		})
		rows = append(rows, treeRows(node.Children, margin+below)...)
	}
	if hidden > 0 {
		more := fmt.Sprintf("and %d more", hidden)
		rows = append(rows, []string{margin + "└─ " + nodes[0].Kind, more, "", "", ""})
	}
	return rows
}

func driftCell(state string) string {
	if state == noDrift {
		return "no drift"
	}
	return state
}

func objectRows(objects []Object) [][]string {
	var rows [][]string
	for _, o := range objects {
		rows = append(rows, []string{o.Kind, qualified(o)})
	}
	return rows
}

func qualified(o Object) string { return strings.TrimPrefix(o.Namespace+"/"+o.Name, "/") }
