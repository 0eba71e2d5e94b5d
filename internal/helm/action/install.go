package action

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/decoy"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

var errHistoryKept = errors.New("its name is still in use, as its history was kept when it was uninstalled. " +
	"Set spec.install.replace, or delete that history")

// Install installs the release. The values must have passed Preview, which checks them against the chart's schema.
func (r Release) Install(ctx context.Context, in Input, history decide.History) status.ActionResult {
	spec := r.Object.GetInstall()
	how := settings{
		labels: r.labelsFor(in, decide.Install), method: r.installMethod(), after: history,
		waits: !spec.DisableWait, timeout: spec.GetTimeout(r.Object.GetTimeout()).Duration,
	}
	// What this very HelmRelease has interrupted or uninstalled is never in its own way.
	last := history.Last()
	ours := last.BelongsTo(r.Object) && last.Labels.OwnerUID == string(r.Object.UID)
	replace := spec.Replace || ours || last.State == decide.Failed
	return r.act(ctx, how, func(s *session, result *status.ActionResult) error {
		if len(history) > 0 && !history.Installed() && !replace {
			result.Chart = in.Want.Chart.String()
			return errHistoryKept
		}
		empty, manifest, err := s.prepare(ctx, in, nil, installCRDs(spec), result)
		if err != nil {
			return err
		}
		install := action.NewInstall(s.config)
		install.ReleaseName, install.Namespace = r.Target.Name, r.Target.Namespace
		install.Timeout = how.timeout
		install.Wait, install.WaitForJobs = !spec.DisableWait, !spec.DisableWaitForJobs
		install.DisableHooks = spec.DisableHooks
		install.Replace = replace
		install.PostRenderer = manifest
		install.SkipCRDs, install.SkipSchemaValidation = true, true
		_, err = install.Run(empty, copyValues(in.Values.Values))
		return err
	})
}

func installCRDs(spec helmv2.Install) helmv2.CRDsPolicy {
	if spec.CRDs == "" && spec.SkipCRDs {
		return helmv2.Skip
	}
	return spec.CRDs
}

func (r Release) labelsFor(in Input, actionType decide.ActionType) decide.ReleaseLabels {
	labels := in.Want.Labels(r.Object)
	labels.Action, labels.SecretValues = actionType, in.Values.FromSecret
	if in.HasChecks && actionType != decide.Adopt {
		labels.Checks = decide.ChecksPending
	}
	return labels
}

// prepare does what an install and an upgrade both need before Helm takes over. For an install, pass no history.
//
// Helm's action has no place for another engine. So the chart is rendered here, and the action is given an empty
// chart and a post-renderer that returns the manifest. The real chart, the hooks and the notes go into the record as
// it is stored. Helm runs the hooks of the record that it has just stored.
func (s *session) prepare(
	ctx context.Context, in Input, history decide.History, crds helmv2.CRDsPolicy, result *status.ActionResult,
) (*chart.Chart, fixedManifest, error) {
	result.Chart = in.Want.Chart.String()
	if err := s.applyCRDs(ctx, in, crds); err != nil {
		return nil, "", err
	}
	input, _, err := s.renderInput(ctx, in, history)
	if err != nil {
		return nil, "", err
	}
	// Preview has checked the values, and the cluster serves the chart's kinds by now.
	input.Schema.Skip, input.IncludeCRDs = true, false
	lookups := watchLookups(&input)
	output, err := s.render(ctx, input)
	if Preempted(err) {
		s.client.interrupt(err)
	} else if err != nil && (in.Values.FromSecret || len(lookups.names) > 0) {
		// The same render has just passed, so this error may well come of a Secret that has changed.
		err = errors.New(decoy.MaskAllButTemplates(err.Error(), input.Chart, in.Values.Secrets))
	}
	if err != nil {
		return nil, "", err
	}
	s.config.Capabilities = input.Capabilities
	input.Chart.Metadata, input.Chart.Values = output.Metadata, output.Defaults
	s.store.labels.Lookups = lookups.noteIn(input.Chart.Metadata)
	s.store.prepare = func(record *helmrelease.Release) error {
		if input.IsUpgrade && record.Version != input.Revision {
			return fmt.Errorf("someone else made revision %d while the chart was rendered. Try again", input.Revision)
		}
		record.Chart, record.Hooks, record.Info.Notes = input.Chart, output.Hooks, output.Notes
		return s.admit(ctx, record, output.CRDs)
	}
	empty := &chart.Chart{Metadata: &chart.Metadata{Name: input.Chart.Name()}}
	return empty, fixedManifest(output.Manifest), nil
}

// CreateNamespace makes the target namespace if the spec asks for it. It comes before the lock, which may live there.
func (r Release) CreateNamespace(ctx context.Context) error {
	if !r.Object.GetInstall().CreateNamespace || r.Object.Spec.TargetNamespace == "" {
		return nil
	}
	name := r.Target.Namespace
	// Looking first lets an account that may not create namespaces use one that exists.
	if r.Cluster.Client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}) == nil {
		return nil
	}
	err := r.Cluster.Client.Create(ctx, r.newNamespace(), client.FieldOwner(names.FieldManager))
	if err == nil {
		r.Log.Infof("namespace", "created %s", name)
	} else if client.IgnoreAlreadyExists(err) != nil {
		return failure.Errorf("%s: %w", failure.CreateNamespace, err)
	}
	return nil
}

func (r Release) newNamespace() *unstructured.Unstructured {
	namespace := kube.Ref{APIVersion: "v1", Kind: "Namespace", Name: r.Target.Namespace}.Stub()
	namespace.SetLabels(map[string]string{"name": r.Target.Namespace})
	return namespace
}

// CheckNamespacesExist fails if the release could not even be begun where it is to go. It changes nothing.
func (r Release) CheckNamespacesExist(ctx context.Context) error {
	err := r.Cluster.Client.Get(ctx, client.ObjectKey{Name: r.Target.Namespace}, &corev1.Namespace{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("spec.targetNamespace: %w. Create it, or set spec.install.createNamespace", err)
	}
	probe := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Target.StorageNamespace, Name: r.recordName(0)}}
	if err := r.Cluster.Client.Create(ctx, probe, client.DryRunAll); err != nil {
		return fmt.Errorf("spec.storageNamespace: no record can be stored there: %w", err)
	}
	return nil
}
