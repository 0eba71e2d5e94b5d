package releaseset

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
)

// IsRolledBack says whether hr belongs to a set that is held at a rollback. That reaches each cluster as an upgrade.
func IsRolledBack(ctx context.Context, sets client.Reader, hr *helmv2.HelmRelease) (bool, error) {
	owner := metav1.GetControllerOfNoCopy(hr)
	if owner == nil || owner.Kind != v1alpha1.HelmReleaseSetKind {
		return false, nil
	}
	set := &v1alpha1.HelmReleaseSet{}
	if err := sets.Get(ctx, client.ObjectKey{Namespace: hr.Namespace, Name: owner.Name}, set); kube.Missing(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	hold, held := HoldOf(set)
	return held && set.UID == owner.UID && hold.To == set.Status.Revision && hasMember(set, hr.Name), nil
}

// hasMember goes by the set's own record, since whoever edits a HelmRelease can name any set as its owner.
func hasMember(set *v1alpha1.HelmReleaseSet, name string) bool {
	isIt := func(written v1alpha1.WrittenRelease) bool { return written.Name == name }
	hasIt := func(group v1alpha1.MemberGroup) bool { return slices.ContainsFunc(group.HelmReleases, isIt) }
	return set.Status.Members != nil && slices.ContainsFunc(set.Status.Members.Groups, hasIt)
}
