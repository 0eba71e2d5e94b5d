package gc

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
)

// Kept returns the kept objects whose release has gone, and was stored in a namespace, or in any for "".
// With an error, there may be more.
func (c Cleaner) Kept(ctx context.Context, namespace string) ([]protect.Labelled, error) {
	found, err := protect.Find(ctx, c.Home, protect.Search{Namespace: namespace})
	errs := []error{err}
	gone := map[protect.Owner]bool{}
	var kept []protect.Labelled
	for _, object := range found {
		if namespace != "" && object.Owner.Release.Namespace != namespace && object.Namespace != namespace {
			continue
		}
		if _, known := gone[object.Owner]; !known {
			gone[object.Owner], err = c.isGone(ctx, object.Owner)
			errs = append(errs, err)
		}
		if gone[object.Owner] {
			kept = append(kept, object)
		}
	}
	return kept, errors.Join(errs...)
}

// isGone says whether a release is not installed, and its HelmRelease will not install it again.
func (c Cleaner) isGone(ctx context.Context, owner protect.Owner) (bool, error) {
	target := releaseref.Target{Name: owner.Release.Name, StorageNamespace: owner.Release.Namespace}
	history, err := action.Release{Cluster: c.Home, Target: target}.Revisions(ctx)
	if err != nil {
		return false, fmt.Errorf("reading the history of Helm release %s: %w", owner.Release, err)
	} else if history.Installed() {
		return false, nil
	}
	var hr helmv2.HelmRelease
	err = c.Home.Client.Get(ctx, owner.HelmRelease, &hr)
	if kube.Missing(err) {
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("reading HelmRelease %s: %w", owner.HelmRelease, err)
	}
	return !releaseref.TargetOf(&hr).SharesRecords(target), nil
}
