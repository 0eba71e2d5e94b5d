package decide

import (
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/kube"
)

// InventoryRef reads namespace_name_group_Kind, where the name may hold underscores, and two stand for a colon.
func InventoryRef(entry helmv2.ResourceRef) kube.Ref {
	parts := strings.Split(entry.ID, "_")
	last := len(parts) - 1
	if last < 3 {
		return kube.Ref{Name: entry.ID}
	}
	return kube.Ref{
		APIVersion: schema.GroupVersion{Group: parts[last-1], Version: entry.Version}.String(),
		Kind:       parts[last],
		Namespace:  parts[0],
		Name:       strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":"),
	}
}
