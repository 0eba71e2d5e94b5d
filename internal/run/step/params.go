package step

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Audience says whose words the run's messages use.
func (s *Step) Audience() failure.Audience {
	if s.TaskParams != nil {
		return failure.TaskUser
	}
	return failure.HelmReleaseUser
}

// targetHelmReleases is all that a run from parameters reads: the HelmReleases of the target cluster,
// which may own its release.
type targetHelmReleases struct{ step *Step }

func (t targetHelmReleases) Get(
	ctx context.Context,
	key client.ObjectKey,
	into client.Object,
	options ...client.GetOption,
) error {
	if hr, ok := into.(*helmv2.HelmRelease); ok && !t.step.TaskParams.ReadOnly {
		cluster, err := t.step.Target(ctx)
		if err != nil {
			return err
		}
		return cluster.Client.Get(ctx, key, hr, options...)
	}
	return apierrors.NewNotFound(corev1.Resource("object"), key.Name)
}

func (t targetHelmReleases) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if t.step.TaskParams.ReadOnly {
		return nil
	}
	cluster, err := t.step.Target(ctx)
	if err != nil {
		return err
	}
	return cluster.Client.List(ctx, list, options...)
}
