package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/step"
)

// UninstallOptions say how to remove helmrun.
type UninstallOptions struct {
	// From is the namespace. Empty means the one that helmrun is in.
	From string
	// Confirm is asked before anything is changed.
	Confirm func(question string) bool
	// Force interrupts the runs that are under way, which are otherwise waited for.
	Force, DryRun bool
	Timeout       time.Duration
}

// Removal is what was removed. Its JSON is promised.
type Removal struct {
	Namespace string `json:"namespace"`
	// Release is empty if helmrun had no Helm release.
	Release string `json:"release"`
	// Deleted counts the other objects: the controller's runs and Leases, and what was applied without Helm.
	Deleted int `json:"deleted"`
	// Freed are the objects that lost a finalizer, as KIND NAMESPACE/NAME.
	Freed    []string `json:"freed"`
	DryRun   bool     `json:"dryRun"`
	Warnings []string `json:"warnings"`
}

// chartKinds are those of the chart's objects but its CRDs. The Deployment is last: it says what the controller served.
var chartKinds = []schema.GroupVersionKind{
	rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"),
	rbacv1.SchemeGroupVersion.WithKind("ClusterRole"),
	rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
	rbacv1.SchemeGroupVersion.WithKind("Role"),
	corev1.SchemeGroupVersion.WithKind("ServiceAccount"),
	corev1.SchemeGroupVersion.WithKind("ConfigMap"),
	corev1.SchemeGroupVersion.WithKind("Service"),
	{
		Group:   "monitoring.coreos.com",
		Version: "v1",
		Kind:    "ServiceMonitor",
	},
	{Group: "monitoring.coreos.com", Version: "v1", Kind: "PrometheusRule"},
	appsv1.SchemeGroupVersion.WithKind("Deployment"),
}

type removal struct {
	work
	UninstallOptions
}

// Uninstall removes helmrun and its finalizers. It deletes no CRD, HelmRelease, release or namespace.
// If it is cut short, or if Helm has removed the chart, running it again does the rest.
func Uninstall(ctx context.Context, cluster *kube.Cluster, opts UninstallOptions, sink step.Sink) (*Removal, error) {
	state, err := Inspect(ctx, cluster, opts.From)
	if err != nil {
		return nil, err
	} else if err := state.refuseManaged(); err != nil {
		return nil, err
	}
	r := removal{work{state, newJournal(sink)}, opts}
	r.log.Infof("cluster", "%s", cluster.Config.Host)
	result, err := r.forecast(ctx)
	if err != nil {
		return nil, err
	}
	switch {
	case result.Release == "" && result.Deleted+len(result.Freed) == 0:
		r.log.Infof("done", "there is nothing of helmrun to remove in namespace %s", r.Namespace)
	case r.DryRun:
		r.log.Infof(
			"dry run",
			"would remove helmrun from namespace %s, and its finalizers from %s. Nothing was changed",
			r.Namespace, Count(len(result.Freed), "object"),
		)
	case !r.Confirm(fmt.Sprintf("Remove helmrun from namespace %s? Your releases stay.", r.Namespace)):
		return nil, fmt.Errorf("helmrun was left in namespace %s", r.Namespace)
	default:
		err = r.carryOut(ctx, result)
	}
	result.Warnings = r.log.warnings
	return result, err
}

func (r removal) forecast(ctx context.Context) (*Removal, error) {
	result := &Removal{Namespace: r.Namespace, DryRun: r.DryRun}
	own := r.Release()
	last, _, err := own.Records(ctx)
	if err != nil {
		return nil, err
	}
	// A user's release may have the name of ours, or have helmrun as a subchart.
	if last != nil && last.Chart.Name() == product {
		result.Release = own.Name
		// The next install would run tenants' releases under the default policy.
		set := slices.DeleteFunc(slices.Sorted(maps.Keys(last.Values)), func(key string) bool {
			return key == "engines" || key == "registry"
		})
		if len(set) > 0 {
			r.log.Warnf(
				"the values under %s go with it, and a later install won't have them. To save them: "+
					"helm get values %s -n %s -o yaml",
				strings.Join(set, ", "), own.Name, own.Namespace,
			)
		}
	} else if last != nil && r.Own != nil {
		return nil, r.refusePart(last.Chart.Name())
	}
	objects, err := r.leftovers(ctx, result.Release == "")
	if err != nil {
		return nil, err
	}
	r.warnOfStopped()
	if r.Own != nil &&
		r.Own.Labels["kustomize.toolkit.fluxcd.io/name"]+r.Own.Annotations["argocd.argoproj.io/tracking-id"] != "" {
		r.log.Warnf(
			"Flux or Argo CD applies helmrun's Deployment, and will bring it back with its finalizers. " +
				"Remove it there first",
		)
	}
	result.Deleted = len(objects)
	result.Freed, err = r.free(ctx, true)
	return result, err
}

