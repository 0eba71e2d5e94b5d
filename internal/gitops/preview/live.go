package preview

import (
	"context"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// The labels by which Flux marks what a Kustomization has applied.
const (
	parentNamespaceLabel = "kustomize.toolkit.fluxcd.io/namespace"
	parentNameLabel      = "kustomize.toolkit.fluxcd.io/name"
)

// CompareLive returns the releases whose objects differ from the cluster's.
// It changes nothing, and acts as the cluster's user.
func (s *Session) CompareLive(ctx context.Context, cluster *kube.Cluster, at Location) ([]*Difference, error) {
	if err := s.learnCapabilities(cluster); err != nil {
		return nil, fmt.Errorf("the cluster can't be used: %w. Check --kubeconfig and --context", err)
	}
	s.opts.Walk.Cluster = cluster.Client
	head, err := s.walk(ctx, at)
	if err != nil {
		return nil, err
	}
	s.report(head)
	gone, err := s.pruned(ctx, cluster, head)
	if err != nil {
		return nil, err
	}
	keys := s.choose(head, gone)
	return each(ctx, keys, func(key client.ObjectKey) *Difference {
		j := s.prepare(ctx, head, key)
		if j == nil {
			hr := gone.releases[key]
			j = &job{
				session: s,
				side:    gone,
				release: hr,
				hr:      hr.HelmRelease,
				target:  releaseref.TargetOf(hr.HelmRelease),
			}
		}
		if j.hr.Spec.KubeConfig != nil {
			s.warnf("%s", j.say("it is not compared, as spec.kubeConfig sends it to another cluster"))
			return nil
		}
		j.warn()
		d, err := (&liveJob{job: j, cluster: cluster, now: time.Now()}).compare(ctx)
		if j.fail(err) {
			return nil
		}
		return d
	})
}

func (s *Session) learnCapabilities(cluster *kube.Cluster) error {
	server, err := discovery.NewDiscoveryClientForConfigAndClient(cluster.Config, cluster.HTTP)
	if err != nil {
		return err
	}
	served, err := render.Discover(server)
	if err != nil {
		return err
	}
	if s.opts.KubeVersion != "" {
		served.KubeVersion = s.capabilities.KubeVersion
	}
	served.APIVersions = append(served.APIVersions, s.opts.APIVersions...)
	s.capabilities = served
	return nil
}

// pruned returns the cluster's HelmReleases that one of the walked Kustomizations has applied, and no longer has.
func (s *Session) pruned(ctx context.Context, cluster *kube.Cluster, head *side) (*side, error) {
	gone := &side{repo: &gitops.Repository{}, releases: map[client.ObjectKey]*gitops.Release{}, mask: head.mask}
	parents := map[client.ObjectKey]bool{}
	for _, parent := range head.repo.Kustomizations {
		parents[parent.Key()] = true
	}
	if len(parents) == 0 {
		return gone, nil
	}
	var list helmv2.HelmReleaseList
	err := cluster.Client.List(
		ctx, &list, client.InNamespace(s.opts.Filter.Namespace), client.HasLabels{parentNameLabel},
	)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf(
			"listing the cluster's HelmReleases, to find those that the repository no longer has: %w. "+
				"Try one namespace, with -n",
			err)
	}
	for i, hr := range list.Items {
		key, parent := client.ObjectKeyFromObject(&hr), client.ObjectKey{
			Namespace: hr.Labels[parentNamespaceLabel],
			Name:      hr.Labels[parentNameLabel],
		}
		if parents[parent] && head.releases[key] == nil && !head.repo.MayHide(key) {
			gone.releases[key] = &gitops.Release{HelmRelease: &list.Items[i]}
			gone.releases[key].Origin.File = "the cluster"
		}
	}
	return gone, nil
}

// liveJob compares one release with the cluster.
type liveJob struct {
	*job
	cluster *kube.Cluster
	// record is nil if nothing is installed.
	record       *action.Record
	recordLabels decide.ReleaseLabels
	// now is the time that each of the release's renders sees.
	now time.Time
	// installedAs is where the release is, which the repository may have changed.
	installedAs releaseref.Target
	// lookedUp masks what templates have read from Secrets. It is nil if they have read none.
	lookedUp *redact.Masker
}

// findRecord looks for the release that the cluster's HelmRelease has, which may have another name than is wanted.
func (j *liveJob) findRecord(ctx context.Context) (err error) {
	j.installedAs = j.target
	var live helmv2.HelmRelease
	// Whoever may not read the HelmRelease can still compare the release.
	if j.cluster.Client.Get(ctx, client.ObjectKeyFromObject(j.hr), &live) == nil {
		if recorded, ok := releaseref.RecordedTarget(&live); ok {
			j.installedAs = recorded
		}
	}
	helm := action.Release{Cluster: j.cluster, Object: j.hr, Target: j.installedAs}
	if j.record, j.recordLabels, err = helm.Deployed(ctx); err != nil {
		return fmt.Errorf("reading Helm release %s: %w", j.installedAs, err)
	}
	return nil
}

