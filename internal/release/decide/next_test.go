package decide_test

import (
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/postrenderdigest"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

var (
	now  = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	want = decide.Desired{Chart: artifact.Chart{Name: "web", Version: "2.0.0"}, Values: "sha256:new"}
	old  = decide.Desired{Chart: artifact.Chart{Name: "web", Version: "1.0.0"}, Values: "sha256:new"}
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
	state decide.State
	of    *decide.Desired
	edit  func(*decide.Revision)
}

func labelled(edit func(*decide.ReleaseLabels)) func(*decide.Revision) {
	return func(r *decide.Revision) { edit(&r.Labels) }
}

func history(hr *helmv2.HelmRelease, oldestFirst []rev) decide.History {
	var h decide.History
	for i, r := range oldestFirst {
		revision := decide.Revision{
			Number:    i + 1,
			State:     r.state,
			Updated:   now.Add(-time.Minute),
			Namespace: "shop",
			ChartName: "web",
		}
		if r.of != nil {
			revision.Labels = r.of.Labels(hr)
			revision.Labels.Revision, revision.Labels.Action, revision.Labels.Force = i+1, decide.Upgrade, ""
		}
		if r.edit != nil {
			r.edit(&revision)
		}
		h = append(decide.History{revision}, h...)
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
		inSync   = rev{state: decide.Deployed, of: &want}
		behind   = rev{state: decide.Deployed, of: &old}
		replaced = rev{state: decide.Superseded, of: &old}
		failed   = rev{
			decide.Failed,
			&want,
			labelled(func(s *decide.ReleaseLabels) { s.FailureReason = decide.ReasonFailed }),
		}
		testsFailed = rev{
			decide.Deployed,
			&want,
			labelled(func(s *decide.ReleaseLabels) { s.Tests = decide.TestsFailed }),
		}
		matching = rev{decide.Deployed, nil, func(r *decide.Revision) { r.Matches = true }}
		cutShort = func(action decide.ActionType) rev {
			return rev{
				decide.Failed,
				&want,
				labelled(
					func(s *decide.ReleaseLabels) { s.Action, s.FailureReason = action, decide.ReasonInterrupted },
				),
			}
		}
		longAgo = func(r *decide.Revision) { r.Updated = now.Add(-6 * time.Minute) }
	)
	fluxDigests := func() string {
		_, commonMetadata := postrenderdigest.Of(helmRelease(t, patched, ""))
		return "observedCommonMetadataDigest: " + commonMetadata
	}()
	tests := []struct {
		name, spec, status string
		history            []rev
		force, unlocked    bool
		actionType         decide.ActionType
		// detail is in the action's reason, target or phrase.
		detail   string
		revision int
	}{
		{name: "absent", actionType: decide.Install},
		{
			name:       "uninstalled with its history kept",
			history:    []rev{{state: decide.Uninstalled, of: &want}},
			actionType: decide.Install,
		},
		{
			name:       "absent and out of retries",
			status:     installFailed,
			actionType: decide.Refuse,
			detail:     "RetriesExceeded",
		},
		{name: "absent, out of retries and forced", status: installFailed, force: true, actionType: decide.Install},
		{
			name:       "absent with a retry left",
			spec:       "install: {remediation: {retries: 1}}",
			status:     installFailed,
			actionType: decide.Install,
		},
		{
			name:       "absent with unlimited retries",
			spec:       "install: {remediation: {retries: -1}}",
			status:     "{installFailures: 99}",
			actionType: decide.Install,
		},

		{name: "in sync", history: []rev{inSync}, actionType: decide.None},
		{name: "in sync after an old failure", status: upgradeFailed, history: []rev{inSync}, actionType: decide.None},
		{name: "forced", history: []rev{inSync}, force: true, actionType: decide.Upgrade},
		{
			name:       "forced, done, and the status lost",
			force:      true,
			actionType: decide.None,
			history: []rev{
				{
					decide.Deployed,
					&want,
					labelled(func(s *decide.ReleaseLabels) { s.Force = decide.ShortDigest("now") }),
				},
			},
		},
		{name: "new chart", history: []rev{behind}, actionType: decide.Upgrade, detail: "chart"},
		{
			name:       "moved tag",
			actionType: decide.Upgrade,
			detail:     "chart",
			history: []rev{
				{
					state: decide.Deployed,
					of: &decide.Desired{
						Chart:  artifact.Chart{Name: "web", Version: "2.0.0", OCIDigest: "sha256:a"},
						Values: want.Values,
					},
				},
			},
		},
		{
			name:       "new values",
			history:    []rev{{state: decide.Deployed, of: &decide.Desired{Chart: want.Chart, Values: "x"}}},
			actionType: decide.Upgrade,
			detail:     "values",
		},
		{
			name:       "new metadata",
			spec:       patched,
			history:    []rev{{decide.Deployed, &want, labelled(func(s *decide.ReleaseLabels) { s.PostRender = "" })}},
			actionType: decide.Upgrade,
			detail:     "post-renderers",
		},
		{
			name:       "rolled back and out of retries",
			status:     upgradeFailed,
			history:    []rev{behind},
			actionType: decide.Refuse,
			detail:     "RetriesExceeded",
		},
		{
			name:       "rolled back with a retry left",
			spec:       oneRetry,
			status:     upgradeFailed,
			history:    []rev{behind},
			actionType: decide.Upgrade,
		},

		{name: "untested", spec: "test: {enable: true}", history: []rev{inSync}, actionType: decide.Test},
		{
			name:       "tested",
			spec:       "test: {enable: true}",
			actionType: decide.None,
			history: []rev{
				{decide.Deployed, &want, labelled(func(s *decide.ReleaseLabels) { s.Tests = decide.TestsPassed })},
			},
		},
		{
			name:       "tests failed",
			spec:       "test: {enable: true}",
			status:     upgradeFailed,
			history:    []rev{testsFailed},
			actionType: decide.Refuse,
			detail:     "RetriesExceeded",
		},
		{
			name:       "tests failed and are ignored",
			spec:       "test: {enable: true, ignoreFailures: true}",
			history:    []rev{testsFailed},
			actionType: decide.None,
		},
		{name: "tests failed and are off", history: []rev{testsFailed}, actionType: decide.None},
		{
			name:       "tests failed, ignored but not by the remediation",
			status:     upgradeFailed,
			history:    []rev{replaced, testsFailed},
			actionType: decide.Rollback,
			revision:   1,
			spec: "{test: {enable: true, ignoreFailures: true}, " +
				"upgrade: {remediation: {retries: 1, ignoreTestFailures: false}}}",
		},

		{
			name:       "failed install, by default",
			status:     installFailed,
			history:    []rev{failed},
			actionType: decide.Refuse,
			detail:     "RetriesExceeded",
		},
		{
			name:       "failed install with a retry",
			spec:       "install: {remediation: {retries: 1}}",
			status:     installFailed,
			history:    []rev{failed},
			actionType: decide.Purge,
		},
		{
			name:       "failed install, last failure remediated",
			spec:       "install: {remediation: {remediateLastFailure: true}}",
			status:     installFailed,
			history:    []rev{failed},
			actionType: decide.Purge,
		},
		{
			name:       "failed install, retried as an upgrade",
			spec:       "install: {strategy: {name: RetryOnFailure}}",
			status:     installFailed,
			history:    []rev{failed},
			actionType: decide.Upgrade,
		},
		{
			name:       "failed upgrade, by default",
			status:     upgradeFailed,
			history:    []rev{behind, failed},
			actionType: decide.Refuse,
			detail:     "RetriesExceeded",
		},
		{
			name:       "failed upgrade, forced",
			status:     upgradeFailed,
			history:    []rev{behind, failed},
			force:      true,
			actionType: decide.Upgrade,
		},
		{
			name:       "failed upgrade, counters reset",
			status:     "{lastAttemptedReleaseAction: upgrade}",
			history:    []rev{behind, failed},
			actionType: decide.Upgrade,
		},
		{
			name:       "failed upgrade with a retry",
			spec:       oneRetry,
			status:     upgradeFailed,
			history:    []rev{behind, failed},
			actionType: decide.Rollback,
			revision:   1,
		},
		{name: "last failed upgrade is remediated where there are retries", spec: oneRetry, status: failedTwice,
			history: []rev{replaced, failed, behind, failed}, actionType: decide.Rollback, revision: 3},
		{
			name:       "last failed upgrade is left on request",
			spec:       "upgrade: {remediation: {retries: 1, remediateLastFailure: false}}",
			status:     failedTwice,
			history:    []rev{behind, failed},
			actionType: decide.Refuse,
			detail:     "RetriesExceeded",
		},
		{
			name:       "failed upgrade, uninstall strategy",
			spec:       "upgrade: {remediation: {retries: 1, strategy: uninstall}}",
			status:     upgradeFailed,
			history:    []rev{behind, failed},
			actionType: decide.Purge,
		},
		{
			name:       "nothing to roll back to",
			spec:       oneRetry,
			status:     upgradeFailed,
			history:    []rev{failed, failed},
			actionType: decide.Refuse,
			detail:     "MissingRollbackTarget",
		},
		{
			name:       "a failure that Helm has marked superseded is no target",
			spec:       oneRetry,
			status:     upgradeFailed,
			actionType: decide.Rollback,
			revision:   1,
			history:    []rev{replaced, {decide.Superseded, &want, failed.edit}, failed},
		},
		{
			name:       "a revision whose tests failed is no target",
			spec:       oneRetry,
			status:     upgradeFailed,
			actionType: decide.Rollback,
			revision:   1,
			history:    []rev{replaced, {decide.Superseded, &want, testsFailed.edit}, failed},
		},
		{
			name:       "failed rollback, out of retries",
			spec:       oneRetry,
			status:     failedTwice,
			actionType: decide.Refuse,
			detail:     "RetriesExceeded",
			history: []rev{
				behind,
				failed,
				{
					decide.Failed,
					&old,
					labelled(
						func(s *decide.ReleaseLabels) {
							s.Action, s.FailureReason = decide.Rollback,
								decide.ReasonFailed
						},
					),
				},
			},
		},

		{name: "interrupted install", history: []rev{cutShort(decide.Install)}, actionType: decide.Install},
		{
			name:       "interrupted upgrade",
			spec:       oneRetry,
			status:     upgradeFailed,
			history:    []rev{behind, cutShort(decide.Upgrade)},
			actionType: decide.Upgrade,
		},
		{
			name:       "interrupted rollback",
			spec:       oneRetry,
			status:     upgradeFailed,
			history:    []rev{behind, failed, cutShort(decide.Rollback)},
			actionType: decide.Rollback,
			revision:   1,
		},
		{
			name:       "our pending record",
			history:    []rev{{state: decide.PendingUpgrade, of: &want}},
			actionType: decide.Repair,
		},
		{
			name:       "our pending record, with no lock to be had",
			history:    []rev{{state: decide.PendingUpgrade, of: &want}},
			unlocked:   true,
			actionType: decide.Wait,
		},
		{
			name:       "a young pending record of the CLI's",
			history:    []rev{inSync, {state: decide.PendingUpgrade}},
			actionType: decide.Wait,
		},
		{
			name:       "an old pending record of the CLI's",
			history:    []rev{inSync, {decide.PendingUpgrade, nil, longAgo}},
			actionType: decide.Repair,
		},
		{
			name:       "our unfinished removal",
			actionType: decide.Uninstall,
			detail:     "shop/web",
			history: []rev{
				{
					decide.Uninstalling,
					&want,
					labelled(func(s *decide.ReleaseLabels) { s.FailureReason = decide.ReasonUninstalled }),
				},
			},
		},
		{
			name:       "the CLI is removing our revision",
			history:    []rev{{state: decide.Uninstalling, of: &want}},
			actionType: decide.Wait,
		},
		{
			name:       "the CLI left our revision uninstalling",
			history:    []rev{{decide.Uninstalling, &want, longAgo}},
			actionType: decide.Uninstall,
		},

		{name: "the CLI's release matches", history: []rev{matching}, actionType: decide.Adopt},
		{name: "the CLI's release differs", history: []rev{{state: decide.Deployed}}, actionType: decide.Upgrade},
		{
			name:       "the CLI's release matches but lacks the metadata",
			spec:       patched,
			history:    []rev{matching},
			actionType: decide.Upgrade,
		},
		{
			name:       "the CLI's release failed",
			history:    []rev{{decide.Failed, nil, matching.edit}},
			actionType: decide.Upgrade,
		},
		{
			name:       "the CLI rolled back, and copied our stamp",
			actionType: decide.Upgrade,
			detail:     "someone else",
			history: []rev{
				inSync,
				{decide.Deployed, &want, labelled(func(s *decide.ReleaseLabels) { s.Revision = 1 })},
			},
		},
		{
			name:       "Flux's release matches, metadata and all",
			spec:       patched,
			status:     byFlux + fluxDigests,
			history:    []rev{matching},
			actionType: decide.Adopt,
		},
		{
			name:       "Flux's release has metadata that was since removed",
			status:     byFlux + fluxDigests,
			history:    []rev{matching},
			actionType: decide.Upgrade,
		},
		{
			name:       "Flux's stalled release stays stalled",
			status:     byFlux + "lastAttemptedReleaseAction: install\ninstallFailures: 1",
			history:    []rev{{state: decide.Failed}},
			actionType: decide.Refuse,
			detail:     "RetriesExceeded",
		},
		{
			name:       "another HelmRelease's",
			history:    []rev{{decide.Deployed, nil, func(r *decide.Revision) { r.ConflictingOwner = "shop/first" }}},
			actionType: decide.Refuse,
			detail:     "belongs to HelmRelease shop/first",
		},

		{name: "renamed", spec: "releaseName: new", status: byFlux, actionType: decide.Uninstall, detail: "shop/web"},
		{
			name:       "stored elsewhere",
			spec:       "storageNamespace: new",
			status:     byFlux,
			actionType: decide.Uninstall,
			detail:     "shop/web",
		},
		{
			name:       "moved to another namespace",
			spec:       "{releaseName: web, targetNamespace: new}",
			actionType: decide.Uninstall,
			detail:     "shop/web",
			history: []rev{
				{decide.Deployed, &want, labelled(func(s *decide.ReleaseLabels) { s.Namespace = "shop" })},
			},
		},
		{
			name:       "a stranger's release of that name is for another namespace",
			spec:       "{releaseName: web, targetNamespace: new}",
			history:    []rev{matching},
			actionType: decide.Refuse,
			detail:     "already stores",
		},
		{
			name:       "another chart",
			history:    []rev{{state: decide.Deployed, of: &decide.Desired{Chart: artifact.Chart{Name: "other"}}}},
			actionType: decide.Uninstall,
		},
		{
			name:       "another chart, in place",
			spec:       "upgrade: {chartNameChangeStrategy: InPlaceUpdate}",
			actionType: decide.Upgrade,
			history:    []rev{{state: decide.Deployed, of: &decide.Desired{Chart: artifact.Chart{Name: "other"}}}},
		},
		{name: "a stranger's release of another chart is never uninstalled", actionType: decide.Upgrade,
			history: []rev{{decide.Deployed, nil, func(r *decide.Revision) { r.ChartName = "other" }}}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			hr := helmRelease(t, test.spec, test.status)
			if test.force {
				hr.Annotations = map[string]string{
					meta.ReconcileRequestAnnotation: "now",
					meta.ForceRequestAnnotation:     "now",
				}
			}
			got := decide.Next(
				decide.Input{
					Release:  hr,
					Want:     want,
					History:  history(hr, test.history),
					Now:      now,
					Unlocked: test.unlocked,
				},
			)
			detail := got.Why + got.Target.String()
			if got.Failure != nil {
				detail += string(got.Failure.Reason)
			}
			if got.Type != test.actionType || got.Revision != test.revision || !strings.Contains(detail, test.detail) {
				t.Errorf("got %s to revision %d (%s), want %s to revision %d (%s)",
					got.Type, got.Revision, detail, test.actionType, test.revision, test.detail)
			}
		})
	}
}

