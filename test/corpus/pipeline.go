package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/test/internal/rig"
)

const installTimeout = 5 * time.Minute

// installed is what came of helmrun's install.
type installed struct {
	// stored is what Helm's record holds, and uncreated those of its objects that the target lacks.
	stored, uncreated []object
	drift             driftTrial
	// mistake is the pre-flight's refusal of a chart that installs once unknown fields are let through.
	mistake string
}

// throughPipeline has the sandbox's helmrun install the chart into a new target, and upgrade it.
func (c *checker) throughPipeline(ctx context.Context, s subject) (got installed, err error) {
	server, err := startTarget(ctx)
	if err != nil {
		return got, err
	}
	defer server.stop()
	space, err := rig.NewSpace(ctx, c.home, "corpus")
	if err != nil {
		return got, err
	}
	defer func() {
		// This takes the place of a refusal, which would hide it.
		if leftover := errors.Join(suspend(ctx, space, s.release), space.Remove(ctx)); leftover != nil {
			err = fmt.Errorf("cleaning up: %w", leftover)
		}
	}()
	hr, err := c.request(ctx, space, server, s)
	if err != nil {
		return got, err
	}
	reason, err := awaitOutcome(ctx, space, hr)
	if reason == string(failure.PreflightFailed) {
		got.mistake = err.Error()
		err = editAndAwait(ctx, space, hr, `{"install": {"disableOpenAPIValidation": true}}`)
	}
	if err != nil {
		return got, err
	}
	if got.stored, err = withCRDs(ctx, c.helm.stored, server, s); refused(err) {
		return got, errors.New("the HelmRelease is Ready, but the CLI can't read its release: " + err.Error())
	} else if err != nil {
		return got, err
	}
	if _, got.uncreated, err = server.live(ctx, withoutHooks(got.stored)); err != nil || len(got.uncreated) > 0 {
		return got, err
	}
	// Unlike stored, this lacks the CRDs of crds/, which are not checked for drift.
	manifest, err := c.helm.stored(ctx, server, s)
	if err == nil {
		got.drift, err = tryDrift(ctx, server.Cluster, hr, withoutHooks(manifest))
	}
	if err != nil {
		// Not wrapped, so that it is never taken for a refusal of the chart.
		return got, errors.New("checking drift: " + err.Error())
	}
	// The label changes every object, so each is sent as a dry run, and written.
	if err := editAndAwait(ctx, space, hr, `{"commonMetadata": {"labels": {"corpus": "upgraded"}}}`); err != nil {
		return got, errors.New("upgrading: " + err.Error())
	}
	return got, got.drift.expectNone(ctx, server.Cluster, hr, "after an upgrade")
}

func editAndAwait(ctx context.Context, space *rig.Space, hr *helmv2.HelmRelease, spec string) error {
	err := space.Client.Patch(ctx, hr, client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`)))
	if err != nil {
		return err
	}
	_, err = awaitOutcome(ctx, space, hr)
	return err
}

func (c *checker) request(
	ctx context.Context,
	space *rig.Space,
	server *target,
	s subject,
) (*helmv2.HelmRelease, error) {
	repository := c.registry + "/" + space.Name
	if err := rig.Push(s.chart, repository); err != nil {
		return nil, err
	}
	kubeconfig, err := server.kubeconfig()
	if err != nil {
		return nil, err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: space.Name,
			Name:      "target",
		},
		Data: map[string][]byte{"value": kubeconfig},
	}
	hr := space.Release(s.release, s.chart, names.TektonEngine)
	hr.Spec.KubeConfig = &fluxmeta.KubeConfigReference{SecretRef: &fluxmeta.SecretKeyReference{Name: secret.Name}}
	hr.Spec.ReleaseName, hr.Spec.TargetNamespace, hr.Spec.StorageNamespace = s.release, targetNamespace, targetNamespace
	// As for the CLI, an object that exists already is not the chart's to take.
	hr.Spec.Install = &helmv2.Install{DisableWait: true, DisableHooks: true, DisableTakeOwnership: true}
	hr.Spec.Upgrade = &helmv2.Upgrade{DisableWait: true, DisableHooks: true, DisableTakeOwnership: true}
	return hr, space.Create(ctx, secret, space.Repository(repository), hr)
}

// awaitOutcome returns Ready's reason for the present spec. The error is nil if a PipelineRun has deployed the release,
// and a refusal if helmrun blames the chart.
func awaitOutcome(ctx context.Context, space *rig.Space, asked *helmv2.HelmRelease) (reason string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, installTimeout, fmt.Errorf("no outcome after %s", installTimeout))
	defer cancel()
	releases, err := space.Await(ctx, func(releases rig.Releases) bool {
		hr := releases[asked.Name]
		if hr == nil {
			return false
		}
		ready := status.Ready(hr)
		// A run that died says nothing of the chart, and the controller starts another.
		// Nor does one that is slow to start.
		untold := status.LastRun(hr).Phase == v1alpha1.RunAborted || ready.Reason == string(status.RunNotStarted)
		return ready.ObservedGeneration >= asked.Generation && ready.Status != metav1.ConditionUnknown && !untold
	})
	if err != nil {
		return "", err
	}
	ready := status.Ready(releases[asked.Name])
	switch {
	case ready.Reason == helmv2.InstallFailedReason || ready.Reason == string(failure.PreflightFailed):
		return ready.Reason, refusal(ready.Message)
	case ready.Status != metav1.ConditionTrue:
		return ready.Reason, fmt.Errorf("helmrun failed with reason %s: %s", ready.Reason, ready.Message)
	}
	if err := space.AwaitRuns(ctx); err != nil {
		return ready.Reason, err
	}
	runs, err := space.Runs(ctx)
	if err == nil && !slices.ContainsFunc(runs, func(run tektonv1.PipelineRun) bool { return run.IsSuccessful() }) {
		err = errors.New("the HelmRelease is Ready, but no PipelineRun has succeeded for it")
	}
	return ready.Reason, err
}

// suspend lets the HelmRelease go without an uninstall, which a target that is thrown away does not need.
func suspend(ctx context.Context, space *rig.Space, name string) error {
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: space.Name, Name: name}}
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"suspend":true}}`))
	return client.IgnoreNotFound(space.Client.Patch(context.WithoutCancel(ctx), hr, patch))
}
