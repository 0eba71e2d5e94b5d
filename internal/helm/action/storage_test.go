package action_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// storageCase is an action, and what it leaves when the storage works.
type storageCase struct {
	spec  string
	setUp func(*fixture)
	act   func(*fixture) status.ActionResult
	// records are the states that it leaves, and version is the chart that is then deployed, if any is.
	records, version string
	// pruned are the revisions whose records it deletes.
	pruned []int
	// retriedAs, if set, is what a run must decide on after the action has failed.
	retriedAs decide.ActionType
}

var storageCases = map[string]storageCase{
	"install": {
		setUp:   func(*fixture) {},
		act:     func(f *fixture) status.ActionResult { return f.install("1.0.0") },
		records: "1:deployed", version: "1.0.0", retriedAs: decide.Install,
	},
	"install over a kept history": {
		spec: "{uninstall: {keepHistory: true}}",
		setUp: func(f *fixture) {
			f.succeeds(f.install("1.0.0"))
			f.succeeds(f.upgrade("1.0.0"))
			f.succeeds(f.uninstall())
			_, err := f.storage().Delete("sh.helm.release.v1.app.v1")
			f.Must(err)
		},
		act:     func(f *fixture) status.ActionResult { return f.install("2.0.0") },
		records: "2:superseded 3:deployed", version: "2.0.0", retriedAs: decide.Install,
	},
	"upgrade that prunes": {
		spec: "{maxHistory: 2}",
		setUp: func(f *fixture) {
			f.succeeds(f.install("1.0.0"))
			f.succeeds(f.upgrade("2.0.0"))
		},
		act:     func(f *fixture) status.ActionResult { return f.upgrade("3.0.0") },
		records: "2:superseded 3:deployed", version: "3.0.0", pruned: []int{1}, retriedAs: decide.Upgrade,
	},
	"rollback": {
		setUp:   installAndFail,
		act:     func(f *fixture) status.ActionResult { return f.rollbackToFirst() },
		records: "1:superseded 2:failed 3:deployed", version: "1.0.0",
	},
	"test with a filter": {
		spec:    "{test: {enable: true, filters: [{name: quick}]}}",
		setUp:   func(f *fixture) { f.succeeds(f.install("1.0.0")) },
		act:     (*fixture).test,
		records: "1:deployed", version: "1.0.0", retriedAs: decide.Test,
	},
	"uninstall": {
		setUp:  installAndFail,
		act:    (*fixture).uninstall,
		pruned: []int{1, 2},
	},
	"uninstall that keeps the history": {
		spec:    "{uninstall: {keepHistory: true}}",
		setUp:   installAndFail,
		act:     (*fixture).uninstall,
		records: "1:superseded 2:uninstalled",
	},
}

func installAndFail(f *fixture) {
	f.succeeds(f.install("1.0.0"))
	f.fails(f.upgrade(badObject), "Not_A_Name")
}

// Each call that an action makes to the storage fails in turn: once, and as the first of an outage.
func TestActionsSurviveAFailingStorage(t *testing.T) {
	t.Parallel()
	// They mostly wait for the API server, so more of them run at once than t.Parallel would allow.
	var group sync.WaitGroup
	for name, c := range storageCases {
		group.Go(func() { t.Run(name, c.failEachCall) })
	}
	group.Wait()
}

func (c storageCase) failEachCall(t *testing.T) {
	f, working := newFixture(t, c.spec), &failingDriver{}
	c.setUp(f)
	start := f.snapshot()
	f.succeeds(c.act(f.through(working)))
	f.Equal("the records", f.Records("app"), c.records)
	c.expectDone(f)

	for i, call := range working.calls {
		n, once := i+1, &failingDriver{first: i + 1, last: i + 1}
		t.Run(fmt.Sprintf("call %d, %s, fails once", n, call), func(t *testing.T) {
			c.failAndRecover(f.restore(t, start), once)
		})
		if len(once.calls) == n {
			continue // The action stops there, so an outage would be no different.
		}
		t.Run(fmt.Sprintf("call %d, %s, begins an outage", n, call), func(t *testing.T) {
			c.failAndRecover(f.restore(t, start), &failingDriver{first: n, last: math.MaxInt})
		})
	}
}

