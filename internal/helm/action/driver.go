package action

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmrun/helmrun/internal/release/decide"
)

// errUnfinished keeps Helm from ending an uninstall whose wait or hooks were cut short, so that the next run finishes
// it.
var errUnfinished = errors.New("the uninstall is left for the next run to finish")

// labellingDriver is the storage driver of one action. It labels each record in the same write that stores it,
// so that a crash never leaves our work unmarked. Helm ignores most failures of its storage, and writes some records
// too early or in part, so this also sees to it that the records are true wherever the action stops.
type labellingDriver struct {
	driver.Driver
	// labels go on the record that the action creates, or uninstalls.
	labels decide.ReleaseLabels
	// unlabelled says that they are not to be written.
	unlabelled bool
	// prepare, if set, may alter a new record before it is stored and Helm acts on it.
	prepare     func(*helmrelease.Release) error
	interrupted func() bool
	// before is the history that the action follows.
	before decide.History
	// spared returns the revisions that are not to be pruned. Only an action that prunes has to work them out.
	spared func() []int
	// vacant says that the run has just found the release to have no record.
	vacant bool

	// hooks are those of the records that Helm has read or made, by their manifests, which is all that it passes on.
	hooks map[string]*helmrelease.Hook
	// written says how far the action has got with the objects of its revision.
	written decide.Written
	// cleared says that it has also removed what the revision lacks.
	cleared bool

	// hooksAsRead are each record's own. While Helm runs tests, it has only those that its filters select.
	hooksAsRead map[*helmrelease.Release][]*helmrelease.Hook
	// supersedeUninstalled is an install's update of the record before its own, which waits until that is stored.
	supersedeUninstalled func() error

	// created is the record that the action made. stored says whether it wrote at all.
	created *helmrelease.Release
	stored  bool
	// unsaved is the error of the last update of the newest revision, whose number that is. Helm would only log it.
	unsaved error
	newest  int
	// missed says that any update has failed.
	missed bool
	// broken is the error of a query or a deletion that has failed.
	broken error
}

// Query spares an install a second look at an empty history. Should a record have appeared since, Create fails.
func (d *labellingDriver) Query(query map[string]string) ([]*helmrelease.Release, error) {
	if d.vacant && d.created == nil {
		return nil, driver.ErrReleaseNotFound
	}
	records, err := d.Driver.Query(query)
	d.noteFailure(err)
	d.noteHooks(records...)
	for _, record := range records {
		d.hooksAsRead[record] = slices.Clone(record.Hooks)
	}
	return records, err
}

// newestRead returns the newest of the records that Helm has asked for, or nil.
func (d *labellingDriver) newestRead() *helmrelease.Release {
	var newest *helmrelease.Release
	for record := range d.hooksAsRead {
		if newest == nil || record.Version > newest.Version {
			newest = record
		}
	}
	return newest
}

func (d *labellingDriver) noteFailure(err error) {
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		d.broken = err
	}
}

func (d *labellingDriver) noteHooks(records ...*helmrelease.Release) {
	for _, record := range records {
		for _, hook := range record.Hooks {
			d.hooks[hook.Manifest] = hook
		}
	}
}

func (d *labellingDriver) label(record *helmrelease.Release, labels decide.ReleaseLabels) {
	if !d.unlabelled {
		record.Labels = labels.Onto(record.Labels)
	}
}

func (d *labellingDriver) Create(key string, record *helmrelease.Release) error {
	if d.broken != nil {
		// Helm takes a history that it could not read for an empty one, and would number the revision 1.
		return d.broken
	}
	if d.prepare != nil {
		if err := d.prepare(record); err != nil {
			return err
		}
	}
	d.noteHooks(record)
	labels := d.labels
	labels.Revision = record.Version
	d.label(record, labels)
	maps.DeleteFunc(record.Labels, func(label, _ string) bool { return label == "createdAt" || label == "modifiedAt" })
	if err := d.Driver.Create(key, record); err != nil {
		return err
	}
	d.created, d.stored, d.newest = record, true, record.Version
	if d.supersedeUninstalled != nil {
		// Should this fail, the record still says that it is uninstalled, which is as true.
		_ = d.supersedeUninstalled()
	}
	return nil
}

