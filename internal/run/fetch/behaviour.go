package fetch

import (
	"crypto/rand"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/spf13/pflag"
)

// behaviour is the parameters that say how a release is installed and upgraded.
type behaviour struct {
	crds                                 string
	maxHistory                           int
	wait, test, always, correctDrift     bool
	rollback, uninstall                  bool
	createNamespace, takeOwn, skipSchema bool

	// Only the flags of helm upgrade set these.

	likeHelm, waitForJobs, force, cleanUp, noHooks, skipOpenAPI bool
	reuseValues, resetValues, resetThenReuse                    bool
}

func (b *behaviour) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&b.skipSchema, "skip-schema-validation", false, "don't check the values against the chart's schema")
	fs.StringVar(&b.crds, "crds", "create", "`what` to do with the chart's CRDs: create, update or skip")
	fs.BoolVar(&b.createNamespace, "create-namespace", false, "make the namespace if it is missing")
	fs.BoolVar(&b.takeOwn, "take-ownership", false, "take over objects that exist and are not the release's")
	fs.BoolVar(&b.wait, "wait", true, "fail unless the objects become ready and the Jobs complete")
	fs.BoolVar(&b.test, "test", false, "run the chart's tests")
	fs.BoolVar(&b.rollback, "rollback-on-failure", true, "roll a failed upgrade back")
	fs.BoolVar(&b.uninstall, "uninstall-on-failure", false, "remove a failed first install")
	fs.BoolVar(&b.always, "always-upgrade", false, "make a revision even if nothing has changed")
	fs.BoolVar(&b.correctDrift, "correct-drift", false,
		"if no revision is due, restore what was edited or deleted by hand")
	fs.IntVar(&b.maxHistory, "max-history", 10,
		"`number` of revisions to keep, besides older ones that are still needed; 0 keeps all")
}

// apply says it all in the HelmRelease's spec, which is what the later steps obey.
func (b *behaviour) apply(hr *helmv2.HelmRelease) error {
	crdPolicies := map[string]helmv2.CRDsPolicy{
		"create": helmv2.Create,
		"update": helmv2.CreateReplace,
		"skip":   helmv2.Skip,
	}
	crds, known := crdPolicies[b.crds]
	switch {
	case !known:
		return fmt.Errorf("the parameter crds is %q, but must be create, update or skip", b.crds)
	case b.maxHistory < 0:
		return fmt.Errorf("the number of revisions to keep is %d, but must be 0 or more", b.maxHistory)
	}
	skipJobs := b.likeHelm && !b.waitForJobs
	spec := &hr.Spec
	spec.MaxHistory, spec.Test = &b.maxHistory, &helmv2.Test{Enable: b.test}
	spec.Install = &helmv2.Install{
		CRDs: crds, CreateNamespace: b.createNamespace, Replace: true,
		DisableWait: !b.wait, DisableWaitForJobs: skipJobs, DisableHooks: b.noHooks, DisableTakeOwnership: !b.takeOwn,
		DisableSchemaValidation: b.skipSchema, DisableOpenAPIValidation: b.skipOpenAPI,
		Remediation: &helmv2.InstallRemediation{RemediateLastFailure: &b.uninstall},
	}
	spec.Upgrade = &helmv2.Upgrade{
		CRDs: crds, Force: b.force, CleanupOnFail: b.cleanUp, PreserveValues: b.reuseValues && !b.resetValues,
		DisableWait: !b.wait, DisableWaitForJobs: skipJobs, DisableHooks: b.noHooks, DisableTakeOwnership: !b.takeOwn,
		DisableSchemaValidation: b.skipSchema, DisableOpenAPIValidation: b.skipOpenAPI,
		Remediation: &helmv2.UpgradeRemediation{RemediateLastFailure: &b.rollback},
		// Flux's default would uninstall the release.
		ChartNameChangeStrategy: helmv2.ChartNameChangeStrategyInPlaceUpdate,
	}
	spec.Rollback = &helmv2.Rollback{
		DisableWait:        !b.wait,
		DisableWaitForJobs: skipJobs,
		DisableHooks:       b.noHooks,
		Force:              b.force,
	}
	spec.Uninstall = &helmv2.Uninstall{DisableHooks: b.noHooks}
	if b.likeHelm {
		spec.Upgrade.CRDs = helmv2.Skip
	}
	if b.correctDrift {
		spec.DriftDetection = &helmv2.DriftDetection{Mode: helmv2.DriftDetectionEnabled}
	}
	if b.always {
		request := rand.Text()
		hr.Annotations[meta.ReconcileRequestAnnotation], hr.Annotations[meta.ForceRequestAnnotation] = request, request
	}
	return nil
}

// keepsValues follows helm upgrade, which keeps the deployed values when it is given none.
func (b *behaviour) keepsValues(noneGiven bool) bool {
	return b.likeHelm && !b.resetValues && !b.reuseValues && (b.resetThenReuse || noneGiven)
}
