package main

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/test/internal/rig"
)

const (
	// copiedDiffSize is so large that a controller that held the bodies of ReleaseRuns would miss its target.
	copiedDiffSize = 16 << 10
	copiesAtOnce   = 8
)

// fillRecords copies each release's one ReleaseRun until it has as many as are kept. Real runs would take far longer.
func fillRecords(ctx context.Context, space *rig.Space) error {
	var installs v1alpha1.ReleaseRunList
	if err := space.Client.List(ctx, &installs, client.InNamespace(space.Name)); err != nil {
		return fmt.Errorf("listing ReleaseRuns: %w", err)
	}
	const line = "+ a line of a diff\n"
	diff := strings.Repeat(line, copiedDiffSize/len(line))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copiesAtOnce)
	for _, install := range installs.Items {
		for range releaserun.Kept - 1 {
			record := install.DeepCopy()
			record.ObjectMeta = metav1.ObjectMeta{
				Namespace:       record.Namespace,
				GenerateName:    record.Name + "-copy-",
				Labels:          record.Labels,
				OwnerReferences: record.OwnerReferences,
			}
			record.Spec.Attempt, record.Status.Diff = 0, diff
			group.Go(func() error { return space.Create(ctx, record) })
		}
	}
	return group.Wait()
}

func countRecords(ctx context.Context, space *rig.Space) (int, error) {
	var records metav1.PartialObjectMetadataList
	records.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.ReleaseRunKind + "List"))
	if err := space.Client.List(ctx, &records, client.InNamespace(space.Name)); err != nil {
		return 0, fmt.Errorf("counting ReleaseRuns: %w", err)
	}
	return len(records.Items), nil
}
