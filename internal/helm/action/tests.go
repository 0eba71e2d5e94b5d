package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Test runs the tests of the newest revision, and notes the result in its labels, if they are ours.
func (r Release) Test(ctx context.Context, last decide.Revision) status.ActionResult {
	how := settings{
		labels: decide.ReleaseLabels{Action: decide.Test}, sensitive: r.mayHoldSecrets(last),
		timeout: r.Object.GetTest().GetTimeout(r.Object.GetTimeout()).Duration,
	}
	return r.act(ctx, how, func(s *session, result *status.ActionResult) error {
		test := action.NewReleaseTesting(s.config)
		test.Namespace = r.Target.Namespace
		test.Timeout = how.timeout
		test.Filters[action.IncludeNameFilter], test.Filters[action.ExcludeNameFilter] = r.testFilters()
		record, err := test.Run(r.Target.Name)
		if record == nil {
			return err
		}
		result.Revision, result.Chart, result.Follows = record.Version, chartName(record), last.MadeBy()
		tests := r.tests(record)
		result.Detail = fmt.Sprintf("%d test hook(s) completed successfully", len(tests))

		labels := last.Labels
		labels.Tests = decide.TestsPassed
		if err != nil {
			failed := func(hook *helmrelease.Hook) bool { return hook.LastRun.Phase == helmrelease.HookPhaseFailed }
			if s.interrupted() || s.store.unsaved != nil || !slices.ContainsFunc(tests, failed) {
				// The tests gave no result that is stored, so they run again and no retry is spent.
				s.store.stored = false
				return err
			}
			labels.Tests = decide.TestsFailed
		}
		if !last.Labelled() {
			return err
		}
		if unlabelled := r.relabel(ctx, labels); unlabelled != nil {
			s.store.stored = false // Without the label they run again too.
			return errors.Join(err, unlabelled)
		}
		return err
	})
}

func (r Release) testFilters() (include, exclude []string) {
	for _, filter := range r.Object.GetTest().GetFilters() {
		if filter.Exclude {
			exclude = append(exclude, filter.Name)
		} else {
			include = append(include, filter.Name)
		}
	}
	return include, exclude
}

// tests returns the test hooks that the spec's filters select.
func (r Release) tests(record *helmrelease.Release) []*helmrelease.Hook {
	include, exclude := r.testFilters()
	return slices.DeleteFunc(slices.Clone(record.Hooks), func(hook *helmrelease.Hook) bool {
		return !slices.Contains(hook.Events, helmrelease.HookTest) || slices.Contains(exclude, hook.Name) ||
			len(include) > 0 && !slices.Contains(include, hook.Name)
	})
}
