package action_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// withoutRelabelling returns the fixture with a cluster in which the labels of a record can't be updated.
func (f *fixture) withoutRelabelling() *fixture {
	cluster, helm := *f.helm.Cluster, f.helm
	cluster.Client = interceptor.NewClient(cluster.Client, interceptor.Funcs{
		Update: func(context.Context, client.WithWatch, client.Object, ...client.UpdateOption) error {
			return errStorage
		},
	})
	helm.Cluster = &cluster
	return &fixture{f.Rig, helm}
}

func TestLabelsAreInTheFirstWriteOfARecord(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.fails(f.through(&failingDriver{first: 2, last: math.MaxInt}).install("1.0.0"), errStorage.Error())
	f.Equal("the records", f.Records("app"), "1:pending-install")

	want := f.input("1.0.0").Want.Labels(f.helm.Object)
	want.Revision, want.Action, want.ServerSide = 1, decide.Install, true
	want.Began, want.Lookups = int(f.helm.Began.UnixMilli()), decide.NoSecretsLookedUp
	f.Equal("the labels", f.history().Last().Labels.Onto(nil), want.Onto(nil))
}

func TestAFailedUpgradeIsLabelledAndRolledBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.succeeds(f.install("1.0.0"))
	result := f.upgrade(badObject)
	f.fails(result, "Not_A_Name")
	f.Equal("whether it spends a retry", result.Stored && !result.Interrupted, true)
	f.Equal("the records", f.Records("app"), "1:deployed 2:failed")
	failed := f.history().Last().Labels
	f.Equal("why it failed", failed.FailureReason, decide.ReasonFailed)
	f.Equal("what it wrote", failed.Written, decide.WrittenPartly)

	f.succeeds(f.rollbackToFirst())
	history := f.history()
	f.Equal("the objects", f.objects(), objectsOf("1.0.0"))
	f.Equal("the restored revision", history.Last().Labels.RollbackTo, 1)
	f.Equal("how it differs from that", history.Last().Labels.Difference(history[2].Labels), "")
}

func TestAFailedRepairCanBeRepeated(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.fails(f.through(&failingDriver{first: 2, last: math.MaxInt}).install("1.0.0"), errStorage.Error())
	f.fails(f.through(&failingDriver{first: 1, last: 1}).repair(), errStorage.Error())
	f.Equal("the next action", f.next("1.0.0"), decide.Repair)
	f.succeeds(f.repair())
	f.Equal("the records", f.Records("app"), "1:failed")
	f.Equal("the next action", f.next("1.0.0"), decide.Install)
}

func TestAKeptHistoryIsInTheWayOfAnotherHelmRelease(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{uninstall: {keepHistory: true}}")
	f.succeeds(f.install("1.0.0"))
	f.succeeds(f.uninstall())
	f.helm.Object.UID = "second-uid"
	f.fails(f.install("1.0.0"), "Set spec.install.replace")
	f.Equal("the records", f.Records("app"), "1:uninstalled")
}

func TestARefusedInstallLeavesAKeptHistoryUninstalled(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{install: {disableTakeOwnership: true}, uninstall: {keepHistory: true}}")
	f.succeeds(f.install("1.0.0"))
	f.succeeds(f.uninstall())
	f.Apply(configMap("only-2.0.0", ""))
	f.fails(f.install("2.0.0"), "invalid ownership metadata")
	f.Equal("the records", f.Records("app"), "1:uninstalled")
	f.Equal("the next action", f.next("2.0.0"), decide.Install)
}

func TestTheResultOfTestsIsLabelled(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{test: {enable: true}}")
	f.succeeds(f.install(badTest))
	f.fails(f.through(&failingDriver{first: 2, last: math.MaxInt}).test(), "Not_A_Name")
	f.Equal("the action after tests whose result was not stored", f.next(badTest), decide.Test)

	result := f.test()
	f.fails(result, "Not_A_Name")
	f.Equal("whether it spends a retry", result.Stored && !result.Interrupted, true)
	f.Equal("the tests", f.history().Last().Labels.Tests, decide.TestsFailed)

	f.succeeds(f.upgrade("1.0.0"))
	result = f.withoutRelabelling().test()
	f.fails(result, errStorage.Error())
	f.Equal("whether passed tests spend a retry", result.Stored && !result.Interrupted, false)
	f.Equal("the next action", f.next("1.0.0"), decide.Test)
	f.succeeds(f.test())
	f.Equal("the tests", f.history().Last().Labels.Tests, decide.TestsPassed)
}

