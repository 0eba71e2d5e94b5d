package action

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmrun/helmrun/internal/release/decide"
)

// errUnfinished keeps Helm from ending an uninstall whose wait or hooks were cut short, so that the next run finishes
// it.
var errUnfinished = errors.New("the uninstall is left for the next run to finish")

// labellingDriver is the storage driver of one action. It labels each record in the same write that stores it,
// so that a crash never leaves our work unmarked.
type labellingDriver struct {
	driver.Driver
	// labels go on the record that the action creates, or uninstalls.
	labels decide.ReleaseLabels
	// unlabelled says that they are not to be written.
	unlabelled bool
	// prepare, if set, may alter a new record before it is stored and Helm acts on it.
	prepare     func(*helmrelease.Release) error
	interrupted func() bool
	// fallback is the revision that a failure would be rolled back to.
	fallback int
	// vacant says that the run has just found the release to have no record.
	vacant bool

	// hooks are those of the records that Helm has read or made, by their manifests, which is all that it passes on.
	hooks map[string]*helmrelease.Hook
	// written says how far the action has got with the objects of its revision.
	written decide.Written

	// created is the record that the action made. stored says whether it wrote at all.
	created *helmrelease.Release
	stored  bool
	// unsaved is the error of the last update, which Helm would only log. missed says that any update has failed.
	unsaved error
	missed  bool
}

// Query spares an install a second look at an empty history. Should a record have appeared since, Create fails.
func (d *labellingDriver) Query(query map[string]string) ([]*helmrelease.Release, error) {
	if d.vacant && d.created == nil {
		return nil, driver.ErrReleaseNotFound
	}
	records, err := d.Driver.Query(query)
	d.noteHooks(records...)
	return records, err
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
	d.created, d.stored = record, true
	return nil
}

func (d *labellingDriver) Update(key string, record *helmrelease.Release) error {
	labels := decide.ParseLabels(record.Labels)
	switch {
	case record.Info.Status == helmrelease.StatusUninstalling && d.removes():
		labels.Revision, labels.Owner, labels.OwnerUID = record.Version, d.labels.Owner, d.labels.OwnerUID
		labels.Action = d.labels.Action
		labels.FailureReason = decide.ReasonUninstalled
		labels.Namespace = record.Namespace
		d.label(record, labels)
	case record.Info.Status == helmrelease.StatusUninstalled && d.interrupted():
		d.unsaved = errUnfinished
		return d.unsaved
	case record.Info.Status == helmrelease.StatusDeployed && record == d.created && d.missed:
		if d.unsaved = d.supersedeOthers(); d.unsaved != nil {
			return d.unsaved
		}
	case record.Info.Status == helmrelease.StatusFailed && record == d.created:
		labels.FailureReason, labels.Written = decide.ReasonFailed, d.written
		if d.interrupted() {
			labels.FailureReason = decide.ReasonInterrupted
		}
		d.label(record, labels)
	}
	d.unsaved = d.Driver.Update(key, record)
	d.stored, d.missed = d.stored || d.unsaved == nil, d.missed || d.unsaved != nil
	return d.unsaved
}

// Delete is how Helm prunes a history, and how it ends an uninstall.
func (d *labellingDriver) Delete(key string) (*helmrelease.Release, error) {
	revision, _ := strconv.Atoi(key[strings.LastIndex(key, ".v")+2:])
	switch {
	case d.removes() && d.interrupted():
		return nil, errUnfinished
	case !d.removes() && (revision == d.fallback || revision == d.labels.RollbackTo):
		// Helm spares only a deployed revision, and prunes before it has made the new one.
		return nil, nil
	}
	return d.Driver.Delete(key)
}

func (d *labellingDriver) removes() bool {
	return d.labels.Action == decide.Uninstall || d.labels.Action == decide.Purge
}

// supersedeOthers makes up for Helm, which ignores its failure to mark the old revision as superseded.
func (d *labellingDriver) supersedeOthers() error {
	records := storage.Init(d.Driver)
	deployed, err := records.DeployedAll(d.created.Name)
	if errors.Is(err, driver.ErrNoDeployedReleases) {
		return nil
	}
	for _, record := range deployed {
		record.Info.Status = helmrelease.StatusSuperseded
		err = errors.Join(err, records.Update(record))
	}
	return err
}

// boundSecrets gives a context to the reads of Helm's driver, which has none.
type boundSecrets struct {
	corev1client.SecretInterface
	ctx context.Context
}

func (b boundSecrets) List(_ context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	return b.SecretInterface.List(b.ctx, options)
}

// oneSecret is for a query that is meant to find the record of that name.
type oneSecret struct {
	boundSecrets
	name string
}

// List tries the name first. The API server answers a list by looking at every Secret of the namespace,
// once its cache has caught up, which takes up to 100 ms.
func (o oneSecret) List(_ context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	wanted, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, err
	}
	secret, err := o.Get(o.ctx, o.name, metav1.GetOptions{})
	if err == nil && wanted.Matches(labels.Set(secret.Labels)) {
		return &corev1.SecretList{Items: []corev1.Secret{*secret}}, nil
	}
	return o.boundSecrets.List(o.ctx, options)
}
