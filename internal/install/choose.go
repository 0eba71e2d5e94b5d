package install

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/platform/version"
	"github.com/helmrun/helmrun/internal/release/decide"
)

const (
	// besideFlux selects the HelmReleases that helmrun takes in a cluster with Flux, unless it is told others.
	besideFlux = "deployer=helmrun"
	// abandonedAfter is the Helm CLI's default time-out. An action that has been pending for longer was killed.
	abandonedAfter = 5 * time.Minute
)

// readInstalled learns the values and the version that are installed,
// and refuses to go on where that would lose something.
func (j *job) readInstalled(ctx context.Context) error {
	own := j.Release()
	last, base, err := own.Records(ctx)
	if err != nil {
		return err
	}
	switch {
	case last != nil && last.State != decide.Uninstalled:
		switch {
		case last.Chart.Name() != product && j.Own != nil:
			return j.refusePart(last.Chart.Name())
		case last.Chart.Name() != product:
			return refuse(
				"Helm release %s/%s is of the chart %s, not helmrun's. Choose another namespace with -n",
				own.Namespace, own.Name, last.Chart.Name(),
			)
		case last.State == decide.Uninstalling:
			return refuse(
				"Helm release %s/%s is half removed. Finish that first: helmrun uninstall -n %[1]s",
				own.Namespace, own.Name,
			)
		case last.State.Unfinished() && time.Since(last.LastDeployed) < abandonedAfter:
			return fmt.Errorf(
				"someone is installing helmrun: revision %d of Helm release %s/%s is %s. If they were cut short, "+
					"try again after %s",
				last.Revision,
				own.Namespace,
				own.Name,
				last.State,
				last.LastDeployed.Add(abandonedAfter).Local().Format(time.TimeOnly),
			)
		case last.State.Unfinished():
			j.abandoned = last
		}
		j.before, j.previous = merged(base.Values, nil), base.Chart.AppVersion()
		if j.sameChart, err = isOurChart(base.Chart); err != nil {
			return err
		}
		j.previousImages = dist.Images{Controller: imageOf(base, "controller"), Steps: imageOf(base, "runner")}
	case j.Own != nil:
		if j.previous = j.Own.Version(); !j.ResetValues {
			// The defaults in the place of an operator's policy would lift its restrictions.
			return refuse(
				"the helmrun in namespace %s has no Helm release, as after kubectl apply, "+
					"so its settings can't be read back. "+
					"To take it over, give your policy and other settings with --values, and add --reset-values",
				own.Namespace,
			)
		}
	case len(j.elsewhere) > 0:
		return refuse("helmrun is installed already, in namespace %s. Leave out -n to upgrade it. "+
			"A second controller is installed with Helm, "+
			"under a release name and a selector of its own", j.elsewhere[0])
	}
	if Newer(j.previous, version.Version) && !j.AllowDowngrade {
		return refuse(
			"the cluster has helmrun %s, and this command is %s, whose older CRDs would drop newer fields. "+
				"Use a newer command, or add --allow-downgrade",
			j.previous, version.Version,
		)
	}
	return j.refuseManaged()
}

// Newer compares two versions. It is false if either can't be read.
func Newer(a, b string) bool {
	left, leftErr := semver.NewVersion(a)
	right, rightErr := semver.NewVersion(b)
	return leftErr == nil && rightErr == nil && left.GreaterThan(right)
}

// chooseValues puts the given values over the installed ones, and adds the engines and the selector.
func (j *job) chooseValues(ctx context.Context) error {
	base := j.before
	if j.ResetValues {
		base = j.lastingScope()
	}
	j.values = merged(base, j.Values)
	withoutUnset(j.values, base, j.Values)
	if _, err := j.values.complete(); err != nil {
		return err
	}
	if err := j.settleEngines(); err != nil {
		return err
	}
	return j.settleScope(ctx)
}

// lastingScope is what a reset keeps of the installed values: a file that names no scope must not hand releases over.
func (j *job) lastingScope() Values {
	scope, values := j.before.scope(), Values{}
	if j.before == nil && j.Own != nil {
		scope = j.Own.Scope
	}
	if scope.Selector != "" {
		values = values.With(scope.Selector, "controller", "watchLabelSelector")
	}
	if scope.Namespace != "" {
		values = values.With(scope.Namespace, "controller", "watchNamespace")
	}
	return values
}

