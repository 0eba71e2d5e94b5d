package action_test

import (
	"testing"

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
			for range 2 {
				f.fails(f.upgrade(badPreHook), "Not_A_Name")
			}
			f.Equal("the records", f.Records("app"), "1:deployed 2:failed 4:failed")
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
