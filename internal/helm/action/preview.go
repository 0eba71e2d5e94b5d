package action

import (
	"cmp"
	"context"
	"slices"

	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// Preview is what an install or upgrade would change. It is never what gets applied:
// charts use lookup and random functions, so the action renders again under the lock.
type Preview struct {
	// Against is the revision compared with, or 0 if there is none.
	Against int
	// Changes are those of the CRDs, the objects and the hooks that will run, each with its diff.Role.
	// They hide whatever either side made of a Secret's value.
	Changes []diff.Change
	// Refusal stops the change before its first write: it lacks a permission, or puts data at risk.
	Refusal error
	// Namespaces are those that the change writes to.
	Namespaces []string

	rendered rendered
}

// Preview validates the values, renders the chart against the cluster, and compares it with what history has deployed.
// For a release that will be installed afresh, pass no history.
func (r Release) Preview(ctx context.Context, in Input, history decide.History) (Preview, error) {
	input, current, err := r.renderInput(ctx, in, history)
	if err != nil {
		return Preview{}, err
	}
	lookups := watchLookups(&input)
	output, changes, err := r.renderChanges(ctx, in, input, history.Base(), current)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Changes: changes}
	if history.Installed() {
		preview.Against = history.Base().Number
	}
	next := &helmrelease.Release{Namespace: r.Target.Namespace, Manifest: output.Manifest, Hooks: output.Hooks}
	v, err := r.previewRemoval(ctx, &preview, history, next, output.CRDs, 0)
	if err != nil {
		return Preview{}, err
	}
	preview.rendered.sensitive = in.Values.FromSecret || len(lookups.names) > 0 || r.mayHoldSecrets(history.Last())
	if input.IncludeCRDs {
		preview.Namespaces = r.touchedNamespaces(
			next, preview.rendered.objects, preview.rendered.from.objects, preview.rendered.crds,
		)
	}
	if preview.Refusal == nil && input.IncludeCRDs {
		preview.Refusal = r.checkCRDs(preview.rendered.crds)
	}
	if preview.Refusal == nil && history.Installed() {
		preview.Refusal = v.CheckUpgrade(ctx)
	}
	return preview, err
}

// previewRemoval adds to a preview what becomes of the objects that the next revision lacks.
func (r Release) previewRemoval(
	ctx context.Context, preview *Preview, history decide.History,
	next *helmrelease.Release, crds []*unstructured.Unstructured, rollbackTo int,
) (verdict, error) {
	from, err := r.footprint(ctx, history, rollbackTo)
	if err != nil {
		return verdict{}, err
	}
	what := removal{from: from}
	if what.next, err = r.contentsOf(next, crds); err != nil {
		return verdict{}, err
	}
	written := slices.Concat(what.next.objects, what.next.hooks)
	if r.Object.GetInstall().DisableHooks && r.Object.GetUpgrade().DisableHooks {
		written = what.next.objects
	}
	preview.Refusal = r.checkRights(ctx, written, from.objects)
	preview.Namespaces = r.touchedNamespaces(next, what.next.objects, from.objects)
	v := r.judge(ctx, what)
	preview.Changes = diff.WithDecisions(preview.Changes, v.Decisions)
	preview.rendered = rendered{
		contents: what.next, record: next, history: history, from: from, deleted: v.doomed(), unreadable: v.unreadable,
	}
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
	install.rendered.reinstall, install.rendered.uninstalled = true, v.doomed()
	install.rendered.unreadable = v.unreadable
	install.Against = history.Base().Number
	last, err := r.record(ctx, history.Last().Number)
	if err != nil {
		return install, err
	}
	hooks := diff.Side{Hooks: r.hooksToCompare(last.Hooks)}
	uninstall := diff.WithDecisions(diff.Compare(hooks, hooks, r.scope(decide.Uninstall)), v.Decisions)
	install.Changes = append(uninstall, install.Changes...)
	install.Refusal = cmp.Or(install.Refusal, r.checkRights(ctx, nil, from.objects))
	// An uninstall that has begun has kept what it must, and can only be finished.
	if install.Refusal == nil && history.Last().State != decide.Uninstalling {
		install.Refusal = v.CheckReinstall(slices.Concat(install.rendered.objects, install.rendered.hooks), why)
	}
	return install, nil
}

// PreviewRollback compares the newest revision with the one numbered to. now are the desired values.
func (r Release) PreviewRollback(
	ctx context.Context, history decide.History, to int, now values.Composed,
) (Preview, error) {
	last, target := history.Last(), history.Content(to)
	before, err := r.record(ctx, last.Number)
	if err != nil {
		return Preview{}, err
	}
	after, err := r.record(ctx, target.Number)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Against: last.Number}
	events := EventsOf(r.Object, decide.Rollback)
	if preview.Changes, err = r.recordChanges(ctx, now, history, before, after, events); err != nil {
		return Preview{}, err
	}
	r.Target.Namespace = after.Namespace
	_, err = r.previewRemoval(ctx, &preview, history, after, storedCRDs(after), to)
	return preview, err
}

func (r Release) capabilities() (*chartutil.Capabilities, error) {
	client, err := r.Cluster.Discovery()
	if err != nil {
		return nil, err
	}
	return render.Discover(client)
}
