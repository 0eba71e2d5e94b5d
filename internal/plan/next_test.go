package plan_test

import (
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/artifact"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/postrender/digest"
)

var (
	now  = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	want = plan.Desired{Chart: artifact.Chart{Name: "web", Version: "2.0.0"}, Values: "sha256:new"}
	old  = plan.Desired{Chart: artifact.Chart{Name: "web", Version: "1.0.0"}, Values: "sha256:new"}
)

func helmRelease(t *testing.T, spec, status string) *helmv2.HelmRelease {
	t.Helper()
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid", Generation: 1}}
	if err := yaml.UnmarshalStrict([]byte(spec), &hr.Spec); err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict([]byte(status), &hr.Status); err != nil {
		t.Fatal(err)
	}
	return hr
}

// rev describes a revision. One with no desired state is someone else's.
type rev struct {
	state plan.State
	of    *plan.Desired
	edit  func(*plan.Revision)
}

func stamped(edit func(*plan.Stamp)) func(*plan.Revision) {
	return func(r *plan.Revision) { edit(&r.Stamp) }
}

func history(hr *helmv2.HelmRelease, oldestFirst []rev) plan.History {
	var h plan.History
	for i, r := range oldestFirst {
		revision := plan.Revision{Number: i + 1, State: r.state, Updated: now.Add(-time.Minute), Namespace: "shop", ChartName: "web"}
		if r.of != nil {
			revision.Stamp = r.of.Stamp(hr)
			revision.Stamp.Revision, revision.Stamp.Action, revision.Stamp.Force = i+1, plan.Upgrade, ""
		}
		if r.edit != nil {
			r.edit(&revision)
		}
		h = append(plan.History{revision}, h...)
	}
	return h
}

