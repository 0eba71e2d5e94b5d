package release

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/postrender"
	"github.com/helmrun/helmrun/internal/status"
)

// Install installs the release. The values must have passed Preview, which checks them against the chart's schema.
func (r Release) Install(ctx context.Context, in Input, history plan.History) status.Deed {
	spec := r.Object.GetInstall()
	stamp := r.stamp(in, plan.Install)
	stamp.ServerSide = ptr.Deref(spec.ServerSideApply, false)
	how := settings{stamp: stamp, waits: !spec.DisableWait, unvalidated: spec.DisableOpenAPIValidation, after: history}
	return r.act(ctx, how, func(s *session, deed *status.Deed) error {
		loaded, renderer, err := s.prepare(ctx, in, installCRDs(spec), deed)
		if err != nil {
			return err
		}
		install := action.NewInstall(s.config)
		install.ReleaseName, install.Namespace = r.Target.Name, r.Target.Namespace
		install.Timeout = spec.GetTimeout(r.Object.GetTimeout()).Duration
		install.Wait, install.WaitForJobs = !spec.DisableWait, !spec.DisableWaitForJobs
		install.DisableHooks = spec.DisableHooks
		install.TakeOwnership = !spec.DisableTakeOwnership
		// What this very HelmRelease has interrupted or uninstalled is never in its own way.
		install.Replace = spec.Replace || history.Last().BelongsTo(r.Object) && history.Last().Stamp.OwnerUID == string(r.Object.UID) ||
			history.Last().State == plan.Failed
		install.EnableDNS = r.Policy.AllowDNSLookups
		install.PostRenderer = renderer
		// Helm's own check of the schema would read any file or address that the chart names.
		install.SkipCRDs, install.SkipSchemaValidation = true, true
		_, err = install.Run(loaded, copyValues(in.Values.Values))
		return err
	})
}

func installCRDs(spec helmv2.Install) helmv2.CRDsPolicy {
	if spec.CRDs == "" && spec.SkipCRDs {
		return helmv2.Skip
	}
	return spec.CRDs
}

func (r Release) stamp(in Input, verb plan.Verb) plan.Stamp {
	stamp := in.Want.Stamp(r.Object)
	stamp.Action, stamp.SecretValues = verb, in.Values.FromSecret
	return stamp
}

// prepare does what an install and an upgrade both need before Helm takes over.
func (s *session) prepare(ctx context.Context, in Input, crds helmv2.CRDsPolicy, deed *status.Deed) (*chart.Chart, *postrender.Renderer, error) {
	deed.Chart = in.Want.Chart.String()
	if err := s.applyCRDs(ctx, in, crds); err != nil {
		return nil, nil, err
	}
	var err error
	if s.config.Capabilities, err = s.capabilities(); err != nil {
		return nil, nil, err
	}
	renderer := postrender.New(s.Object)
	s.store.prepare = func(record *helmrelease.Release) error {
		// Helm 3 keeps hooks from post-renderers, but runs those of the record that it has just stored.
		if err := renderer.Hooks(record.Hooks); err != nil {
			return err
		}
		return s.admit(ctx, record)
	}
	loaded, err := in.load()
	return loaded, renderer, err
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
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}}
	err := r.Cluster.Client.Create(ctx, namespace, client.FieldOwner(names.FieldManager))
	if err == nil {
		r.Log.Infof("namespace", "created %s", name)
	} else if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("spec.install.createNamespace: %w", err)
	}
	return nil
}

// CheckPlace fails if the release could not even be begun where it is to go. It changes nothing.
func (r Release) CheckPlace(ctx context.Context) error {
	if err := r.Cluster.Client.Get(ctx, client.ObjectKey{Name: r.Target.Namespace}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
		return fmt.Errorf("spec.targetNamespace: %w. Create it, or set spec.install.createNamespace", err)
	}
	probe := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Target.StorageNamespace, Name: r.recordName(0)}}
	if err := r.Cluster.Client.Create(ctx, probe, client.DryRunAll); err != nil {
		return fmt.Errorf("spec.storageNamespace: no record can be stored there: %w", err)
	}
	return nil
}