func TestAdoptionChangesOnlyLabels(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.succeeds(f.install("1.0.0"))
	theirs := f.stored()[1]
	theirs.Labels = map[string]string{"team": "shop"}
	f.Must(f.storage().Update("sh.helm.release.v1.app.v1", theirs))
	const secret = "v1/Secret/sh.helm.release.v1.app.v1"
	content := f.Field(secret, "data", "release")

	f.fails(f.withoutRelabelling().helm.Adopt(t.Context(), f.input("1.0.0"), f.history()), errStorage.Error())
	f.Equal("the next action", f.next("1.0.0"), decide.Adopt)
	f.succeeds(f.helm.Adopt(t.Context(), f.input("1.0.0"), f.history()))
	f.Equal("the next action", f.next("1.0.0"), decide.None)
	f.Equal("the record", f.Field(secret, "data", "release"), content)
	f.Equal("their label", f.Field(secret, "metadata", "labels", "team"), "shop")
}

// afterCreate is a driver that calls a function once it has created a record.
type afterCreate struct {
	driver.Driver
	then func()
}

func (d afterCreate) Create(key string, record *helmrelease.Release) error {
	defer d.then()
	return d.Driver.Create(key, record)
}

func TestAnUpgradeThatIsEndedAfterItsFirstWrite(t *testing.T) {
	t.Parallel()
	for cause, records := range map[error]string{
		context.Canceled: "1:deployed 2:failed",
		// Another run may have the lock, so not even the record is written.
		lease.ErrLost: "1:deployed 2:pending-upgrade",
	} {
		f := newFixture(t, "")
		f.succeeds(f.install("1.0.0"))
		ctx, cancel := context.WithCancelCause(t.Context())
		helm := f.helm.WithDriver(func(next driver.Driver) driver.Driver {
			return afterCreate{next, func() { cancel(cause) }}
		})
		result := helm.Upgrade(ctx, f.input("2.0.0"), f.history())
		cancel(nil)
		f.fails(result, cause.Error())
		f.Equal("whether it was interrupted", result.Interrupted, true)
		f.Equal("the records", f.Records("app"), records)
		f.Equal("the objects", f.objects(), objectsOf("1.0.0"))
	}
}

func TestAnUnmanagedRelease(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	own := action.Unmanaged{Cluster: f.helm.Cluster, Namespace: f.Namespace, Name: "app"}
	crd := f.Namespace + ".test"
	chart, err := charts.FromArchive(testserver.Chart{Name: "app", Version: "1.0.0", Files: map[string]string{
		"templates/crd.yaml": "---\n" + strings.NewReplacer("property.test", crd, "\t", " ").Replace(gadgets),
	}}.Archive(t))
	f.Must(err)
	writes := 0
	count := func(write func() error) error {
		writes++
		return write()
	}
	for want := 1; want <= 2; want++ {
		revision, err := own.Apply(t.Context(), chart, map[string]any{"message": fmt.Sprint("number ", want)}, count)
		f.Must(err)
		f.Equal("the revision", revision, want)
	}
	f.Equal("the writes that went through Retry", writes, 4)
	f.Equal("the message", f.Field("v1/ConfigMap/app-app", "data", "message"), "number 2")
	f.Equal("the object's labels", f.Object("v1/ConfigMap/app-app").GetLabels(), map[string]string{
		ownership.ManagedByLabel: "Helm",
	})
	isLabelled := func(revision decide.Revision) bool { return len(revision.Labels.Onto(nil)) > 0 }
	f.Equal("whether a record has our labels", slices.ContainsFunc(f.history(), isLabelled), false)

	f.Must(own.Uninstall(t.Context()))
	f.Equal("the records and objects", f.Records("app")+f.objects(), "")
	definition := f.Object("apiextensions.k8s.io/v1/CustomResourceDefinition/gadgets." + crd)
	f.Equal("whether the CRD stays", definition != nil && definition.GetDeletionTimestamp() == nil, true)
}