func (j *job) settleEngines() error {
	wanted, source := j.Values.list("engines"), "as asked"
	// They outlast a reset of the values, because leaving out local withholds rights from the controller.
	if len(wanted) == 0 {
		if wanted, source = j.before.list("engines"), "as installed"; len(wanted) == 0 && j.Own != nil {
			wanted = j.Own.Engines
		}
	}
	engines, why, err := j.chooseEngines(wanted)
	if err != nil {
		return err
	}
	for _, engine := range j.Engines {
		switch used := slices.Contains(engines, engine.Name); {
		case !engine.Present:
			j.log.Infof(engine.Name, "not in this cluster")
		case engine.Obstacle != "" && used:
			j.log.Warnf("runs will fail on %s, as %s. To mend that: %s", engine, engine.Obstacle, engine.Fix)
		case engine.Obstacle != "":
			j.log.Infof(engine.Name, "%s is not used, as %s. To mend that: %s", engine, engine.Obstacle, engine.Fix)
		case used:
			j.log.Infof(engine.Name, "%s", engine)
		default:
			j.log.Infof(
				engine.Name,
				"%s is not among the engines. To make it the default: helmrun install --engines %s,%s",
				engine, engine.Name, strings.Join(engines, ","),
			)
		}
	}
	if len(wanted) > 0 && why == "" {
		why = source
	} else if len(wanted) > 0 {
		why = source + ", " + why
	}
	list := engines[0]
	if len(engines) > 1 {
		list += " by default; also " + strings.Join(engines[1:], " and ")
	}
	j.log.Infof("engine", "%s (%s)", list, why)
	j.engines, j.values = engines, j.values.With(engines, "engines")
	return nil
}

// settleScope keeps helmrun from Flux's releases, unless it was told which to take.
func (j *job) settleScope(ctx context.Context) error {
	flux, err := j.findFlux(ctx)
	if err != nil {
		return err
	}
	_, told := j.values.get("controller", "watchLabelSelector")
	cautious := flux != "" && !told && j.previous == "" && j.values.scope().Namespace == ""
	if cautious {
		j.values = j.values.With(besideFlux, "controller", "watchLabelSelector")
	}
	scope := j.values.scope()
	if _, err := labels.Parse(scope.Selector); err != nil {
		return refuse("the selector of HelmReleases, %q: %w", scope.Selector, err)
	}
	for _, other := range j.Others {
		both := j.Contested(scope, other)
		if len(both) == 0 {
			continue
		}
		problem := fmt.Sprintf(
			"%s serves %s too, and the two would fight. %s",
			other, Some(both), SplitAdvice(scope, other),
		)
		// An upgrade makes no old overlap worse.
		if j.Own == nil || j.Own.Scope != scope {
			return refuse("helmrun would take %s, but %s", scope, problem)
		}
		j.log.Warnf("%s", problem)
	}
	var dropped []string
	for i := range j.Releases {
		if hr := &j.Releases[i]; j.Own != nil && j.Own.Scope.Has(hr) && !scope.Has(hr) {
			dropped = append(dropped, hr.Namespace+"/"+hr.Name)
		}
	}
	if len(dropped) > 0 {
		j.log.Warnf("helmrun will no longer serve %s", Some(dropped))
	}
	if flux == "" {
		j.log.Infof("flux", "not in this cluster")
	} else {
		j.log.Infof("flux", "%s", flux)
	}
	j.log.Infof("serves", "%s", scope)
	if cautious {
		j.log.Infof(
			"",
			"To hand it a release, keep Flux from that with '--watch-label-selector=deployer notin (helmrun)', "+
				"and label it %s.\n"+
				"To hand it all: helmrun install --watch-label-selector=''",
			besideFlux,
		)
	}
	return nil
}

// findFlux describes what the cluster has of Flux, or returns "".
func (j *job) findFlux(ctx context.Context) (string, error) {
	crd, err := j.Metadata(ctx, CRDKind, "", "helmreleases."+helmv2.GroupVersion.Group)
	if err != nil {
		return "", err
	}
	foreign := crd != nil && !Ours(crd)
	if served, err := j.Serves(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind)); err != nil {
		return "", err
	} else if foreign && !served {
		return "", refuse(
			"the CRD %s is not helmrun's to upgrade, and does not serve %s. Upgrade Flux first",
			crd.Name, helmv2.GroupVersion.Version,
		)
	}
	if i := slices.IndexFunc(j.Others, func(c Controller) bool { return c.Flux }); i >= 0 {
		return fmt.Sprintf("Deployment %s/%s %s", j.Others[i].Namespace, j.Others[i].Name, j.Others[i].Doing()), nil
	}
	// Its controller may run elsewhere. Later on, the CRD is only what a move from Flux has left.
	if foreign && j.previous == "" {
		return "no controller was found, but someone else has installed its CRDs, which stay as they are", nil
	}
	return "", nil
}