func (j *liveJob) compare(ctx context.Context) (*Difference, error) {
	if err := j.findRecord(ctx); err != nil {
		return nil, err
	}
	recorded, err := j.recorded()
	if err != nil {
		return nil, err
	}
	if j.request == nil && j.err == nil {
		d := j.describe(diff.Removed, j.uninstallChanges(recorded, j.installedAs))
		j.markData(d, j.hr, installed{target: j.installedAs, objects: recorded}, installed{})
		return d, nil
	}
	if err := j.fetch(ctx); err != nil {
		return nil, err
	}
	if err := j.keepReleasedChart(ctx); err != nil {
		return nil, err
	}
	before, after := installed{target: j.installedAs}, installed{target: j.target, chartName: j.chartName()}
	next := plannedAction{actionType: decide.Install}
	if j.record != nil {
		if before.chartName = j.record.Chart.Name(); whyReinstall(j.hr, before, after) == "" {
			next = j.nextAction()
		}
	}
	actionType := next.actionType
	in, err := j.liveInput(actionType)
	if err != nil {
		return nil, err
	}
	if after.objects, err = renderMarked(ctx, in, j.renderLive); err != nil {
		return nil, err
	}
	if before.objects, err = j.deployed(ctx, recorded, after.objects, actionType); err != nil {
		return nil, err
	}
	crds, err := j.liveCRDChanges(ctx, after.objects, actionType)
	if err != nil {
		return nil, err
	}
	changes := diff.Compare(j.sideOf(before.objects), j.sideOf(after.objects), j.scope(actionType))
	j.hideSecrets(ctx, changes, in, j.sideOf(before.objects), j.sideOf(after.objects), j.scope(actionType))
	changes = append(crds, changes...)
	if j.record == nil {
		d := j.describe(diff.Added, changes)
		return d, j.preflight(ctx, d, actionType)
	}
	d := j.conclude(j.describe(diff.Changed, changes), next, before, after)
	if d == nil || actionType == decide.None {
		return d, nil
	}
	return d, j.preflight(ctx, d, actionType)
}

// keepReleasedChart takes the installed chart in the place of one whose files have changed while its version has not,
// as the next run will.
func (j *liveJob) keepReleasedChart(ctx context.Context) error {
	if j.record == nil || j.described.Location == "" {
		return nil
	}
	helm := action.Release{Cluster: j.cluster, Object: j.hr, Target: j.installedAs}
	history, err := helm.Revisions(ctx)
	if err != nil {
		return err
	}
	in := action.Input{Want: j.values.Desired(j.described), Archive: j.chart.archive, Values: j.values}
	released, err := helm.KeepReleasedChart(ctx, &in, history)
	if err == nil && released.Revision > 0 {
		j.chart = newLoadedChart(j.chart.name, in.Archive)
		j.session.warnf(
			"%s",
			j.say(fmt.Sprintf("the files of chart %s differ from those that revision %d was made of. "+
				"They are not deployed until the chart's version changes", j.chart.name, released.Revision)),
		)
	}
	return err
}

func (j *liveJob) describe(what diff.Action, changes []diff.Change) *Difference {
	for i, change := range changes {
		changes[i].Namespace, changes[i].Name = j.masked(change.Namespace), j.masked(change.Name)
		for k, field := range change.Fields {
			field.Path = j.maskedLive(field.Path)
			field.Before = diff.MapStrings(field.Before, j.maskedLive)
			field.After = diff.MapStrings(field.After, j.maskedLive)
			for n, line := range field.Lines {
				field.Lines[n].Text = j.maskedLive(line.Text)
			}
			change.Fields[k] = field
		}
	}
	d := j.difference(what, changes)
	if j.record != nil {
		d.ChartBefore = j.masked(j.record.Chart.Name() + "@" + j.record.Chart.Metadata.Version)
	}
	if j.chart != nil {
		d.ChartAfter = j.masked(j.chart.name)
	}
	return d
}

func (j *liveJob) recorded() ([]object, error) {
	if j.record == nil {
		return nil, nil
	}
	documents, err := manifest.Documents(j.record.Manifest)
	if err != nil {
		return nil, fmt.Errorf("reading revision %d of Helm release %s: %w", j.record.Revision, j.target, err)
	}
	return j.objectsOf(documents, j.record.Hooks)
}
