package flux

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// TestFluxWritesTheSameStatus takes one HelmRelease through the same edits under each controller.
// With -v it shows both.
func TestFluxWritesTheSameStatus(t *testing.T) {
	startBoth(t)
	const (
		role   = `"apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: 'web:reader'}"`
		broken = "timeout: 2s, values: {workload: unready}"
	)
	for name, specs := range map[string][]string{
		"installed":   {postRendering + ", values: {objects: {role: " + role + "}}"},
		"upgraded":    {"", "values: {message: second}", "values: {message: third}"},
		"tested":      {"test: {enable: true}, values: {objects: {probe: " + testHook + "}}"},
		"failed":      {broken},
		"uninstalled": {broken + ", install: {remediation: {remediateLastFailure: true}}"},
		"rolled back": {"", broken + ", upgrade: {remediation: {remediateLastFailure: true}}"},
	} {
		scenario(t, name, func(r *rig) {
			play := func(r *rig, labels string) string {
				r.CreateWith("web", labels, "{"+specs[0]+"}")
				hr := rest(r)
				for _, spec := range specs[1:] {
					r.Edit("web", "{"+spec+"}")
					hr = rest(r)
				}
				whole, err := yaml.Marshal(hr.Status)
				r.Must(err)
				r.T.Logf("%s\n%s%s", labels, whole, r.Events("web"))
				return strings.ReplaceAll(alike(r, hr)+outcomes(r), r.Namespace, "$NS")
			}
			if diff := cmp.Diff(play(r, ""), play(newRig(r.T), forHelmrun)); diff != "" {
				r.T.Errorf("- Flux, + helmrun:\n%s", diff)
			}
		})
	}
}

func rest(r *rig) *helmv2.HelmRelease {
	r.T.Helper()
	return r.Until("web", "Ready or Stalled", func(hr *helmv2.HelmRelease) bool {
		return hr.Status.ObservedGeneration == hr.Generation && (r.Has(hr, "Ready=True") || r.Has(hr, "Stalled=True"))
	})
}

// alike is a status without its times, and without what docs/flux.md says is different.
func alike(r *rig, hr *helmv2.HelmRelease) string {
	s := hr.Status.DeepCopy()
	var conditions []string
	if latest := s.History.Latest(); latest != nil && latest.Action == helmv2.ReleaseActionUninstallRemediation {
		// Flux goes on describing the release as it was before it removed it.
		latest.Status, s.Inventory = "", nil
		meta.FindStatusCondition(s.Conditions, fluxmeta.ReadyCondition).Reason = ""
	}
	for _, c := range s.Conditions {
		if c.Type != status.LastRunCondition && c.Type != status.HealthyCondition {
			conditions = append(
				conditions,
				fmt.Sprintf("%s=%s/%s %d\n", c.Type, c.Status, c.Reason, c.ObservedGeneration),
			)
		}
	}
	slices.Sort(conditions)
	s.Conditions, s.HelmChart, s.LastAttemptedReleaseActionDuration = nil, "", nil
	for _, snapshot := range s.History {
		if snapshot.Status == string(decide.Superseded) {
			// Flux blanks it, or writes the action that superseded it.
			snapshot.Action = ""
		}
		snapshot.APIVersion, snapshot.Digest = "", ""
		snapshot.FirstDeployed, snapshot.LastDeployed, snapshot.Deleted = metav1.Time{}, metav1.Time{}, metav1.Time{}
		for _, hook := range snapshot.GetTestHooks() {
			hook.LastStarted, hook.LastCompleted = metav1.Time{}, metav1.Time{}
		}
	}
	if s.Inventory != nil {
		slices.SortFunc(s.Inventory.Entries, func(a, b helmv2.ResourceRef) int { return strings.Compare(a.ID, b.ID) })
	}
	text, err := yaml.Marshal(s)
	r.Must(err)
	return strings.Join(conditions, "") + string(text)
}

// outcomes lists the events of Helm's actions, with their annotations.
func outcomes(r *rig) string {
	var list corev1.EventList
	r.Must(
		r.Client.List(
			r.T.Context(),
			&list,
			client.InNamespace(r.Namespace),
			client.MatchingFields{"involvedObject.kind": helmv2.HelmReleaseKind},
		),
	)
	var text strings.Builder
	for _, event := range list.Items {
		if strings.HasSuffix(event.Reason, "Succeeded") || strings.HasSuffix(event.Reason, "Failed") {
			fmt.Fprintln(&text, "event", event.Type, event.Reason)
			for _, key := range slices.Sorted(maps.Keys(event.Annotations)) {
				fmt.Fprintln(&text, " ", key, event.Annotations[key])
			}
		}
	}
	return text.String()
}