func TestNext(t *testing.T) {
	const (
		installFailed = "{lastAttemptedReleaseAction: install, installFailures: 1}"
		upgradeFailed = "{lastAttemptedReleaseAction: upgrade, upgradeFailures: 1}"
		failedTwice   = "{lastAttemptedReleaseAction: upgrade, upgradeFailures: 2}"
		oneRetry      = "upgrade: {remediation: {retries: 1}}"
		byFlux        = "storageNamespace: shop\nhistory: [{apiVersion: v2, name: web, namespace: shop, version: 1}]\n"
		patched       = "commonMetadata: {labels: {team: a}}"
	)
	var (
		inSync      = rev{state: plan.Deployed, of: &want}
		behind      = rev{state: plan.Deployed, of: &old}
		replaced    = rev{state: plan.Superseded, of: &old}
		failed      = rev{plan.Failed, &want, stamped(func(s *plan.Stamp) { s.Spoilt = plan.SpoiltByFailure })}
		testsFailed = rev{plan.Deployed, &want, stamped(func(s *plan.Stamp) { s.Tests = plan.TestsFailed })}
		matching    = rev{plan.Deployed, nil, func(r *plan.Revision) { r.Matches = true }}
		cutShort    = func(action plan.Verb) rev {
			return rev{plan.Failed, &want, stamped(func(s *plan.Stamp) { s.Action, s.Spoilt = action, plan.SpoiltByInterruption })}
		}
		longAgo = func(r *plan.Revision) { r.Updated = now.Add(-6 * time.Minute) }
	)
	fluxDigests := func() string {
		_, commonMetadata := digest.Of(helmRelease(t, patched, ""))
		return "observedCommonMetadataDigest: " + commonMetadata
	}()
	tests := []struct {
		name, spec, status string
		history            []rev
		force, unlocked    bool
		verb               plan.Verb
		// detail is in the action's reason, target or phrase.
		detail   string
		revision int
	}{
		{name: "absent", verb: plan.Install},
		{name: "uninstalled with its history kept", history: []rev{{state: plan.Uninstalled, of: &want}}, verb: plan.Install},
		{name: "absent and out of retries", status: installFailed, verb: plan.Refuse, detail: "RetriesExceeded"},
		{name: "absent, out of retries and forced", status: installFailed, force: true, verb: plan.Install},
		{name: "absent with a retry left", spec: "install: {remediation: {retries: 1}}", status: installFailed, verb: plan.Install},
		{name: "absent with unlimited retries", spec: "install: {remediation: {retries: -1}}", status: "{installFailures: 99}", verb: plan.Install},

		{name: "in sync", history: []rev{inSync}, verb: plan.None},
		{name: "in sync after an old failure", status: upgradeFailed, history: []rev{inSync}, verb: plan.None},
		{name: "forced", history: []rev{inSync}, force: true, verb: plan.Upgrade},
		{name: "forced, done, and the status lost", force: true, verb: plan.None,
			history: []rev{{plan.Deployed, &want, stamped(func(s *plan.Stamp) { s.Force = plan.ShortDigest("now") })}}},
		{name: "new chart", history: []rev{behind}, verb: plan.Upgrade, detail: "chart"},
		{name: "moved tag", verb: plan.Upgrade, detail: "chart",
			history: []rev{{state: plan.Deployed, of: &plan.Desired{Chart: artifact.Chart{Name: "web", Version: "2.0.0", OCIDigest: "sha256:a"}, Values: want.Values}}}},
		{name: "new values", history: []rev{{state: plan.Deployed, of: &plan.Desired{Chart: want.Chart, Values: "x"}}}, verb: plan.Upgrade, detail: "values"},
		{name: "new metadata", spec: patched, history: []rev{{plan.Deployed, &want, stamped(func(s *plan.Stamp) { s.PostRender = "" })}},
			verb: plan.Upgrade, detail: "post-renderers"},
		{name: "rolled back and out of retries", status: upgradeFailed, history: []rev{behind}, verb: plan.Refuse, detail: "RetriesExceeded"},
		{name: "rolled back with a retry left", spec: oneRetry, status: upgradeFailed, history: []rev{behind}, verb: plan.Upgrade},

		{name: "untested", spec: "test: {enable: true}", history: []rev{inSync}, verb: plan.Test},
		{name: "tested", spec: "test: {enable: true}", verb: plan.None,
			history: []rev{{plan.Deployed, &want, stamped(func(s *plan.Stamp) { s.Tests = plan.TestsPassed })}}},
		{name: "tests failed", spec: "test: {enable: true}", status: upgradeFailed, history: []rev{testsFailed}, verb: plan.Refuse, detail: "RetriesExceeded"},
		{name: "tests failed and are ignored", spec: "test: {enable: true, ignoreFailures: true}", history: []rev{testsFailed}, verb: plan.None},
		{name: "tests failed and are off", history: []rev{testsFailed}, verb: plan.None},
		{name: "tests failed, ignored but not by the remediation", status: upgradeFailed, history: []rev{replaced, testsFailed}, verb: plan.Rollback, revision: 1,
			spec: "{test: {enable: true, ignoreFailures: true}, upgrade: {remediation: {retries: 1, ignoreTestFailures: false}}}"},

		{name: "failed install, by default", status: installFailed, history: []rev{failed}, verb: plan.Refuse, detail: "RetriesExceeded"},
		{name: "failed install with a retry", spec: "install: {remediation: {retries: 1}}", status: installFailed, history: []rev{failed}, verb: plan.Purge},
		{name: "failed install, last failure remediated", spec: "install: {remediation: {remediateLastFailure: true}}", status: installFailed,
			history: []rev{failed}, verb: plan.Purge},
		{name: "failed install, retried as an upgrade", spec: "install: {strategy: {name: RetryOnFailure}}", status: installFailed,
			history: []rev{failed}, verb: plan.Upgrade},
		{name: "failed upgrade, by default", status: upgradeFailed, history: []rev{behind, failed}, verb: plan.Refuse, detail: "RetriesExceeded"},
		{name: "failed upgrade, forced", status: upgradeFailed, history: []rev{behind, failed}, force: true, verb: plan.Upgrade},
		{name: "failed upgrade, counters reset", status: "{lastAttemptedReleaseAction: upgrade}", history: []rev{behind, failed}, verb: plan.Upgrade},
		{name: "failed upgrade with a retry", spec: oneRetry, status: upgradeFailed, history: []rev{behind, failed}, verb: plan.Rollback, revision: 1},
		{name: "last failed upgrade is remediated where there are retries", spec: oneRetry, status: failedTwice,
			history: []rev{replaced, failed, behind, failed}, verb: plan.Rollback, revision: 3},
		{name: "last failed upgrade is left on request", spec: "upgrade: {remediation: {retries: 1, remediateLastFailure: false}}", status: failedTwice,
			history: []rev{behind, failed}, verb: plan.Refuse, detail: "RetriesExceeded"},
		{name: "failed upgrade, uninstall strategy", spec: "upgrade: {remediation: {retries: 1, strategy: uninstall}}", status: upgradeFailed,
			history: []rev{behind, failed}, verb: plan.Purge},
		{name: "nothing to roll back to", spec: oneRetry, status: upgradeFailed, history: []rev{failed, failed}, verb: plan.Refuse, detail: "MissingRollbackTarget"},
		{name: "a failure that Helm has marked superseded is no target", spec: oneRetry, status: upgradeFailed, verb: plan.Rollback, revision: 1,
			history: []rev{replaced, {plan.Superseded, &want, failed.edit}, failed}},
		{name: "a revision whose tests failed is no target", spec: oneRetry, status: upgradeFailed, verb: plan.Rollback, revision: 1,
			history: []rev{replaced, {plan.Superseded, &want, testsFailed.edit}, failed}},
		{name: "failed rollback, out of retries", spec: oneRetry, status: failedTwice, verb: plan.Refuse, detail: "RetriesExceeded",
			history: []rev{behind, failed, {plan.Failed, &old, stamped(func(s *plan.Stamp) { s.Action, s.Spoilt = plan.Rollback, plan.SpoiltByFailure })}}},

		{name: "interrupted install", history: []rev{cutShort(plan.Install)}, verb: plan.Install},
		{name: "interrupted upgrade", spec: oneRetry, status: upgradeFailed, history: []rev{behind, cutShort(plan.Upgrade)}, verb: plan.Upgrade},
		{name: "interrupted rollback", spec: oneRetry, status: upgradeFailed, history: []rev{behind, failed, cutShort(plan.Rollback)}, verb: plan.Rollback, revision: 1},
		{name: "our pending record", history: []rev{{state: plan.PendingUpgrade, of: &want}}, verb: plan.Repair},
		{name: "our pending record, with no lock to be had", history: []rev{{state: plan.PendingUpgrade, of: &want}}, unlocked: true, verb: plan.Wait},
		{name: "a young pending record of the CLI's", history: []rev{inSync, {state: plan.PendingUpgrade}}, verb: plan.Wait},
		{name: "an old pending record of the CLI's", history: []rev{inSync, {plan.PendingUpgrade, nil, longAgo}}, verb: plan.Repair},
		{name: "our unfinished removal", verb: plan.Uninstall, detail: "shop/web",
			history: []rev{{plan.Uninstalling, &want, stamped(func(s *plan.Stamp) { s.Spoilt = plan.SpoiltByRemoval })}}},
		{name: "the CLI is removing our revision", history: []rev{{state: plan.Uninstalling, of: &want}}, verb: plan.Wait},
		{name: "the CLI left our revision uninstalling", history: []rev{{plan.Uninstalling, &want, longAgo}}, verb: plan.Uninstall},

		{name: "the CLI's release matches", history: []rev{matching}, verb: plan.Adopt},
		{name: "the CLI's release differs", history: []rev{{state: plan.Deployed}}, verb: plan.Upgrade},
		{name: "the CLI's release matches but lacks the metadata", spec: patched, history: []rev{matching}, verb: plan.Upgrade},
		{name: "the CLI's release failed", history: []rev{{plan.Failed, nil, matching.edit}}, verb: plan.Upgrade},
		{name: "the CLI rolled back, and copied our stamp", verb: plan.Upgrade, detail: "someone else",
			history: []rev{inSync, {plan.Deployed, &want, stamped(func(s *plan.Stamp) { s.Revision = 1 })}}},
		{name: "Flux's release matches, metadata and all", spec: patched, status: byFlux + fluxDigests, history: []rev{matching}, verb: plan.Adopt},
		{name: "Flux's release has metadata that was since removed", status: byFlux + fluxDigests, history: []rev{matching}, verb: plan.Upgrade},
		{name: "Flux's stalled release stays stalled", status: byFlux + "lastAttemptedReleaseAction: install\ninstallFailures: 1",
			history: []rev{{state: plan.Failed}}, verb: plan.Refuse, detail: "RetriesExceeded"},
		{name: "another HelmRelease's", history: []rev{{plan.Deployed, nil, func(r *plan.Revision) { r.Rival = "shop/first" }}},
			verb: plan.Refuse, detail: "belongs to HelmRelease shop/first"},

		{name: "renamed", spec: "releaseName: new", status: byFlux, verb: plan.Uninstall, detail: "shop/web"},
		{name: "stored elsewhere", spec: "storageNamespace: new", status: byFlux, verb: plan.Uninstall, detail: "shop/web"},
		{name: "moved to another namespace", spec: "{releaseName: web, targetNamespace: new}", verb: plan.Uninstall, detail: "shop/web",
			history: []rev{{plan.Deployed, &want, stamped(func(s *plan.Stamp) { s.Namespace = "shop" })}}},
		{name: "a stranger's release of that name is for another namespace", spec: "{releaseName: web, targetNamespace: new}",
			history: []rev{matching}, verb: plan.Refuse, detail: "already stores"},
		{name: "another chart", history: []rev{{state: plan.Deployed, of: &plan.Desired{Chart: artifact.Chart{Name: "other"}}}}, verb: plan.Uninstall},
		{name: "another chart, in place", spec: "upgrade: {chartNameChangeStrategy: InPlaceUpdate}", verb: plan.Upgrade,
			history: []rev{{state: plan.Deployed, of: &plan.Desired{Chart: artifact.Chart{Name: "other"}}}}},
		{name: "a stranger's release of another chart is never uninstalled", verb: plan.Upgrade,
			history: []rev{{plan.Deployed, nil, func(r *plan.Revision) { r.ChartName = "other" }}}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			hr := helmRelease(t, test.spec, test.status)
			if test.force {
				hr.Annotations = map[string]string{meta.ReconcileRequestAnnotation: "now", meta.ForceRequestAnnotation: "now"}
			}
			got := plan.Next(plan.Situation{Release: hr, Want: want, History: history(hr, test.history), Now: now, Unlocked: test.unlocked})
			detail := got.Why + got.Target.String()
			if got.Failure != nil {
				detail += string(got.Failure.Reason)
			}
			if got.Verb != test.verb || got.Revision != test.revision || !strings.Contains(detail, test.detail) {
				t.Errorf("got %s to revision %d (%s), want %s to revision %d (%s)", got.Verb, got.Revision, detail, test.verb, test.revision, test.detail)
			}
		})
	}
}

