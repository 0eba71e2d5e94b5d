package window

import (
	"context"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Governs says whether an action waits for a window. Rollbacks, remediation, tests and drift correction don't.
func Governs(action decide.ActionType) bool {
	return action == decide.Install || action == decide.Upgrade || action == decide.Uninstall
}

// Change is an install, upgrade or uninstall.
type Change struct {
	Release *helmv2.HelmRelease
	// Want and History tell whether an upgrade is part of a set's rollback. They may be left out.
	Want    decide.Desired
	History decide.History
	// AtGate is for a run that has yet to pass its approval, and can't read Helm's history there.
	// It takes a set's word for a rollback, which is checked again before the first write.
	AtGate bool
}

// Checker evaluates the windows of a cluster.
type Checker struct {
	// Windows reads DeployWindows and the metadata of Namespaces. Sets reads HelmReleaseSets.
	Windows, Sets client.Reader
	// Home is helmrun's namespace. If it is empty, it is looked up.
	Home string
}

// Check returns what keeps a change from being made now, or nil. After an error, the change must not be made.
func (c Checker) Check(ctx context.Context, change Change) (*Closure, error) {
	hr := change.Release
	in, err := c.read(ctx, hr)
	if err != nil {
		return nil, err
	}
	closure := Evaluate(in)
	if closure == nil {
		return nil, nil
	}
	if exempt, err := c.exempts(ctx, change); exempt || err != nil {
		return nil, err
	}
	return closure, nil
}

func (c Checker) read(ctx context.Context, hr *helmv2.HelmRelease) (in Input, err error) {
	in = Input{Release: hr, Home: c.Home}
	var local v1alpha1.DeployWindowList
	if err := c.Windows.List(ctx, &local, client.InNamespace(hr.Namespace)); kube.Unserved(err) {
		return in, nil
	} else if err != nil {
		return in, unreadable("the DeployWindows of namespace "+hr.Namespace, "list deploywindows.helmrun.dev", err)
	}
	in.Windows = local.Items
	if in.Home == "" {
		if in.Home, err = FindHome(ctx, c.Windows); err != nil {
			return in, err
		}
	}
	if in.Home != hr.Namespace {
		var clusterWide v1alpha1.DeployWindowList
		if err := c.Windows.List(ctx, &clusterWide, client.InNamespace(in.Home)); err != nil {
			return in, unreadable("the DeployWindows of namespace "+in.Home, "list deploywindows.helmrun.dev", err)
		}
		in.Windows = append(in.Windows, clusterWide.Items...)
	}
	needsLabels := func(w v1alpha1.DeployWindow) bool { return w.Spec.NamespaceSelector != nil }
	if slices.ContainsFunc(in.Windows, needsLabels) {
		namespace, err := c.namespace(ctx, hr.Namespace)
		if err != nil {
			return in, err
		}
		in.NamespaceLabels = namespace.Labels
	}
	in.Now = time.Now()
	return in, nil
}

// namespace returns a Namespace's metadata. One that a run is about to create has only the label that all have.
func (c Checker) namespace(ctx context.Context, name string) (metav1.ObjectMeta, error) {
	namespace := &metav1.PartialObjectMetadata{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	switch err := c.Windows.Get(ctx, client.ObjectKey{Name: name}, namespace); {
	case apierrors.IsNotFound(err):
		return metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}, nil
	case err != nil:
		return metav1.ObjectMeta{}, unreadable("Namespace "+name, "get namespaces", err)
	}
	return namespace.ObjectMeta, nil
}

// exempts says whether a change goes ahead though a window is closed.
func (c Checker) exempts(ctx context.Context, change Change) (bool, error) {
	hr := change.Release
	if hr.DeletionTimestamp.IsZero() {
		if !change.History.Installed() && status.AwaitsReinstall(hr) {
			return true, nil
		}
		return c.RollsBackSet(ctx, change)
	}
	// helmrun never holds up the deletion of a namespace.
	namespace, err := c.namespace(ctx, hr.Namespace)
	return !namespace.DeletionTimestamp.IsZero(), err
}

// RollsBackSet says whether the change is a HelmReleaseSet's rollback.
// Whoever can edit the HelmRelease can name any owner, so Helm's history must also show that the change goes back.
func (c Checker) RollsBackSet(ctx context.Context, change Change) (bool, error) {
	if !change.AtGate && !change.goesBack() {
		return false, nil
	}
	rolledBack, err := releaseset.IsRolledBack(ctx, c.Sets, change.Release)
	if err != nil {
		return false, unreadable("the release's HelmReleaseSet", "get helmreleasesets.helmrun.dev", err)
	}
	return rolledBack, nil
}

// goesBack says whether the desired state is that of an earlier revision, and the release has yet to return to it.
func (c Change) goesBack() bool {
	hr := c.Release
	arrived := c.History.Intact(hr) && c.History.Last().Labels.Difference(c.Want.Labels(hr)) == ""
	return !arrived && c.History.HasDeployed(hr, c.Want)
}

func unreadable(what, permission string, err error) error {
	err = fmt.Errorf("it is not known whether a DeployWindow is closed, as %s can't be read: %w", what, err)
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w. Give that identity the permission to %s there", err, permission)
	}
	return err
}
