package release

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmrun/helmrun/internal/diff"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/postrender"
	"github.com/helmrun/helmrun/internal/render"
)

// Preview is what an install or upgrade would change. It is never what gets applied:
// charts use lookup and random functions, which only Helm's own action gets right.
type Preview struct {
	// Against is the revision compared with, or 0 if there is none.
	Against int
	Changes []diff.Change
	// Sensitive says that either side took values from a Secret, so that only paths may be shown.
	Sensitive bool
}

// Preview validates the values, renders the chart against the cluster, and compares it with what history has deployed.
// For a release that will be installed afresh, pass no history.
func (r Release) Preview(ctx context.Context, in Input, history plan.History) (Preview, error) {
	loaded, err := in.load()
	if err != nil {
		return Preview{}, err
	}
	capabilities, err := r.capabilities()
	if err != nil {
		return Preview{}, err
	}
	install, upgrade := r.Object.GetInstall(), r.Object.GetUpgrade()
	input := render.Input{
		Chart: loaded, Values: copyValues(in.Values.Values), Name: r.Target.Name, Namespace: r.Target.Namespace, Revision: 1,
		Capabilities: capabilities, Cluster: r.Cluster.Config, EnableDNS: r.Policy.AllowDNSLookups,
		Schema:       render.SchemaOptions{Skip: install.DisableSchemaValidation, AllowRemote: r.Policy.AllowRemoteSchemas, Mirrors: r.Policy.Mirrors},
		IncludeCRDs:  installCRDs(install) != helmv2.Skip,
		PostRenderer: postrender.New(r.Object),
	}
	preview, before := Preview{Sensitive: in.Values.FromSecret}, ""
	if history.Installed() {
		base := history.Base()
		current, err := r.record(ctx, base.Number)
		if err != nil {
			return Preview{}, err
		}
		preview.Against, before = base.Number, current.Manifest
		preview.Sensitive = preview.Sensitive || base.Stamp.SecretValues
		input.IsUpgrade, input.Revision = true, history.Last().Number+1
		input.Schema.Skip, input.IncludeCRDs = upgrade.DisableSchemaValidation, upgrade.CRDs != helmv2.Skip
		if upgrade.PreserveValues {
			if loaded.Values, err = chartutil.CoalesceValues(current.Chart, current.Config); err != nil {
				return Preview{}, err
			}
			input.Values = chartutil.CoalesceTables(input.Values, current.Config)
		}
	}
	output, err := render.Render(ctx, input)
	if err != nil {
		return Preview{}, err
	}
	preview.Changes, err = diff.Manifests(before, output.Manifest, r.Target.Namespace)
	return preview, err
}

// PreviewRollback compares the newest revision with the one numbered to.
func (r Release) PreviewRollback(ctx context.Context, history plan.History, to int) (Preview, error) {
	last, target := history.Last(), history.Content(to)
	before, err := r.record(ctx, last.Number)
	if err != nil {
		return Preview{}, err
	}
	after, err := r.record(ctx, target.Number)
	if err != nil {
		return Preview{}, err
	}
	changes, err := diff.Manifests(before.Manifest, after.Manifest, r.Target.Namespace)
	return Preview{Against: last.Number, Changes: changes, Sensitive: last.Stamp.SecretValues || target.Stamp.SecretValues}, err
}

func (r Release) capabilities() (*chartutil.Capabilities, error) {
	client, err := r.Cluster.Discovery()
	if err != nil {
		return nil, err
	}
	return render.Capabilities(client)
}
