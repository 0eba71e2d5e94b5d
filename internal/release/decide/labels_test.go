package decide_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// Users' clusters hold these labels. If this test fails, every release would be upgraded, or forgotten.
func TestTheStoredFormatOfAStamp(t *testing.T) {
	hr := helmRelease(t, "commonMetadata: {labels: {team: a}}", "")
	hr.Annotations = map[string]string{"reconcile.fluxcd.io/forceAt": "now"}
	desired := decide.Desired{
		Chart:  artifact.Chart{Name: "web", Version: "2.0.0", OCIDigest: "sha256:a", Variant: "b"},
		Values: "sha256:c",
	}
	desired.Chart.Location, desired.Chart.Copy = "d1", "d2"
	labels := desired.Labels(hr)
	labels.Revision, labels.Action, labels.FailureReason, labels.Tests = 3, decide.Upgrade, decide.ReasonFailed,
		decide.TestsFailed
	labels.ServerSide, labels.SecretValues, labels.Checks = true, true, decide.ChecksPending
	labels.RollbackTo, labels.Hold, labels.HeldBy, labels.Began = 10, desired.Key(hr), "run-1", 1767268800000
	labels.Sources = decide.NewSources("a1",
		[]decide.Reference{{ID: "b1", Content: "c1"}, {ID: "b2", Content: decide.NoContent}})
	labels.HeldOff = decide.HeldOff{Chart: decide.Desired{Chart: desired.Chart}.Key(hr), BadRevision: 2}
	labels.HeldOff.Sources = decide.NewSources("a2",
		[]decide.Reference{{ID: "b1", Content: "c2", Blame: decide.Blamed}, {ID: "b2"}})
	labels.Origin, labels.Kept = decide.Origin{Cluster: "cluster-uid", Shard: "5d41", Account: "deployer"}, true
	labels.Written, labels.Cleared = decide.WrittenFully, true

	stored := map[string]string{
		"owner":                        "helm",
		"helmrun.dev/revision":         "3",
		"helmrun.dev/namespace":        "shop",
		"helmrun.dev/name":             "web",
		"helmrun.dev/uid":              "uid",
		"helmrun.dev/action":           "upgrade",
		"helmrun.dev/spoilt":           "failed",
		"helmrun.dev/written":          "all",
		"helmrun.dev/cleared":          "true",
		"helmrun.dev/tests":            "failed",
		"helmrun.dev/checks":           "pending",
		"helmrun.dev/target-namespace": "shop",
		"helmrun.dev/chart-name":       "4b5e57f6eb2f42b9039b3d1e13929295",
		"helmrun.dev/chart":            "a24e8cd08af0766ed76abba9e426a20f",
		"helmrun.dev/chart-location":   "d1",
		"helmrun.dev/chart-copy":       "d2",
		"helmrun.dev/values":           "f30528be9c4a605affa03acc7e5881c4",
		"helmrun.dev/post-render":      "78876ab13e41edaa60fa8fd1728cdb33",
		"helmrun.dev/force":            "ed5eb9a37e2d8231af3388319b941995",
		"helmrun.dev/rollback-to":      "10",
		"helmrun.dev/hold":             "5dd24a469c788a53a604ee109a69778d",
		"helmrun.dev/held-by":          "run-1",
		"helmrun.dev/began":            "1767268800000",
		"helmrun.dev/server-side":      "true",
		"helmrun.dev/secret-values":    "true",
		"helmrun.dev/cluster":          "cluster-uid",
		"helmrun.dev/shard":            "5d41",
		"helmrun.dev/service-account":  "deployer",
		"helmrun.dev/kept":             "true",

		"helmrun.dev/inline-values":      "a1",
		"helmrun.dev/values-from.0":      "b1.c1",
		"helmrun.dev/values-from.1":      "b2.none",
		"helmrun.dev/rollback-from":      "2",
		"helmrun.dev/hold-chart":         "65ad3375a70a4e6a8e6cbac4e9a74114",
		"helmrun.dev/hold-inline-values": "a2",
		"helmrun.dev/hold-values-from.0": "b1.c2.differed",
		"helmrun.dev/hold-values-from.1": "b2",
	}
	if diff := cmp.Diff(stored, labels.Onto(map[string]string{"owner": "helm"})); diff != "" {
		t.Errorf("writing: %s", diff)
	}
	if diff := cmp.Diff(labels, decide.ParseLabels(stored)); diff != "" {
		t.Errorf("reading: %s", diff)
	}
	bare := map[string]string{"owner": "helm", "helmrun.dev/revision": "4"}
	if diff := cmp.Diff(bare, decide.ReleaseLabels{Revision: 4}.Onto(stored)); diff != "" {
		t.Errorf("a stamp kept part of the one before it: %s", diff)
	}
}
