package describe

import (
	"context"
	"fmt"

	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Kept is an object that a release has let go, and that was not deleted because it is protected.
type Kept struct {
	Object
	// HelmRelease and Release are those that had it, as namespace/name. The release's is that of its records.
	HelmRelease string `json:"helmRelease"`
	Release     string `json:"release"`
	Reason      string `json:"reason"`
	// Command deletes the object.
	Command string `json:"command"`
}

// KeptObjects describes kept objects.
func KeptObjects(objects []protect.Labelled) []Kept {
	kept := make([]Kept, len(objects))
	for i, object := range objects {
		kept[i] = Kept{
			Object:      Object(object.Ref),
			HelmRelease: object.Owner.HelmRelease.String(),
			Release:     object.Owner.Release.String(),
			Reason:      object.Reason,
			Command:     object.Command(),
		}
	}
	return kept
}

// PrintKept prints a heading and a row for each object, if there are any.
func PrintKept(out *console.Console, title string, kept []Kept) {
	var rows [][]string
	for _, object := range kept {
		rows = append(rows, []string{
			object.Kind,
			qualified(object.Object),
			fmt.Sprintf("Kept from release %s, as %s\nTo delete it: %s", object.Release, object.Reason, object.Command),
		})
	}
	section(out, title, rows)
}

// kept finds what the HelmRelease's releases have let go, under their present name or an earlier one.
func (in *inspection) kept(ctx context.Context) {
	owner := decide.OwnerLabels(in.helm.Object).Owner
	found, err := protect.Find(
		ctx,
		in.helm.Cluster,
		protect.Search{Name: owner.Name, Namespace: in.helm.Target.Namespace},
	)
	for i, described := range KeptObjects(found) {
		if found[i].Owner.HelmRelease == owner {
			in.Kept = append(in.Kept, described)
		}
	}
	in.omit("Some kept objects may be", err)
}
