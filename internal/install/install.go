package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/install/ownchart"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/platform/version"
	"github.com/helmrun/helmrun/internal/run/step"
)

// Options say how to install or upgrade.
type Options struct {
	// Into is the namespace. Empty means the one that helmrun is in, or else the usual one.
	Into string
	// Values go over the installed ones, or with ResetValues replace them.
	Values      Values
	ResetValues bool

	// Registry has the images, or gets them from the folder Dist. NearbyDist is used only if it lacks them.
	Registry, Dist, NearbyDist string
	// Build, if set, pushes the images in the place of those three.
	Build func(context.Context) (dist.Images, error)

	AllowDowngrade, DryRun, NoWait bool
	// RevokeRights goes on though installed releases would lose permissions that they use.
	RevokeRights bool
	// Timeout bounds each wait: for Tekton's webhook, and for the controller.
	Timeout time.Duration
}

// Installation is what was installed. Its JSON is promised.
type Installation struct {
	Namespace string `json:"namespace"`
	Release   string `json:"release"`
	Revision  int    `json:"revision"`
	Version   string `json:"version"`
	// PreviousVersion is empty for a first install.
	PreviousVersion    string   `json:"previousVersion"`
	Engines            []string `json:"engines"`
	WatchNamespace     string   `json:"watchNamespace"`
	WatchLabelSelector string   `json:"watchLabelSelector"`
	ControllerImage    string   `json:"controllerImage"`
	StepsImage         string   `json:"stepsImage"`
	DryRun             bool     `json:"dryRun"`
	Warnings           []string `json:"warnings"`
}

// job is one install or upgrade.
type job struct {
	work
	Options

	// These are the installed version, its images and given values, and a revision that was left pending.
	previous       string
	previousImages dist.Images
	// sameChart says that the installed chart has our templates. Two builds may have one version.
	sameChart bool
	before    Values
	abandoned *action.Record

	values  Values
	engines []string
	images  dist.Images
	// folder has the images, if they must be pushed.
	folder   *dist.Folder
	packaged ownchart.Release
}

// Install installs or upgrades helmrun, and tells sink what it finds and chooses.
// All is checked before the cluster is changed.
func Install(ctx context.Context, cluster *kube.Cluster, opts Options, sink step.Sink) (*Installation, error) {
	state, err := Inspect(ctx, cluster, opts.Into)
	if err != nil {
		return nil, err
	}
	j := &job{work: work{state, newJournal(sink)}, Options: opts}
	j.log.Infof("cluster", "%s", cluster.Config.Host)
	if err := j.prepare(ctx); err != nil {
		return nil, err
	}
	revision := 0
	if j.DryRun {
		j.log.Infof("dry run", "would %s. Nothing was changed", j.action())
	} else if revision, err = j.carryOut(ctx); err != nil {
		return nil, err
	}
	scope := j.values.scope()
	result := &Installation{
		Namespace: j.Namespace, Release: j.Release().Name, Version: version.Version, PreviousVersion: j.previous,
		Engines: j.engines, WatchNamespace: scope.Namespace, WatchLabelSelector: scope.Selector,
		ControllerImage: j.images.Controller, StepsImage: j.images.Steps, DryRun: j.DryRun, Warnings: j.log.warnings,
		Revision: revision,
	}
	return result, nil
}

func (j *job) action() string {
	if j.previous == "" || j.previous == version.Version {
		return fmt.Sprintf("install helmrun %s in namespace %s", version.Version, j.Namespace)
	}
	return fmt.Sprintf("take helmrun in namespace %s from %s to %s", j.Namespace, j.previous, version.Version)
}

// prepare makes every choice, and reviews what the chart would write.
func (j *job) prepare(ctx context.Context) error {
	if err := j.readInstalled(ctx); err != nil {
		return err
	}
	if err := j.chooseValues(ctx); err != nil {
		return err
	}
	from, err := j.findImages(ctx)
	if err != nil {
		return err
	}
	j.log.Infof("images", "%s", from)
	for _, image := range slices.DeleteFunc([]string{j.images.Controller, j.images.Steps}, func(image string) bool {
		return image == ""
	}) {
		j.log.Infof("", "%s", image)
	}
	j.placeImages()
	all, err := j.values.complete()
	if err != nil {
		return err
	}
	rules, err := policyOf(all)
	if err != nil {
		return err
	}
	rules.Home, rules.NamespaceRole = j.Namespace, cmp.Or(rules.NamespaceRole, j.Release().Name+"-tenant")
	if err := j.checkRights(ctx, rules, all.scope()); err != nil {
		return err
	}
	if j.abandoned != nil {
		j.log.Warnf(
			"revision %d has been %s since %s, and counts as failed",
			j.abandoned.Revision, j.abandoned.State, j.abandoned.LastDeployed.Local().Format(time.DateTime),
		)
	}
	_, err = j.reviewedChart(ctx)
	return err
}

// policyOf also finds the mistakes that the chart's schema can't. Nothing runs under a policy that can't be read.
func policyOf(values Values) (rules policy.Policy, err error) {
	text, err := yaml.Marshal(values["policy"])
	if err == nil {
		rules, err = policy.Parse(map[string]string{policy.Key: string(text)})
	}
	if err != nil {
		return rules, refuse("the value policy: %w", err)
	}
	return rules, nil
}