func (r removal) carryOut(ctx context.Context, result *Removal) (err error) {
	if err := r.awaitRuns(ctx, r.Own != nil && r.Own.Status.AvailableReplicas > 0); err != nil {
		return fmt.Errorf("nothing was removed: %w. Try again later, or interrupt what is running with --force", err)
	}
	began := time.Now()
	// First, or it would put the finalizers back.
	if err = r.stopController(ctx); err == nil {
		err = r.awaitRuns(ctx, false)
	}
	if err == nil {
		err = r.remove(ctx, result)
	}
	if err != nil {
		return fmt.Errorf("%w. Run this again to go on, or helmrun install to go back", err)
	}
	r.warnOfInterruptions(began)
	r.log.Infof(
		"kept",
		"the CRDs, %s with what they deployed, and namespace %s",
		Count(len(r.Releases), "HelmRelease"), r.Namespace,
	)
	r.log.Infof("done", "helmrun is uninstalled")
	return nil
}

func (r removal) stopController(ctx context.Context) error {
	if r.Own == nil {
		return nil
	}
	scaleToZero := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"replicas": 0}}`))
	if err := r.Client.Patch(ctx, r.Own.Deployment, scaleToZero); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("stopping the controller: %w", err)
	}
	err := r.await(ctx, r.Timeout, func() (string, error) {
		pods, err := r.podsOf(ctx, r.Own.Deployment)
		if len(pods) > 0 {
			return "the controller's pod " + pods[0].Name + " has not ended", nil
		}
		return "", err
	})
	if err == nil {
		r.log.Infof("stopped", "the controller")
	}
	return err
}

func (r removal) remove(ctx context.Context, result *Removal) (err error) {
	if result.Freed, err = r.free(ctx, false); err != nil {
		return err
	}
	r.log.Infof("freed", "%s of helmrun's finalizers", Count(len(result.Freed), "object"))
	if result.Release != "" {
		if err := r.Release().Uninstall(ctx); err != nil {
			return fmt.Errorf("uninstalling Helm release %s/%s: %w", r.Namespace, result.Release, err)
		}
		r.log.Infof("removed", "Helm release %s/%s", r.Namespace, result.Release)
	}
	objects, err := r.leftovers(ctx, true)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := r.delete(ctx, &object); err != nil {
			return err
		}
	}
	result.Deleted = len(objects)
	if len(objects) > 0 {
		r.log.Infof("removed", "%s, such as runs", Count(len(objects), "other object"))
	}
	return nil
}

// leftovers returns the controller's runs and Leases, and on request what is there of the chart and the catalog.
func (r removal) leftovers(ctx context.Context, withChart bool) ([]unstructured.Unstructured, error) {
	here := client.InNamespace(r.Namespace)
	all, err := r.List(ctx, coordinationv1.SchemeGroupVersion.WithKind("Lease"), here)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(lease unstructured.Unstructured) bool {
		return !strings.HasPrefix(lease.GetName()+"-", ControllerName+"-")
	})
	for _, engine := range r.Engines {
		runs, err := r.List(ctx, engine.Run, here, client.HasLabels{names.RunNameLabel})
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	if !withChart {
		return all, nil
	}
	for _, engine := range r.Engines {
		catalog, err := r.InstalledCatalog(ctx, engine)
		if err != nil {
			return nil, err
		}
		all = append(all, catalog...)
	}
	own := r.Release()
	for _, kind := range chartKinds {
		// Cluster-wide objects with our instance's name may be those of a release of that name in another namespace.
		shared := strings.HasPrefix(kind.Kind, "Cluster") && r.Own == nil && r.hasSiblings()
		if shared {
			continue
		}
		objects, err := r.List(
			ctx,
			kind,
			here,
			client.MatchingLabels{nameLabel: product, partOfLabel: product, instanceLabel: own.Name},
		)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(objects, func(object unstructured.Unstructured) bool {
			return ownership.Foreign(&object, r.releaseKey())
		})...)
	}
	return all, nil
}
