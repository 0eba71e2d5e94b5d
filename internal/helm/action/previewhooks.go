package action

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// EventsOf returns the events whose hooks an action runs, in order. Tests follow an install or an upgrade.
func EventsOf(hr *helmv2.HelmRelease, actionType decide.ActionType) []string {
	var events []string
	add := func(runs bool, more ...helmrelease.HookEvent) {
		for _, event := range more {
			if runs {
				events = append(events, event.String())
			}
		}
	}
	switch actionType {
	case decide.Install:
		add(!hr.GetInstall().DisableHooks, helmrelease.HookPreInstall, helmrelease.HookPostInstall)
		add(hr.GetTest().Enable, helmrelease.HookTest)
	case decide.Upgrade:
		add(!hr.GetUpgrade().DisableHooks, helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade)
		add(hr.GetTest().Enable, helmrelease.HookTest)
	case decide.Rollback:
		add(!hr.GetRollback().DisableHooks, helmrelease.HookPreRollback, helmrelease.HookPostRollback)
	case decide.Uninstall:
		add(!hr.GetUninstall().DisableHooks, helmrelease.HookPreDelete, helmrelease.HookPostDelete)
	case decide.Test:
		add(true, helmrelease.HookTest)
	default:
	}
	return events
}

// MayRunHook says whether the spec lets any action run a hook.
func MayRunHook(hr *helmv2.HelmRelease, hook *render.Hook) bool {
	var enabled []string
	for _, actionType := range []decide.ActionType{decide.Install, decide.Upgrade, decide.Rollback, decide.Uninstall} {
		enabled = append(enabled, EventsOf(hr, actionType)...)
	}
	return slices.ContainsFunc(hook.Events, func(event helmrelease.HookEvent) bool {
		return slices.Contains(enabled, event.String())
	})
}

// EventsOfHook returns the events at which a hook runs. It is no test if the spec's filters leave it out.
func EventsOfHook(hr *helmv2.HelmRelease, hook *render.Hook) []string {
	selected := Release{Object: hr}.tests(&helmrelease.Release{Hooks: []*helmrelease.Hook{hook}})
	var events []string
	for _, event := range hook.Events {
		if event != helmrelease.HookTest || slices.Contains(selected, hook) {
			events = append(events, event.String())
		}
	}
	return events
}

// hooksToCompare returns the objects of hooks.
func (r Release) hooksToCompare(hooks []*helmrelease.Hook) []diff.Hook {
	var all []diff.Hook
	for _, hook := range hooks {
		// Helm refuses a hook that can't be read when it comes to run it.
		objects, _ := manifest.Objects(hook.Manifest)
		events := EventsOfHook(r.Object, hook)
		for _, object := range objects {
			all = append(all, diff.Hook{Unstructured: object, Events: events, Weight: hook.Weight})
		}
	}
	return all
}

// scope is that of a diff of the release's action.
func (r Release) scope(actionType decide.ActionType) diff.Scope {
	return diff.Scope{Namespace: r.Target.Namespace, Events: EventsOf(r.Object, actionType)}
}
