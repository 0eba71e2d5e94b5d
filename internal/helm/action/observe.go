package action

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// maxSnapshots is how many revisions a status describes, besides an older one that is deployed.
const maxSnapshots = 5

// Observe describes the release for its HelmRelease's status. A record holds no subcharts,
// so their CRDs are in the inventory only if in, with its archive, is given.
func (r Release) Observe(ctx context.Context, history decide.History, in *Input) (status.Observation, error) {
	observed := status.Observation{Target: r.Target, History: history}
	for i, revision := range history {
		if i >= maxSnapshots && revision.State != decide.Deployed {
			continue
		}
		record, err := r.record(ctx, revision.Number)
		if err != nil {
			return observed, err
		}
		observed.Snapshots = append(observed.Snapshots, r.snapshot(record))
		if i == 0 && history.Installed() {
			if observed.Inventory, err = r.inventory(ctx, record, in); err != nil {
				return observed, err
			}
		}
	}
	status.KeyDigests(r.Object, observed.Snapshots, history)
	return observed, nil
}

// NoteOutOfBandChange writes an upgrade, rollback or uninstall by another tool into the HelmRelease's status,
// unless that tells of it already. It returns the event to record, if there is one.
func (r Release) NoteOutOfBandChange(ctx context.Context, history decide.History) ([]status.Event, error) {
	if !status.ChangedOutOfBand(r.Object, r.Target, history) {
		return nil, nil
	}
	observed, err := r.Observe(ctx, history, nil)
	if err != nil {
		return nil, failure.Of(err, failure.StateError)
	}
	return []status.Event{status.ObserveOutOfBand(r.Object, observed)}, nil
}

// snapshot describes a record. Its digests must pass through status.KeyDigests.
func (r Release) snapshot(record *helmrelease.Release) *helmv2.Snapshot {
	// None of these can fail to encode: they were decoded from JSON.
	content, _ := json.Marshal(
		[]any{record.Name, record.Namespace, record.Version, record.Chart.Metadata, record.Config, record.Manifest},
	)
	snapshot := &helmv2.Snapshot{
		APIVersion:    decide.SnapshotFormat,
		Digest:        fmt.Sprintf("sha256:%x", sha256.Sum256(content)),
		Name:          record.Name,
		Namespace:     record.Namespace,
		Version:       record.Version,
		Status:        record.Info.Status.String(),
		ChartName:     record.Chart.Name(),
		ChartVersion:  record.Chart.Metadata.Version,
		AppVersion:    record.Chart.AppVersion(),
		ConfigDigest:  values.Digest(record.Config),
		FirstDeployed: metav1.NewTime(record.Info.FirstDeployed.Time).Rfc3339Copy(),
		LastDeployed:  metav1.NewTime(record.Info.LastDeployed.Time).Rfc3339Copy(),
		Deleted:       metav1.NewTime(record.Info.Deleted.Time).Rfc3339Copy(),
	}
	labels := decide.ParseLabels(record.Labels)
	if labels.Revision != record.Version {
		return snapshot
	}
	snapshot.Action = helmv2.ReleaseAction(labels.Action)
	if labels.Action == decide.Adopt {
		// Flux's API has no word for an adoption.
		snapshot.Action = helmv2.ReleaseActionUpgrade
		if record.Version == 1 {
			snapshot.Action = helmv2.ReleaseActionInstall
		}
	}
	if labels.Tests != "" {
		hooks := map[string]*helmv2.TestHookStatus{}
		for _, hook := range r.tests(record) {
			hooks[hook.Name] = &helmv2.TestHookStatus{
				LastStarted:   metav1.NewTime(hook.LastRun.StartedAt.Time).Rfc3339Copy(),
				LastCompleted: metav1.NewTime(hook.LastRun.CompletedAt.Time).Rfc3339Copy(),
				Phase:         hook.LastRun.Phase.String(),
			}
		}
		snapshot.SetTestHooks(hooks)
	}
	return snapshot
}

func (r Release) inventory(
	ctx context.Context, record *helmrelease.Release, in *Input,
) (*helmv2.ResourceInventory, error) {
	var err error
	withCRDs := record.Chart
	withCRDs.Metadata.Dependencies = nil
	if in != nil && in.Archive != nil {
		if withCRDs, err = in.load(); err != nil {
			return nil, err
		}
	}
	crds, err := render.CRDs(ctx, withCRDs, copyValues(record.Config))
	if err != nil {
		return nil, err
	}
	held, err := r.contentsOf(record, crds)
	if err != nil {
		return nil, err
	}
	inventory := &helmv2.ResourceInventory{Entries: []helmv2.ResourceRef{}}
	for _, object := range slices.Concat(held.objects, held.crds) {
		inventory.Entries = append(inventory.Entries, helmv2.ResourceRef{
			ID:      inventoryID(object),
			Version: object.GroupVersionKind().Version,
		})
	}
	slices.SortFunc(inventory.Entries, func(a, b helmv2.ResourceRef) int { return cmp.Compare(a.ID, b.ID) })
	inventory.Entries = slices.Compact(inventory.Entries)
	return inventory, nil
}
