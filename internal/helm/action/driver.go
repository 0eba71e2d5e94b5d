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

// labellingDriver is the storage driver of one action. It stamps each record in the same write that stores it,
// so that a crash never leaves our work unmarked.
type labellingDriver struct {
	driver.Driver
	// stamp goes on the record that the action creates, or uninstalls.
	stamp decide.ReleaseLabels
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
func (s *labellingDriver) Query(query map[string]string) ([]*helmrelease.Release, error) {
	if s.vacant && s.created == nil {
		return nil, driver.ErrReleaseNotFound
	}
	records, err := s.Driver.Query(query)
	s.noteHooks(records...)
	return records, err
}

func (s *labellingDriver) noteHooks(records ...*helmrelease.Release) {
	for _, record := range records {
		for _, hook := range record.Hooks {
			s.hooks[hook.Manifest] = hook
		}
	}
}

func (s *labellingDriver) Create(key string, record *helmrelease.Release) error {
	if s.prepare != nil {
		if err := s.prepare(record); err != nil {
			return err
		}
	}
	s.noteHooks(record)
	stamp := s.stamp
	stamp.Revision = record.Version
	record.Labels = stamp.Onto(record.Labels)
	maps.DeleteFunc(record.Labels, func(label, _ string) bool { return label == "createdAt" || label == "modifiedAt" })
	if err := s.Driver.Create(key, record); err != nil {
		return err
	}
	s.created, s.stored = record, true
	return nil
}

func (s *labellingDriver) Update(key string, record *helmrelease.Release) error {
	stamp := decide.ParseLabels(record.Labels)
	switch {
	case record.Info.Status == helmrelease.StatusUninstalling && s.removes():
		stamp.Revision, stamp.Owner, stamp.OwnerUID = record.Version, s.stamp.Owner, s.stamp.OwnerUID
		stamp.Action, stamp.FailureReason, stamp.Namespace = s.stamp.Action, decide.ReasonUninstalled, record.Namespace
		record.Labels = stamp.Onto(record.Labels)
	case record.Info.Status == helmrelease.StatusUninstalled && s.interrupted():
		s.unsaved = errUnfinished
		return s.unsaved
	case record.Info.Status == helmrelease.StatusDeployed && record == s.created && s.missed:
		if s.unsaved = s.supersedeOthers(); s.unsaved != nil {
			return s.unsaved
		}
	case record.Info.Status == helmrelease.StatusFailed && record == s.created:
		stamp.FailureReason, stamp.Written = decide.ReasonFailed, s.written
		if s.interrupted() {
			stamp.FailureReason = decide.ReasonInterrupted
		}
		record.Labels = stamp.Onto(record.Labels)
	}
	s.unsaved = s.Driver.Update(key, record)
	s.stored, s.missed = s.stored || s.unsaved == nil, s.missed || s.unsaved != nil
	return s.unsaved
}

// Delete is how Helm prunes a history, and how it ends an uninstall.
func (s *labellingDriver) Delete(key string) (*helmrelease.Release, error) {
	revision, _ := strconv.Atoi(key[strings.LastIndex(key, ".v")+2:])
	switch {
	case s.removes() && s.interrupted():
		return nil, errUnfinished
	case !s.removes() && (revision == s.fallback || revision == s.stamp.RollbackTo):
		// Helm spares only a deployed revision, and prunes before it has made the new one.
		return nil, nil
	}
	return s.Driver.Delete(key)
}

func (s *labellingDriver) removes() bool {
	return s.stamp.Action == decide.Uninstall || s.stamp.Action == decide.Purge
}

// supersedeOthers makes up for Helm, which ignores its failure to mark the old revision as superseded.
func (s *labellingDriver) supersedeOthers() error {
	records := storage.Init(s.Driver)
	deployed, err := records.DeployedAll(s.created.Name)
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
	if secret, err := o.Get(
		o.ctx,
		o.name,
		metav1.GetOptions{},
	); err == nil &&
		wanted.Matches(labels.Set(secret.Labels)) {
		return &corev1.SecretList{Items: []corev1.Secret{*secret}}, nil
	}
	return o.boundSecrets.List(o.ctx, options)
}
