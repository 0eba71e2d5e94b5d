package describe

import (
	"context"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Drift is how a HelmRelease's objects differ from its last revision.
type Drift struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Drifted   bool   `json:"drifted"`
	drift.Report
	// State is the revision's.
	State decide.State `json:"-"`
}

// DriftOf compares with the user's own rights.
// If the error is about unchecked objects, the result holds for the others.
func DriftOf(ctx context.Context, home *kube.Cluster, hr *helmv2.HelmRelease) (Drift, error) {
	d := Drift{Namespace: hr.Namespace, Name: hr.Name}
	helm, err := reach(ctx, home, hr)
	if err != nil {
		return d, err
	}
	history, err := ownHistory(ctx, home, helm)
	if err != nil {
		return d, err
	}
	d.Report, err = helm.Drift(ctx, history)
	d.Drifted, d.State = d.Report.Drifted(), history.Last().State
	return d, err
}

// Print shows each field as a change from the manifest's value to the live one.
func (d Drift) Print(out *console.Console) error {
	switch {
	case d.Revision == 0:
		out.Printf("HelmRelease %s/%s has no release to compare with", d.Namespace, d.Name)
	case d.Drifted:
		out.Heading("HelmRelease %s/%s has drifted from revision %d", d.Namespace, d.Name, d.Revision)
	case len(d.Unchecked) == 0:
		out.Printf("HelmRelease %s/%s has not drifted from revision %d", d.Namespace, d.Name, d.Revision)
	default:
		out.Printf(
			"HelmRelease %s/%s could be compared with revision %d only in part, and that part has not drifted",
			d.Namespace, d.Name, d.Revision,
		)
	}
	for _, object := range d.Objects {
		out.Printf("  %s is %s", object.Ref, object.State)
		if len(object.Fields) > 0 {
			var text strings.Builder
			if err := diff.WriteFields(&text, changes(object.Fields), diff.Options{}); err != nil {
				return err
			}
			out.Diff(text.String())
		}
		if object.Obstacle != "" {
			out.Printf("      It can't be corrected: %s", object.Obstacle)
		}
	}
	return nil
}

func changes(fields []drift.Field) []diff.Field {
	shown := make([]diff.Field, len(fields))
	for i, field := range fields {
		shown[i] = diff.Between(field.String(), field.Want, field.Live)
		if field.Hidden {
			shown[i].Hidden, shown[i].Action = true, diff.Changed
		}
		if field.Removed {
			shown[i].Action = diff.Removed
		}
	}
	return shown
}