func (c storageCase) failAndRecover(f *fixture, storage *failingDriver) {
	t, before := f.T, f.stored()
	result := c.act(f.through(storage))
	t.Logf("the calls were %q. %s", storage.calls, result.Message())
	expectTrueRecords(f)
	c.expectNothingLost(f, before)
	if !result.Failed() {
		c.expectDone(f)
		return
	}
	if !strings.Contains(result.Error, errStorage.Error()) {
		t.Errorf("the error does not name the cause: %s", result.Error)
	}
	if result.Stored && !result.Interrupted {
		t.Error("the failure is blamed on the chart, and spends a retry")
	}
	if last := f.history().Last(); last.State.Unfinished() && last.State != decide.Uninstalling {
		f.Equal("the action for a pending record", f.next(c.version), decide.Repair)
		f.succeeds(f.repair())
	}
	if last := f.history().Last(); last.State == decide.Failed && before[last.Number] == nil {
		f.Equal("why the revision failed", last.Labels.FailureReason, decide.ReasonInterrupted)
	}
	if c.retriedAs != "" {
		f.Equal("the next action", f.next(c.version), c.retriedAs)
	}
	f.succeeds(c.act(f))
	expectTrueRecords(f)
	c.expectDone(f)
}

// expectTrueRecords compares what the records claim with the cluster.
func expectTrueRecords(f *fixture) {
	f.T.Helper()
	history, deployed := f.history(), 0
	for _, revision := range history {
		if !revision.BelongsTo(f.helm.Object) {
			f.T.Errorf("revision %d is not labelled as ours: %+v", revision.Number, revision.Labels)
		}
		if revision.State == decide.Deployed {
			deployed++
		}
	}
	if deployed > 1 || deployed > 0 && !history.Installed() {
		f.T.Errorf("too many revisions are deployed: %s", f.Records("app"))
	}
	switch last := history.Last(); {
	case !history.Installed():
		f.Equal("the objects of a release that is not installed", f.objects(), "")
	case last.State == decide.Superseded:
		f.T.Errorf("nothing supersedes the newest revision: %s", f.Records("app"))
	case last.State == decide.Deployed:
		version := f.stored()[last.Number].Chart.Metadata.Version
		f.Equal("the objects of the deployed revision", f.objects(), objectsOf(version))
	case last.State != decide.Uninstalling && deployed > 0 && f.objects() == "":
		f.T.Errorf("the objects are gone, and no record tells of an uninstall: %s", f.Records("app"))
	}
}

func (c storageCase) expectNothingLost(f *fixture, before map[int]*helmrelease.Release) {
	f.T.Helper()
	content := func(record *helmrelease.Release) string {
		var hooks []string
		for _, hook := range record.Hooks {
			hooks = append(hooks, hook.Name)
		}
		slices.Sort(hooks)
		return fmt.Sprint(hooks, record.Manifest)
	}
	after := f.stored()
	for revision, record := range before {
		if now := after[revision]; now != nil {
			f.Equal(fmt.Sprint("the hooks and manifest of revision ", revision), content(now), content(record))
		} else if !slices.Contains(c.pruned, revision) {
			f.T.Errorf("the record of revision %d is gone", revision)
		}
	}
}

func (c storageCase) expectDone(f *fixture) {
	f.T.Helper()
	if c.version == "" {
		f.Equal("the records", f.Records("app"), c.records)
		f.Equal("the objects", f.objects(), "")
		return
	}
	f.Equal("the newest revision", f.history().Last().State, decide.Deployed)
	f.Equal("the objects", f.objects(), objectsOf(c.version))
	f.Equal("the next action", f.next(c.version), decide.None)
}
