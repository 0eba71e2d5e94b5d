// Package action acts on one Helm release through the Helm SDK.
// No other package uses Helm's actions, storage or client.
package action

import (
	"context"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// Log is where an action says what it is doing.
type Log interface {
	Infof(topic, format string, args ...any)
	Progressf(format string, args ...any)
	Warnf(format string, args ...any)
}

// Release is one Helm release, seen through the identity of the HelmRelease that asks for it.
type Release struct {
	Cluster *kube.Cluster
	Object  *helmv2.HelmRelease
	Target  releaseref.Target
	Policy  policy.Policy
	// Peers, if set, is where an install or upgrade looks for the HelmReleases whose objects it must leave alone.
	Peers client.Reader
	// Log is needed only by actions.
	Log Log
	// Redact, if set, is told the data of the Secrets that a chart makes or looks up, and that its pods refer to.
	// It may be called from several goroutines.
	Redact func(secrets ...string)
	// Audience is who started the run. If that is a Task's user, Object only stands for the Task's parameters.
	Audience failure.Audience
	// AllowSchemasAdvice says how to allow remote schemas, in a run that the operator's policy does not bind.
	AllowSchemasAdvice string
	// Began is when the run read the desired state.
	Began time.Time
	// Origin goes in the labels of each record that the run makes or adopts.
	Origin decide.Origin
	// PreemptedBy, if set, says who asks the run to yield.
	PreemptedBy func(context.Context) string
	// Listed, if set, is told the resourceVersion of each list of the release's records.
	Listed func(resourceVersion string)
	// NotOlderThan, if set, is such a version. The API server may then list from its cache as that stands, where it
	// would wait up to 100 ms for proof that the cache is current. It is not for a history that is acted on.
	NotOlderThan string
	// BeforeWait, if set, is called once a revision's record and objects are written, if the action then waits.
	BeforeWait func(context.Context)

	// terminating is the release's namespace, if an uninstall has found that it is being deleted.
	terminating string
	// unmanaged and retry are set only by Unmanaged.
	unmanaged bool
	retry     Retry
	// wrapDriver lets a test make the storage of records fail.
	wrapDriver func(driver.Driver) driver.Driver

	// CheckNamespaces, if set, can refuse an install or upgrade for the namespaces that it writes to.
	CheckNamespaces func(namespaces []string) error
}

// Input is what a release is to hold.
type Input struct {
	Want decide.Desired
	// Archive is the chart. It may be nil where History is all that is asked.
	Archive []byte
	Values  values.Composed
	// HasChecks says that a new revision must pass MetricChecks.
	HasChecks bool

	// loaded takes the place of Archive, for a chart that was never packaged.
	loaded *chart.Chart
}

// load returns a fresh copy of the chart, since Helm alters the one that it is given.
func (in Input) load() (*chart.Chart, error) {
	if in.loaded != nil {
		return new(*in.loaded), nil
	}
	loaded, err := charts.FromArchive(in.Archive)
	if err != nil {
		return nil, fmt.Errorf("loading chart %s: %w", in.Want.Chart, err)
	}
	return loaded, nil
}

func (r Release) clientset() (*kubernetes.Clientset, error) {
	return kubernetes.NewForConfigAndClient(r.Cluster.Config, r.Cluster.HTTP)
}

func (r Release) checker() (*health.Checker, error) {
	core, err := r.clientset()
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfigAndClient(r.Cluster.Config, r.Cluster.HTTP)
	if err != nil {
		return nil, err
	}
	checker := &health.Checker{Dynamic: untyped, Mapper: r.Cluster.Mapper, Core: core}
	if r.Redact != nil {
		checker.Redact = r.redactValues
	}
	// A bad expression stalls a release before any install, and must not keep it from being removed.
	checker.Rules, _ = health.NewRules(r.Object.Spec)
	return checker, nil
}

func (r Release) recordName(revision int) string { return recordName(r.Target, revision) }

// record reads one revision whole.
func (r Release) record(ctx context.Context, revision int) (*helmrelease.Release, error) {
	core, err := r.clientset()
	if err != nil {
		return nil, err
	}
	return r.recordsIn(core).read(ctx, revision)
}

func (r Release) recordsIn(core *kubernetes.Clientset) recordReader {
	return recordReader{core.CoreV1().Secrets(r.Target.StorageNamespace), r.Target}
}

func chartName(record *helmrelease.Release) string {
	return record.Chart.Name() + "@" + record.Chart.Metadata.Version
}