func TestBeginResetsTheCounters(t *testing.T) {
	const digest = "sha256:0123456789abcdef"
	attempted := plan.Desired{Chart: artifact.Chart{Name: "web", Version: "2.0.0", OCIDigest: digest}, Values: "v"}
	reset := func(requestedAt string) func(*helmv2.HelmRelease, *plan.Desired) {
		return func(hr *helmv2.HelmRelease, _ *plan.Desired) {
			hr.Annotations = map[string]string{meta.ReconcileRequestAnnotation: requestedAt, helmv2.ResetRequestAnnotation: "now"}
		}
	}
	for name, test := range map[string]struct {
		edit  func(*helmv2.HelmRelease, *plan.Desired)
		reset bool
	}{
		"nothing":            {func(*helmv2.HelmRelease, *plan.Desired) {}, false},
		"Flux's suffix":      {func(hr *helmv2.HelmRelease, _ *plan.Desired) { hr.Status.LastAttemptedRevision = "2.0.0+0123456789ab" }, false},
		"a mismatched reset": {reset("earlier"), false},
		"a reset":            {reset("now"), true},
		"the spec":           {func(hr *helmv2.HelmRelease, _ *plan.Desired) { hr.Generation++ }, true},
		"the version":        {func(_ *helmv2.HelmRelease, d *plan.Desired) { d.Chart.Version = "2.0.1" }, true},
		"the digest":         {func(_ *helmv2.HelmRelease, d *plan.Desired) { d.Chart.OCIDigest = "sha256:f" }, true},
		"the values":         {func(_ *helmv2.HelmRelease, d *plan.Desired) { d.Values = "w" }, true},
	} {
		t.Run(name, func(t *testing.T) {
			hr, desired := helmRelease(t, "", ""), attempted
			plan.Begin(hr, desired)
			hr.Status.UpgradeFailures = 2
			test.edit(hr, &desired)
			plan.Begin(hr, desired)
			if got := hr.Status.UpgradeFailures == 0; got != test.reset {
				t.Errorf("reset = %t, want %t", got, test.reset)
			}
			hr.Status.UpgradeFailures = 1
			if plan.Begin(hr, desired); hr.Status.UpgradeFailures != 1 {
				t.Error("the same change reset the counters twice")
			}
		})
	}
}

func TestTargetNames(t *testing.T) {
	long := strings.Repeat("n", 30)
	for spec, name := range map[string]string{
		"":                                       "web",
		"targetNamespace: shop":                  "shop-web",
		"{targetNamespace: a, releaseName: own}": "own",
		// From: printf %s-web NAMESPACE | sha256sum
		"targetNamespace: " + long + long: strings.Repeat("n", 40) + "-2ebc43336d39",
	} {
		if got := plan.TargetOf(helmRelease(t, spec, "")).Name; got != name {
			t.Errorf("%q: got %s, want %s", spec, got, name)
		}
	}
}
