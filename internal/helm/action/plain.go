package action

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	helmkube "helm.sh/helm/v3/pkg/kube"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// plainHistory is how many revisions a Plain release keeps.
const plainHistory = 5

// Plain is a Helm release that no HelmRelease asks for, as helmrun's own is. It has no owner, lock or wait,
// so the Helm CLI may take turns with it. It never deletes a CRD.
type Plain struct {
	Cluster         *kube.Cluster
	Namespace, Name string
}

// Revision is what a Plain release is to hold.
type Revision struct {
	Chart  *chart.Chart
	Values map[string]any
	// Review sees the manifest before anything is stored. It stands in for Helm's refusal to take over an object.
	Review func(manifest string) error
	// Retry calls write, which writes one object, until it succeeds or should be given up.
	Retry  func(write func() error) error
	DryRun bool
}

// Records returns the release's revisions, the newest first.
func (p Plain) Records(ctx context.Context) ([]*helmrelease.Release, error) {
	core, err := kubernetes.NewForConfigAndClient(p.Cluster.Config, p.Cluster.HTTP)
	if err != nil {
		return nil, err
	}
	records, err := storage.Init(driver.NewSecrets(boundSecrets{core.CoreV1().Secrets(p.Namespace), ctx})).
		History(p.Name)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, fmt.Errorf("reading the history of Helm release %s/%s: %w", p.Namespace, p.Name, err)
	}
	records = slices.DeleteFunc(records, func(record *helmrelease.Release) bool { return !whole(record) })
	releaseutil.Reverse(records, releaseutil.SortByRevision)
	return records, nil
}

// Abandon marks as failed a revision whose action was killed, which would block every later one.
func (p Plain) Abandon(record *helmrelease.Release) error {
	config, err := p.configure(nil)
	if err != nil {
		return err
	}
	record.SetStatus(helmrelease.StatusFailed, "Its action never ended")
	return config.Releases.Update(record)
}

// Apply installs or upgrades by server-side apply, which also restores what was edited or deleted by hand.
// Once begun, it goes on to its end whatever becomes of ctx.
func (p Plain) Apply(ctx context.Context, next Revision) (*helmrelease.Release, error) {
	records, err := p.Records(ctx)
	if err != nil {
		return nil, err
	}
	config, err := p.configure(next.Retry)
	if err != nil {
		return nil, err
	}
	dryRun := "none"
	if next.DryRun {
		dryRun = "server"
	}
	if len(records) == 0 || records[0].Info.Status == helmrelease.StatusUninstalled {
		install := action.NewInstall(config)
		install.ReleaseName, install.Namespace, install.Replace = p.Name, p.Namespace, true
		install.DryRunOption, install.TakeOwnership, install.PostRenderer = dryRun, true, reviewer(next.Review)
		return install.Run(next.Chart, next.Values)
	}
	upgrade := action.NewUpgrade(config)
	upgrade.Namespace, upgrade.ResetValues, upgrade.MaxHistory = p.Namespace, true, plainHistory
	upgrade.DryRunOption, upgrade.TakeOwnership, upgrade.PostRenderer = dryRun, true, reviewer(next.Review)
	return upgrade.Run(p.Name, next.Chart, next.Values)
}

// Remove deletes the release's objects and records.
func (p Plain) Remove() error {
	config, err := p.configure(nil)
	if err != nil {
		return err
	}
	client, _ := config.KubeClient.(*plainClient)
	uninstall := action.NewUninstall(config)
	uninstall.DeletionPropagation = "background"
	if _, err = uninstall.Run(p.Name); err != nil {
		return errors.Join(err, client.hidden)
	}
	return nil
}

func (p Plain) configure(retry func(func() error) error) (*action.Configuration, error) {
	setFieldManager()
	core, err := kubernetes.NewForConfigAndClient(p.Cluster.Config, p.Cluster.HTTP)
	if err != nil {
		return nil, err
	}
	quiet := func(string, ...any) {}
	clients := factory{cluster: p.Cluster, core: core}
	return &action.Configuration{
		RESTClientGetter: clients,
		Releases:         storage.Init(driver.NewSecrets(core.CoreV1().Secrets(p.Namespace))),
		KubeClient: &plainClient{
			Client:  &helmkube.Client{Factory: clients, Log: quiet, Namespace: p.Namespace},
			cluster: p.Cluster, retry: retry,
		},
		Log: quiet,
	}, nil
}

// reviewer is a post-renderer that only reads.
type reviewer func(manifest string) error

func (r reviewer) Run(manifest *bytes.Buffer) (*bytes.Buffer, error) {
	return manifest, r(manifest.String())
}

type plainClient struct {
	*helmkube.Client
	cluster *kube.Cluster
	retry   func(func() error) error
	// hidden is the cause of a failed removal, which Helm leaves out of its error.
	hidden error
}

// Build leaves out the kinds that the cluster no longer serves: their objects went with their CRD.
// Review has seen to it that a new revision has none.
func (c *plainClient) Build(reader io.Reader, validate bool) (helmkube.ResourceList, error) {
	resources, err := c.Client.Build(reader, validate)
	return resources, utilerrors.FilterOut(err, meta.IsNoMatchError)
}

func (c *plainClient) Create(resources helmkube.ResourceList) (*helmkube.Result, error) {
	return c.Update(nil, resources, false)
}

// Update writes Deployments last, so that a controller finds all else in place.
func (c *plainClient) Update(original, target helmkube.ResourceList, _ bool) (*helmkube.Result, error) {
	last := target.Filter(func(info *resource.Info) bool { return info.Mapping.GroupVersionKind.Kind == "Deployment" })
	for _, info := range append(target.Difference(last), last...) {
		o := apply.Object{Method: apply.ServerSide}
		o.Want, _ = info.Object.(*unstructured.Unstructured)
		if earlier := original.Get(info); earlier != nil {
			previous, _ := earlier.Object.(*unstructured.Unstructured)
			o.Previous = append(o.Previous, previous)
		}
		err := c.retry(func() error {
			_, err := apply.Applier{Cluster: c.cluster, Manager: names.FieldManager}.Apply(context.Background(), o)
			return err
		})
		if err != nil {
			return &helmkube.Result{}, fmt.Errorf("applying %w", err)
		}
	}
	// With no target, Helm's update only deletes.
	return c.Client.Update(original.Difference(target).Filter(mayDelete), nil, false)
}

func (c *plainClient) UpdateThreeWayMerge(
	original, target helmkube.ResourceList,
	force bool,
) (*helmkube.Result, error) {
	return c.Update(original, target, force)
}

func (c *plainClient) DeleteWithPropagationPolicy(
	resources helmkube.ResourceList,
	policy metav1.DeletionPropagation,
) (*helmkube.Result, []error) {
	result, errs := c.Client.DeleteWithPropagationPolicy(resources.Filter(mayDelete), policy)
	c.hidden = errors.Join(errs...)
	return result, errs
}

func mayDelete(info *resource.Info) bool {
	return info.Mapping.GroupVersionKind.Kind != "CustomResourceDefinition"
}
