package step

import (
	"context"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// kubeConfigName is that of the workspace, and of the Secret that stands for it.
const kubeConfigName = "kubeconfig"

// useGiven makes a run that was begun with parameters look like any other to the step.
func (s *Step) useGiven() {
	s.Objects = givenObjects{s}
	namespace := ""
	if s.Release != nil {
		namespace = s.Release.Namespace
	}
	// Messages name the fields of a HelmRelease, which this run's author has never seen.
	s.Log.words = strings.NewReplacer(
		"spec.kubeConfig.secretRef: Secret "+namespace+"/"+kubeConfigName, "the workspace "+kubeConfigName,
		", or have kubeConfig.allowExec set in the policy", "",
		", or have kubeConfig.allowFiles set in the policy", "",
		"Set spec.releaseName or spec.storageNamespace", "Choose another name",
		"spec.install.createNamespace", "create-namespace",
		"spec.install.disableSchemaValidation and spec.upgrade.disableSchemaValidation", "skip-schema-validation",
		"turn off disableTakeOwnership", "set take-ownership",
	)
}

// givenObjects has the run's kubeconfig,
// and of the target cluster's objects only the HelmReleases that may own its release.
type givenObjects struct{ step *Step }

func (g givenObjects) Get(
	ctx context.Context,
	key client.ObjectKey,
	into client.Object,
	options ...client.GetOption,
) error {
	if secret, ok := into.(*corev1.Secret); ok && key.Name == kubeConfigName {
		secret.Data = map[string][]byte{"value": g.step.TaskParams.KubeConfig}
		return nil
	}
	if hr, ok := into.(*helmv2.HelmRelease); ok && !g.step.TaskParams.ReadOnly {
		cluster, err := g.step.Target(ctx)
		if err != nil {
			return err
		}
		return cluster.Client.Get(ctx, key, hr, options...)
	}
	return apierrors.NewNotFound(corev1.Resource("object"), key.Name)
}

func (g givenObjects) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if g.step.TaskParams.ReadOnly {
		return nil
	}
	cluster, err := g.step.Target(ctx)
	if err != nil {
		return err
	}
	return cluster.Client.List(ctx, list, options...)
}