func (d *labellingDriver) Update(key string, record *helmrelease.Release) error {
	if record.Info.Status == helmrelease.StatusSuperseded && d.failedUnlabelled(record.Version) {
		// It would then pass for a revision that has worked, and be rolled back to.
		return nil
	}
	if d.labels.Action == decide.Install && d.created == nil {
		// If the install went no further, the release would look installed.
		d.supersedeUninstalled = func() error { return d.Driver.Update(key, record) }
		return nil
	}
	err := d.prepareUpdate(record)
	if err == nil {
		complete := *record
		if hooks, wasRead := d.hooksAsRead[record]; wasRead {
			complete.Hooks = hooks
		}
		err = d.Driver.Update(key, &complete)
	}
	d.stored, d.missed = d.stored || err == nil, d.missed || err != nil
	if record.Version >= d.newest {
		d.newest, d.unsaved = record.Version, err
	}
	return err
}

// failedUnlabelled says whether only its status tells that a revision has failed, as when another tool has made it.
func (d *labellingDriver) failedUnlabelled(revision int) bool {
	return slices.ContainsFunc(d.before, func(r decide.Revision) bool {
		return r.Number == revision && r.State == decide.Failed && (!r.Labelled() || r.Labels.FailureReason == "")
	})
}

// prepareUpdate labels a record for its new status, and makes the other records agree with that.
func (d *labellingDriver) prepareUpdate(record *helmrelease.Release) error {
	labels := decide.ParseLabels(record.Labels)
	switch state := record.Info.Status; {
	case state == helmrelease.StatusUninstalling && d.removes():
		labels.Revision, labels.Owner, labels.OwnerUID = record.Version, d.labels.Owner, d.labels.OwnerUID
		labels.Action = d.labels.Action
		labels.FailureReason = decide.ReasonUninstalled
		labels.Namespace = record.Namespace
		d.label(record, labels)
	case state == helmrelease.StatusUninstalled && d.interrupted():
		return errUnfinished
	case state == helmrelease.StatusUninstalled, state == helmrelease.StatusDeployed && record == d.created && d.missed:
		return d.supersedeDeployed(record.Name)
	case state == helmrelease.StatusFailed && record == d.created:
		labels.FailureReason, labels.Written, labels.Cleared = decide.ReasonFailed, d.written, d.cleared
		if d.interrupted() || d.broken != nil {
			labels.FailureReason = decide.ReasonInterrupted
		}
		d.label(record, labels)
	}
	return nil
}

// checkUninstallRecorded fails if an uninstall is about to delete objects while the record still says that they are
// deployed. A record that is gone, or that has no room for more, must not keep a release from being removed.
func (d *labellingDriver) checkUninstallRecorded() error {
	if apierrors.IsNotFound(d.unsaved) || errors.Is(d.unsaved, errRecordTooLarge) {
		return nil
	}
	return d.unsaved
}

// Delete is how Helm prunes a history, and how it ends an uninstall.
func (d *labellingDriver) Delete(key string) (*helmrelease.Release, error) {
	revision, _ := strconv.Atoi(key[strings.LastIndex(key, ".v")+2:])
	switch {
	case d.removes() && d.interrupted():
		return nil, errUnfinished
	case !d.removes() && slices.Contains(d.spared(), revision):
		return nil, nil
	}
	record, err := d.Driver.Delete(key)
	d.noteFailure(err)
	return record, err
}

func (d *labellingDriver) removes() bool {
	return d.labels.Action == decide.Uninstall || d.labels.Action == decide.Purge
}

// supersedeDeployed makes up for Helm, which ignores its failure to mark an old revision as superseded,
// and in an uninstall does that only after the record which says that all is done.
func (d *labellingDriver) supersedeDeployed(release string) error {
	records := storage.Init(d.Driver)
	deployed, err := records.DeployedAll(release)
	if errors.Is(err, driver.ErrNoDeployedReleases) {
		return nil
	}
	for _, record := range deployed {
		record.Info.Status = helmrelease.StatusSuperseded
		err = errors.Join(err, records.Update(record))
	}
	return err
}
