package release

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
	// Risk is the DataAtRisk failure that stops the change, or nil.
	Risk error

	// objects are those that the release would have, hooks included.
	objects []*unstructured.Unstructured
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
	if preview.Changes, err = diff.Manifests(before, output.Manifest, r.Target.Namespace); err != nil {
		return Preview{}, err
	}
	next := &helmrelease.Release{Namespace: r.Target.Namespace, Manifest: output.Manifest, Hooks: output.Hooks}
	v, err := r.previewRemoval(ctx, &preview, history, next, 0)
	if err == nil && history.Installed() {
		preview.Risk = v.CheckUpgrade(ctx)
	}
	return preview, err
}

// previewRemoval adds to a preview what becomes of the objects that the next revision lacks.
func (r Release) previewRemoval(
	ctx context.Context, preview *Preview, history plan.History, next *helmrelease.Release, rollbackTo int,
) (verdict, error) {
	from, err := r.footprint(ctx, history, rollbackTo)
	if err != nil {
		return verdict{}, err
	}
	what := removal{from: from, afterHooks: r.hookObjects(next.Hooks, next.Namespace)}
	if what.after, err = r.objects(next); err != nil {
		return verdict{}, err
	}
	preview.objects = slices.Concat(what.after, what.afterHooks)
	v := r.judge(ctx, what)
	preview.Changes = diff.WithDecisions(preview.Changes, v.Decisions)
	return v, nil
}

// PreviewReinstall adds the uninstall of this release to the preview of the install that it makes way for.
// why says what has changed.
func (r Release) PreviewReinstall(ctx context.Context, install Preview, why string) (Preview, error) {
	history, err := r.Revisions(ctx)
	if err != nil || !history.Installed() {
		return install, err
	}
	r.Target.Namespace = history.Last().NamespaceOr(r.Target.Namespace)
	from, err := r.footprint(ctx, history, 0)
	if err != nil {
		return install, err
	}
	v := r.judge(ctx, removal{from: from, uninstall: true})
	install.Against = history.Base().Number
	install.Changes = append(diff.WithDecisions(nil, v.Decisions), install.Changes...)
	// An uninstall that has begun has kept what it must, and can only be finished.
	if history.Last().State != plan.Uninstalling {
		install.Risk = v.CheckReinstall(install.objects, why)
	}
	return install, nil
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
	preview := Preview{Against: last.Number, Sensitive: last.Stamp.SecretValues || target.Stamp.SecretValues}
	if preview.Changes, err = diff.Manifests(before.Manifest, after.Manifest, after.Namespace); err != nil {
		return Preview{}, err
	}
	r.Target.Namespace = after.Namespace
	_, err = r.previewRemoval(ctx, &preview, history, after, to)
	return preview, err
}

func (r Release) capabilities() (*chartutil.Capabilities, error) {
	client, err := r.Cluster.Discovery()
	if err != nil {
		return nil, err
	}
	return render.Capabilities(client)
}
