package postrender_test

import (
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
)

const hook = `apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-install}
spec:
  script: |
    last line`

func hooks(t *testing.T) []*release.Hook {
	t.Helper()
	parsed, _, err := releaseutil.SortManifests(
		map[string]string{"web/templates/hook.yaml": hook},
		nil,
		releaseutil.InstallOrder,
	)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

const (
	forHook = `{patch: '{apiVersion: batch/v1, kind: Job, metadata: {name: migrate,
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "5", helm.sh/hook-delete-policy: hook-failed}}}'}`
	forManifest = `{patch: '{apiVersion: v1, kind: Secret, metadata: {name: secret}, type: patched}'}`
)

func TestHooksGetLabels(t *testing.T) {
	got := hooks(t)
	if err := renderer(t, "").Hooks(got); err != nil {
		t.Fatal(err)
	}
	expect(t, got[0].Manifest, hook)
}

func TestAHookFollowsItsPatchedAnnotations(t *testing.T) {
	got := hooks(t)
	if err := renderer(t, patches(forManifest+", "+forHook)).Hooks(got); err != nil {
		t.Fatal(err)
	}
	h := got[0]
	if !slices.Equal(h.Events, []release.HookEvent{release.HookPreUpgrade}) || h.Weight != 5 ||
		h.Path != "web/templates/hook.yaml" ||
		!slices.Equal(h.DeletePolicies, []release.HookDeletePolicy{release.HookFailed}) {
		t.Errorf("got %+v", h)
	}
}

func TestADeletedHookNeverRuns(t *testing.T) {
	got := hooks(t)
	err := renderer(
		t,
		patches(`{patch: '{$patch: delete, apiVersion: batch/v1, kind: Job, metadata: {name: migrate}}'}`),
	).Hooks(got)
	if err != nil || len(got[0].Events) > 0 || got[0].Manifest != "" {
		t.Errorf("got %v and %+v", err, got[0])
	}
}

func TestAHookMustStayOne(t *testing.T) {
	got := hooks(t)
	err := renderer(
		t,
		patches(`{target: {kind: Job}, patch: '[{op: remove, path: /metadata/annotations/helm.sh~1hook}]'}`),
	).Hooks(got)
	if err == nil || !strings.Contains(err.Error(), `Job "migrate"`) || got[0].Manifest != hook {
		t.Errorf("got %v and %+v", err, got[0])
	}
}

func TestRelease(t *testing.T) {
	for strategy, patched := range map[string]bool{"combined": true, "separate": true, "nohooks": false} {
		got := hooks(t)
		out, err := renderer(t, patches(forManifest+", "+forHook)+"\npostRenderStrategy: "+strategy).Release(chart, got)
		if err != nil || !strings.Contains(out, "type: patched") || (got[0].Manifest != hook) != patched {
			t.Errorf("%s: got %v, %+v and\n%s", strategy, err, got[0], out)
		}
	}
	_, err := renderer(
		t,
		patches(forHook+`, {patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: wbe}}'}`),
	).Release(chart, hooks(t))
	if err == nil ||
		!strings.HasPrefix(
			err.Error(),
			"spec.postRenderers[0].kustomize.patches[1]: the chart has no apps/v1 Deployment wbe",
		) {
		t.Errorf("a patch for nothing: got %v", err)
	}
}
