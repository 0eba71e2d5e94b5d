package action

import (
	"context"
	"maps"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// adoptedAnnotation lists, by inventory ID, the objects that were there before a revision took them over. It stands
// in the metadata of the record's chart, as that is stored before the first write, and a label would be too short.
// It is a stored format.
const adoptedAnnotation = "helmrun.dev/adopted"

// footprint is what a release's revisions may have left in the cluster.
//
// After a failed or interrupted revision, the cluster holds some mix of that one and the deployed one, but Helm
// compares with only one of them.
type footprint struct {
	// objects are those of all these revisions, each as the newest has it.
	objects []*unstructured.Unstructured
	// earlier are the same objects as the other revisions have them. The cluster may hold any of these.
	earlier []*unstructured.Unstructured
	// hooks are those of the revision that an upgrade starts from.
	hooks []*unstructured.Unstructured
	// allHooks are the hooks of all these revisions.
	allHooks map[kube.ID]bool
	// deployed are the objects of the deployed revision.
	deployed map[kube.ID]bool
	// adopted are the inventory IDs of what was there before a revision that has failed or is being undone.
	adopted map[string]bool
	// tolerated are the deployed revision's objects and hooks. An unknown field that they have only warns.
	tolerated []*unstructured.Unstructured
	// preDeleteHooksDone says that an uninstall has been begun, and has got past those hooks.
	preDeleteHooksDone bool
	// sources are the revisions that the cluster may hold a mix of, newest first.
	sources []source
	// adopters are the revisions from which adopted is known.
	adopters []int
}

// footprint reads the records that tell of it. rollbackTo is the revision that a rollback will restore, or 0.
func (r Release) footprint(ctx context.Context, history decide.History, rollbackTo int) (footprint, error) {
	f := footprint{adopted: map[string]bool{}, allHooks: map[kube.ID]bool{}}
	seen := map[kube.ID]bool{}
	settled := false
	for i, revision := range history {
		removed := revision.Labelled() && revision.Labels.FailureReason == decide.ReasonUninstalled && i > 0
		if revision.State == decide.Uninstalled || removed {
			break
		}
		undone := rollbackTo > 0 && revision.Number > rollbackTo
		inCluster := !settled || revision.State == decide.Deployed
		if !inCluster && !undone {
			continue
		}
		record, err := r.record(ctx, revision.Number)
		if err != nil {
			return f, err
		}
		wentThrough := revision.State == decide.Deployed ||
			revision.State == decide.Superseded && revision.Labels.FailureReason == ""
		failedTests := revision.Labels.Tests == decide.TestsFailed && !decide.IgnoresTests(r.Object)
		unproven := failedTests || revision.Labels.Checks.Unmet()
		// An uninstall that has begun has written over what became of the newest revision.
		if undone || !wentThrough || unproven || history.Last().State == decide.Uninstalling {
			for id := range strings.FieldsSeq(record.Chart.Metadata.Annotations[adoptedAnnotation]) {
				if !f.adopted[id] {
					f.adopted[id], f.adopters = true, append(f.adopters, revision.Number)
				}
			}
		}
		if !inCluster {
			continue
		}
		held, err := r.contentsOf(record, nil)
		if err != nil {
			return f, err
		}
		objects := held.objects
		f.sources = append(f.sources, source{revision, objects, wentThrough})
		maps.Copy(f.allHooks, kube.IDsOf(held.hooks))
		f.preDeleteHooksDone = f.preDeleteHooksDone || i == 0 && preDeleteHooksDone(record)
		for _, object := range objects {
			if id := kube.IDOf(object); !seen[id] && id.Name != "" {
				seen[id] = true
				f.objects = append(f.objects, object)
			} else {
				f.earlier = append(f.earlier, object)
			}
		}
		if revision.Number == history.Base().Number {
			f.hooks = held.hooks
		}
		if revision.State == decide.Deployed && f.deployed == nil {
			f.deployed, f.tolerated = kube.IDsOf(objects), slices.Concat(objects, held.hooks)
		}
		// Nothing is left from before the last revision that went through.
		settled = settled || wentThrough
	}
	return f, nil
}

// noteAdopted writes the list of adopted objects into a record that is about to be stored.
func noteAdopted(record *helmrelease.Release, ids []string) {
	// A rollback's record shares its chart with the one that it restores.
	chart, metadata := *record.Chart, *record.Chart.Metadata
	metadata.Annotations = maps.Clone(metadata.Annotations)
	delete(metadata.Annotations, adoptedAnnotation)
	if len(ids) > 0 {
		if metadata.Annotations == nil {
			metadata.Annotations = map[string]string{}
		}
		metadata.Annotations[adoptedAnnotation] = strings.Join(ids, " ")
	}
	chart.Metadata = &metadata
	record.Chart = &chart
}
