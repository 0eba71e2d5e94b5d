package action

import (
	"cmp"
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/preflight"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// rendered is what a preview keeps for the pre-flight.
type rendered struct {
	contents
	record *helmrelease.Release
	// history is empty for an install.
	history decide.History
	from    footprint
	// deleted are the live objects that go after the writes, and uninstalled those that go before.
	deleted, uninstalled []*unstructured.Unstructured
	unreadable           map[kube.Ref]error
	reinstall            bool
	// sensitive says that any value of any object may have come from a Secret.
	sensitive bool
}

// CheckOwners fails if the previewed change would take an object that it must leave to another.
func (r Release) CheckOwners(ctx context.Context, p Preview) error {
	if p.rendered.reinstall {
		// Until it is uninstalled, the old release has the objects.
		return nil
	}
	actionType := decide.Install
	if p.rendered.history.Installed() {
		actionType = decide.Upgrade
	}
	_, err := r.takeovers(ctx, actionType, p.rendered.objects, p.rendered.from)
	return err
}

// Preflight asks the API server, with dry runs, whether it would accept the install or upgrade that p shows.
// readOnly says that the identity is a preview's, which need not have the permissions to write.
func (r Release) Preflight(ctx context.Context, p Preview, readOnly bool) (preflight.Report, error) {
	next := p.rendered
	install, upgrade := r.Object.GetInstall(), r.Object.GetUpgrade()
	m, crds, noHooks := r.installMethod(), installCRDs(install), install.DisableHooks
	pre, post := helmrelease.HookPreInstall, helmrelease.HookPostInstall
	if next.history.Installed() {
		var err error
		if m, err = r.upgradeMethod(ctx, next.history); err != nil {
			return preflight.Report{}, err
		}
		crds, noHooks = upgrade.CRDs, upgrade.DisableHooks
		pre, post = helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade
	}
	change := preflight.Change{
		Applier:     apply.Applier{Cluster: r.Cluster, IgnoreUnknownFields: m.unvalidated, Sensitive: next.sensitive},
		Rules:       r.guard().Rules,
		ReadOnly:    readOnly,
		Uninstalled: next.uninstalled, Deletes: next.deleted, Unreadable: next.unreadable,
		MayRecreate: func(ctx context.Context, live *unstructured.Unstructured) (bool, error) {
			_, err := r.judgeRecreation(ctx, live, next.objects)
			return r.mayRecreate(live, next.from), err
		},
	}
	if install.CreateNamespace && r.Object.Spec.TargetNamespace != "" {
		change.Writes = append(change.Writes, preflight.Write{
			Object: apply.Object{Want: r.newNamespace()}, Stage: preflight.Setup, OnlyIfMissing: true,
		})
	}
	if !readOnly {
		change.Writes = append(change.Writes, preflight.Write{
			Object: apply.Object{Want: r.emptyRecord()},
			Record: true,
		})
	}
	for _, crd := range CRDsToApply(next.crds, crds) {
		if crds != helmv2.Skip {
			change.Writes = append(change.Writes, preflight.Write{
				Object: r.crdToApply(crd), Stage: preflight.Setup, OnlyIfMissing: !ReplacesCRD(crds, crd),
			})
		}
	}
	if !noHooks {
		change.Writes = append(change.Writes, r.hookWrites(next, pre, preflight.PreHook)...)
	}
	gone := kube.IDsOf(next.uninstalled)
	for _, o := range r.toApply(ctx, next.objects, next.from, m) {
		change.Writes = append(change.Writes, preflight.Write{
			Object: o,
			Stage:  preflight.Manifest,
			Anew:   gone[kube.IDOf(o.Want)],
		})
	}
	if !noHooks {
		change.Writes = append(change.Writes, r.hookWrites(next, post, preflight.PostHook)...)
	}
	return change.Check(ctx)
}

// PreflightOutput is Preflight for a preview that has rendered the chart itself, and that may only be able to read.
// installed is where the release is now, if it is anywhere. An install takes the place of that.
func (r Release) PreflightOutput(
	ctx context.Context,
	output *render.Output,
	actionType decide.ActionType,
	installed releaseref.Target,
	sensitive bool,
) (preflight.Report, error) {
	var history decide.History
	var err error
	if actionType == decide.Upgrade {
		if history, err = r.Revisions(ctx); err != nil {
			return preflight.Report{}, err
		}
	}
	var p Preview
	next := &helmrelease.Release{Namespace: r.Target.Namespace, Manifest: output.Manifest, Hooks: output.Hooks}
	if _, err = r.previewRemoval(ctx, &p, history, next, output.CRDs, 0); err == nil && actionType == decide.Install {
		old := r
		old.Target = installed
		p, err = old.PreviewReinstall(ctx, p, "")
	}
	if err != nil {
		return preflight.Report{}, err
	}
	p.rendered.sensitive = sensitive || r.mayHoldSecrets(history.Last())
	return r.Preflight(ctx, p, true)
}

// emptyRecord looks like a record to whatever admits Secrets.
func (r Release) emptyRecord() *unstructured.Unstructured {
	record := r.records()
	record.SetName(r.recordName(0))
	record.SetLabels(map[string]string{"owner": "helm", "name": r.Target.Name})
	record.Object["type"] = recordType
	return record
}

// hookWrites returns the objects of an event's hooks, in the order in which Helm runs them.
func (r Release) hookWrites(next rendered, event helmrelease.HookEvent, stage preflight.Stage) []preflight.Write {
	hooks := slices.DeleteFunc(slices.Clone(next.record.Hooks), func(hook *helmrelease.Hook) bool {
		return !slices.Contains(hook.Events, event)
	})
	slices.SortStableFunc(hooks, func(a, b *helmrelease.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	var writes []preflight.Write
	for _, hook := range hooks {
		// The render has read each hook.
		objects, _ := readHook(hook)
		r.place(slices.Concat(objects, next.crds), next.record.Namespace)
		for _, object := range objects {
			anew := kube.IDOf(object).GroupKind != kube.CRDKind
			writes = append(writes, preflight.Write{
				Object: r.hookToApply(object, next.from), Stage: stage, Anew: anew, Passing: anew && isPassing(object),
			})
		}
	}
	return writes
}
