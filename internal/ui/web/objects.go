package web

import (
	"slices"
	"time"

	"github.com/helmrun/helmrun/internal/ui/describe"
)

const (
	// inspectTimeout bounds the look at a release's objects.
	inspectTimeout = 15 * time.Second
	// maxChildren is how many of a workload's pods are shown.
	maxChildren = 20
)

type objectTree struct {
	*releaseHead
	Tree []objectNode
}

type objectNode struct {
	describe.Node
	Badges []badge
	Below  []objectNode
	// More counts the children that are left out, all of which are ready unless there are more unready than fit.
	More int
}

func showObjects(v *visit) (view, error) {
	head, err := v.releaseHead("objects")
	if err != nil {
		return view{}, err
	}
	// A chart's source is the controller's to reach, with its network and its cloud identity.
	head.Inspect(v.ctx, v.Cluster, head.hr, describe.InspectOptions{Timeout: inspectTimeout, ClusterOnly: true})
	return head.view(objectTree{releaseHead: head, Tree: nodesOf(head.Objects)}), nil
}

// nodesOf puts what needs attention first.
func nodesOf(objects []describe.Node) []objectNode {
	var unwell, well []objectNode
	for _, object := range objects {
		node := objectNode{Node: object, Below: nodesOf(object.Children)}
		node.More = max(len(node.Below)-maxChildren, 0)
		node.Below = node.Below[:len(node.Below)-node.More]
		if object.Health != "" {
			node.Badges = append(node.Badges, badgeOf(object.Health))
		}
		if object.HasDrifted() {
			node.Badges = append(node.Badges, badgeOf(object.Drift))
		}
		if slices.ContainsFunc(node.Badges, func(b badge) bool { return b.Tone != good }) {
			unwell = append(unwell, node)
		} else {
			well = append(well, node)
		}
	}
	return append(unwell, well...)
}