func TestBeginResetsTheCounters(t *testing.T) {
	const digest = "sha256:0123456789abcdef"
	attempted := decide.Desired{Chart: artifact.Chart{Name: "web", Version: "2.0.0", OCIDigest: digest}, Values: "v"}
	reset := func(requestedAt string) func(*helmv2.HelmRelease, *decide.Desired) {
		return func(hr *helmv2.HelmRelease, _ *decide.Desired) {
			hr.Annotations = map[string]string{
				meta.ReconcileRequestAnnotation: requestedAt,
				helmv2.ResetRequestAnnotation:   "now",
			}
		}
	}
	for name, test := range map[string]struct {
		edit  func(*helmv2.HelmRelease, *decide.Desired)
		reset bool
	}{
		"nothing": {func(*helmv2.HelmRelease, *decide.Desired) {}, false},
		"Flux's suffix": {func(hr *helmv2.HelmRelease, _ *decide.Desired) {
			hr.Status.LastAttemptedRevision = "2.0.0+0123456789ab"
		}, false},
		"a mismatched reset": {reset("earlier"), false},
		"a reset":            {reset("now"), true},
		"the spec":           {func(hr *helmv2.HelmRelease, _ *decide.Desired) { hr.Generation++ }, true},
		"the version":        {func(_ *helmv2.HelmRelease, d *decide.Desired) { d.Chart.Version = "2.0.1" }, true},
		"the digest":         {func(_ *helmv2.HelmRelease, d *decide.Desired) { d.Chart.OCIDigest = "sha256:f" }, true},
		"the values":         {func(_ *helmv2.HelmRelease, d *decide.Desired) { d.Values = "w" }, true},
	} {
		t.Run(name, func(t *testing.T) {
			hr, desired := helmRelease(t, "", ""), attempted
			decide.Begin(hr, desired)
			hr.Status.UpgradeFailures = 2
			test.edit(hr, &desired)
			decide.Begin(hr, desired)
			if got := hr.Status.UpgradeFailures == 0; got != test.reset {
				t.Errorf("reset = %t, want %t", got, test.reset)
			}
			hr.Status.UpgradeFailures = 1
			if decide.Begin(hr, desired); hr.Status.UpgradeFailures != 1 {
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
		if got := releaseref.TargetOf(helmRelease(t, spec, "")).Name; got != name {
			t.Errorf("%q: got %s, want %s", spec, got, name)
		}
	}
}
