package step

import (
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// CheckOwner refuses a release that a HelmRelease in the cluster asks for, even one that has not deployed it yet.
// It looks at the HelmRelease of the run's own name, and at those beside Helm's records. CheckRecordOwner finds
// an owner in any other namespace, by the labels of the newest record.
func (s *Step) CheckOwner(ctx context.Context) error {
	if s.OwnerCheck == nil || s.OwnerCheck.IgnoreAll {
		return nil
	}
	// A run from files looks past them, and a run from parameters looks in the cluster that it deploys to.
	cluster, kubeConfig := client.Reader(s.Home.Client), s.Release.Spec.KubeConfig
	if s.TaskParams != nil {
		cluster, kubeConfig = s.Objects, nil
	}
	owners, target := ownerReader{cluster, *s.OwnerCheck}, releaseref.TargetOf(s.Release)

	var sameName helmv2.HelmRelease
	switch err := owners.Get(ctx, client.ObjectKeyFromObject(s.Release), &sameName); {
	case err == nil && slices.ContainsFunc(releaseref.Targets(&sameName), target.SharesRecords):
		return s.ownedError(client.ObjectKeyFromObject(&sameName).String())
	case err != nil && !kube.Missing(err):
		// Most accounts may not read HelmReleases, and most releases have none. CheckRecordOwner tells.
		s.OwnerCheck.Unknown = err.Error()
		return nil
	}

	var list helmv2.HelmReleaseList
	err := owners.List(ctx, &list, client.InNamespace(target.StorageNamespace))
	if err != nil && !kube.Missing(err) && !apierrors.IsForbidden(err) {
		return fmt.Errorf("looking for a HelmRelease that owns Helm release %s: %w", target, err)
	}
	for i := range list.Items {
		other := &list.Items[i]
		sameCluster := equality.Semantic.DeepEqual(other.Spec.KubeConfig, kubeConfig)
		if sameCluster && slices.ContainsFunc(releaseref.Targets(other), target.SharesRecords) {
			return s.ownedError(client.ObjectKeyFromObject(other).String())
		}
	}
	return nil
}

// CheckRecordOwner refuses a release whose newest record names a HelmRelease that owns it, or that can't be read.
func (s *Step) CheckRecordOwner(last decide.Revision) error {
	if s.OwnerCheck == nil {
		return nil
	}
	if last.ConflictingOwner != "" {
		return s.ownedError(last.ConflictingOwner)
	}
	deployedForHelmRelease := last.Labels.OwnedBy(s.Release) && last.Labels.OwnerUID != "" && !last.Labels.Kept
	if s.OwnerCheck.Unknown == "" || !deployedForHelmRelease {
		return nil
	}
	return fmt.Errorf("the Helm release %s was deployed for HelmRelease %s, which may still own it: %s. "+
		"Let this account get that HelmRelease", releaseref.TargetOf(s.Release), last.Labels.Owner,
		s.OwnerCheck.Unknown)
}

// Owners reads the HelmReleases that count as a release's owner in this run.
func (s *Step) Owners() client.Reader {
	if s.OwnerCheck == nil {
		return s.Objects
	}
	return ownerReader{s.Objects, *s.OwnerCheck}
}

func (s *Step) ownedError(owner string) error {
	advice := "Change that HelmRelease instead, or deploy over it with --ignore-owner"
	switch {
	case s.OwnerCheck.IgnoreSuspended:
		advice = "Act through that HelmRelease, or stop its controller from undoing the change with: helmrun suspend"
	case s.TaskParams != nil:
		advice = "Change that HelmRelease instead, or deploy over it with the parameter ignore-owner"
	}
	return fmt.Errorf(
		"the Helm release %s belongs to HelmRelease %s. %s",
		releaseref.TargetOf(s.Release), owner, advice,
	)
}

// ownerReader reads HelmReleases, and hides those that a check ignores.
type ownerReader struct {
	client.Reader
	check workdir.OwnerCheck
}

func (r ownerReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	notFound := apierrors.NewNotFound(helmv2.GroupVersion.WithResource("helmreleases").GroupResource(), key.Name)
	if r.check.IgnoreAll {
		return notFound
	}
	err := r.Reader.Get(ctx, key, into)
	if hr, ok := into.(*helmv2.HelmRelease); ok && err == nil && r.check.IgnoreSuspended && hr.Spec.Suspend {
		*hr = helmv2.HelmRelease{}
		return notFound
	}
	return err
}

func (r ownerReader) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	if r.check.IgnoreAll {
		return nil
	}
	err := r.Reader.List(ctx, into, options...)
	if list, ok := into.(*helmv2.HelmReleaseList); ok && r.check.IgnoreSuspended {
		list.Items = slices.DeleteFunc(list.Items, func(hr helmv2.HelmRelease) bool { return hr.Spec.Suspend })
	}
	return err
}
