package action_test

import (
	"testing"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

func TestPruningForgetsNothingThatAFailedRevisionHasLeft(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]struct {
		act     func(*fixture) status.ActionResult
		objects string
	}{
		"upgrade":   {func(f *fixture) status.ActionResult { return f.upgrade("2.0.0") }, objectsOf("2.0.0")},
		"rollback":  {(*fixture).rollbackToFirst, objectsOf("1.0.0")},
		"uninstall": {(*fixture).uninstall, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "{maxHistory: 2}")
			installAndFail(f)
			for _, version := range []string{badPreHook, badNumbered, badNumbered, badPreHook, badPreHook} {
				f.fails(f.upgrade(version), "Not_A_Name")
			}
			f.Equal("the records", f.Records("app"), "1:deployed 2:failed 4:failed 5:failed 7:failed")
			f.succeeds(end.act(f))
			f.Equal("the objects", f.objects(), end.objects)
		})
	}
}

func TestFailedRevisionsDoNotPileUp(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{maxHistory: 2}")
	installAndFail(f)
	for _, step := range []struct{ version, records string }{
		{badObject, "1:deployed 2:failed 3:failed"},
		// Revision 3 stands for 2, which tried the same.
		{badObject, "1:deployed 3:failed 4:failed"},
		{badPostHook, "1:deployed 4:failed 5:failed"},
		// Revision 5 has removed what 4 had left.
		{badPreHook, "1:deployed 5:failed 6:failed"},
	} {
		f.fails(f.upgrade(step.version), "Not_A_Name")
		f.Equal("the records", f.Records("app"), step.records)
	}
	f.succeeds(f.upgrade("2.0.0"))
	f.succeeds(f.upgrade("3.0.0"))
	f.Equal("the records", f.Records("app"), "7:superseded 8:deployed")
	f.Equal("the objects", f.objects(), objectsOf("3.0.0"))
}

// failsToCreate ends an action just after Helm has pruned.
type failsToCreate struct{ driver.Driver }

func (failsToCreate) Create(string, *helmrelease.Release) error { return errStorage }

func TestARepeatedRollbackLeavesWhatWasTakenOver(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.succeeds(f.install("1.0.0"))
	f.Apply(configMap("only-2.0.0", ""))
	f.succeeds(f.upgrade("2.0.0"))
	f.succeeds(f.upgrade("2.0.0"))
	f.helm.Object.Spec.MaxHistory = new(2)
	cutShort := f.helm.WithDriver(func(next driver.Driver) driver.Driver { return failsToCreate{next} })
	f.fails(cutShort.Rollback(t.Context(), f.history(), 1, decide.Hold{}), errStorage.Error())
	f.succeeds(f.rollbackToFirst())
	f.Equal("the objects", f.objects(), objectsOf("1.0.0")+" only-2.0.0")
}

func TestARollbackKeepsTheRevisionThatItMovesAwayFrom(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{maxHistory: 2}")
	f.succeeds(f.install("1.0.0"))
	f.fails(f.upgrade(badPreHook), "Not_A_Name")
	f.succeeds(f.rollbackToFirst())
	f.Equal("the bad revision", f.history().BadRevision().Number, 2)
}

func TestAnotherToolsFailedRevisionIsNeverOneToRollBackTo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.fails(f.install(badObject), "Not_A_Name")
	record := f.secret(1)
	record.Labels = decide.ReleaseLabels{}.Onto(record.Labels)
	f.Must(f.Client.Update(t.Context(), record))
	f.succeeds(f.upgrade("1.0.0"))
	f.Equal("the records", f.Records("app"), "1:failed 2:deployed")
	f.Equal("the objects", f.objects(), objectsOf("1.0.0"))
}