func (j *job) carryOut(ctx context.Context) (revision int, err error) {
	if j.folder != nil {
		j.log.sink(step.Entry{Level: step.Progress, Topic: "waiting", Message: "for the images to be pushed"})
		if _, err := j.folder.PushImages(ctx, j.Registry); err != nil {
			return 0, fmt.Errorf(
				"%w. The cluster is unchanged. If the registry wants credentials, give them with docker login",
				err,
			)
		}
		j.log.Infof("pushed", "both images to %s", j.Registry)
	}
	if err := j.applyNamespace(ctx); err != nil {
		return 0, err
	}
	if j.abandoned != nil {
		err = j.Release().Repair(ctx, j.abandoned)
	}
	if err := errors.Join(err, j.claimCRDs(ctx)); err != nil {
		return 0, err
	}
	if revision, err = j.applyChart(ctx); err != nil {
		return 0, err
	}
	j.log.Infof("chart", "revision %d of Helm release %s", revision, j.releaseKey())
	for _, engine := range j.Engines {
		if j.getsCatalog(engine.Name) {
			j.log.Infof("catalog", "installed for %s", engine.Product)
		}
	}
	state := "its controller is starting"
	if !j.NoWait {
		if state, err = j.awaitController(ctx); err != nil {
			return 0, err
		}
	}
	was := ""
	if j.previous != "" && j.previous != version.Version {
		was = " (it was " + j.previous + ")"
	}
	j.log.Infof("done", "helmrun %s%s is in namespace %s, and %s", version.Version, was, j.Namespace, state)
	return revision, nil
}

// applyNamespace leaves alone one that may have other pods, which the restricted level could refuse.
func (j *job) applyNamespace(ctx context.Context) error {
	live, err := j.Metadata(ctx, corev1.SchemeGroupVersion.WithKind("Namespace"), "", j.Namespace)
	switch {
	case err != nil:
		return err
	case live != nil && live.DeletionTimestamp != nil:
		return fmt.Errorf("namespace %s is being deleted. Try again when it is gone", j.Namespace)
	case live != nil && j.Namespace != names.Namespace:
		return nil
	}
	namespace := applycorev1.Namespace(j.Namespace).WithLabels(map[string]string{
		PodSecurityLabel:                  "restricted",
		"pod-security.kubernetes.io/warn": "restricted",
	})
	if err := j.Client.Apply(
		ctx,
		namespace,
		client.FieldOwner(names.InstallFieldManager),
		client.ForceOwnership,
	); err != nil {
		return fmt.Errorf("applying namespace %s: %w", j.Namespace, err)
	}
	return nil
}

// reviewedChart returns the chart to install, once it is known to render and to overwrite nothing of another's.
func (j *job) reviewedChart(ctx context.Context) (*charts.Chart, error) {
	chart, err := loadChart(j.packaged)
	if err != nil {
		return nil, err
	}
	j.trimCatalog(chart)
	manifest, err := j.Release().Render(ctx, chart, j.values)
	if message, refused := render.ChartMessage(err); refused {
		return nil, refuse("%s", message)
	} else if err != nil {
		return nil, fmt.Errorf("rendering Helm release %s: %w", j.releaseKey(), err)
	}
	return chart, j.review(ctx, manifest)
}

// applyChart runs even when nothing has changed,
// which restarts nothing and restores what was edited or deleted by hand.
func (j *job) applyChart(ctx context.Context) (revision int, err error) {
	// The CRDs that have been claimed since the first review are now in the manifest.
	chart, err := j.reviewedChart(ctx)
	if err != nil {
		return 0, err
	}
	// Just after Tekton's install, its webhook is still starting.
	untilWebhooksAnswer := func(write func() error) error {
		return j.await(ctx, j.Timeout, func() (string, error) {
			err := write()
			if apply.WebhookIsDown(err) {
				return "a webhook does not answer: " + err.Error(), nil
			}
			return "", err
		})
	}
	if revision, err = j.Release().Apply(ctx, chart, j.values, untilWebhooksAnswer); err != nil {
		return 0, fmt.Errorf("installing Helm release %s: %w", j.releaseKey(), err)
	}
	return revision, nil
}

func (j *job) awaitController(ctx context.Context) (state string, err error) {
	controller := Controller{Deployment: &appsv1.Deployment{}}
	err = j.await(ctx, j.Timeout, func() (string, error) {
		if err := j.Client.Get(
			ctx,
			client.ObjectKey{Namespace: j.Namespace, Name: ControllerName},
			controller.Deployment,
		); err != nil {
			return "", err
		}
		return j.Unready(ctx, controller.Deployment), nil
	})
	if err != nil {
		return "", fmt.Errorf(
			"helmrun is installed, but the controller is not ready: %w\nIts log: kubectl logs -n %s deployment/%s",
			err, j.Namespace, ControllerName,
		)
	} else if controller.Stopped() {
		return "its controller has no replicas, as the values ask", nil
	}
	return "its controller is ready", nil
}
