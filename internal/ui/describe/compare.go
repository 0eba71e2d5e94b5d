package describe

import (
	"context"
	"errors"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// maxComparison is the size from which a diff loses lines of its longest objects.
const maxComparison = 1 << 20

// Comparison is a diff between two revisions, with secret values masked.
type Comparison struct {
	From, To int
	Summary  string
	Diff     string
}

// Records are a release's Helm records, read with the user's own permissions.
type Records struct {
	home    *kube.Cluster
	helm    action.Release
	history decide.History
	mask    *redact.Masker
}

// OpenRecords lists hr's records.
func OpenRecords(ctx context.Context, home *kube.Cluster, hr *helmv2.HelmRelease) (*Records, error) {
	helm, err := reach(ctx, home, hr)
	if err != nil {
		return nil, err
	}
	r := &Records{home: home, helm: helm, mask: redact.New()}
	r.helm.Redact = r.mask.Add
	r.history, err = ownHistory(ctx, home, r.helm)
	return r, err
}

// Compare returns the changes from one revision to another.
func (r *Records) Compare(ctx context.Context, from, to int) (Comparison, error) {
	now, err := r.learnSecrets(ctx, from, to)
	if err != nil {
		return Comparison{}, err
	}
	changes, err := r.helm.Compare(ctx, r.history, r.history.Content(from).Number, r.history.Content(to).Number, now)
	return r.comparison(from, to, changes, diff.CountObjects(changes), err)
}

// LastGood returns the revision to which a rollback goes by default, or 0 if there is none.
func (r *Records) LastGood() int {
	revision, _ := r.history.ChooseRollback(r.helm.Object, 0)
	return revision
}

// PreviewRollback returns what a rollback to a revision would change.
func (r *Records) PreviewRollback(ctx context.Context, to int, helmrunNamespace string) (Comparison, error) {
	to, err := r.history.ChooseRollback(r.helm.Object, to)
	if err != nil {
		return Comparison{}, err
	}
	now, err := r.learnSecrets(ctx, to)
	if err != nil {
		return Comparison{}, err
	}
	// The policy says which kinds are kept.
	if r.helm.Policy, err = policy.LoadIfReadable(ctx, r.home.Client, helmrunNamespace); err != nil {
		return Comparison{}, err
	}
	preview, err := r.helm.PreviewRollback(ctx, r.history, to, now)
	return r.comparison(preview.Against, to, preview.Changes, diff.Summary(preview.Changes), err)
}

// ChartDefaults returns the values of the installed chart, and that chart as name@version. It has none of subcharts.
func (r *Records) ChartDefaults(ctx context.Context) (map[string]any, string, error) {
	record, _, err := r.helm.Deployed(ctx)
	if record == nil {
		return nil, "", err
	}
	if record.Revision > 1 && r.helm.Object.GetUpgrade().PreserveValues {
		return nil, "", errors.New("with spec.upgrade.preserveValues, they can't be told from earlier values")
	}
	// An upgrade that preserves values stores the earlier ones, Secrets' too, as if they were the chart's.
	defaults := record.Chart.Values
	for _, revision := range r.history {
		given, err := r.helm.Values(ctx, revision.Number)
		if err != nil {
			return nil, "", err
		}
		defaults = values.Without(defaults, given)
	}
	return defaults, chart(record.Chart.Name(), record.Chart.Metadata.Version), nil
}

// ValuesFiles returns those that the release was last installed or upgraded with, as far as a copy is kept.
func (r *Records) ValuesFiles(ctx context.Context) ([]valuesfile.File, error) {
	return r.helm.ValuesFiles(ctx)
}

// learnSecrets gives the mask all that these revisions and the newest may have from Secrets.
// It returns the desired values.
func (r *Records) learnSecrets(ctx context.Context, revisions ...int) (values.Composed, error) {
	hr := r.helm.Object
	now, err := r.helm.ComposeWithoutSources(ctx, r.home.Client, 0)
	if err != nil {
		// Then no value is known to be public, and the diff hides more.
		now = values.Composed{FromSecret: true, Sources: values.SourcesInSpec(hr)}
	}
	var compared decide.History
	for _, number := range revisions {
		if r.history.Content(number).Number == 0 {
			return now, fmt.Errorf("release %s has no revision %d. It has: %s", r.helm.Target, number, r.history)
		}
		compared = append(compared, r.history.Content(number))
	}
	former, err := r.helm.FormerSecrets(ctx, now, append(compared, r.history...))
	r.mask.Add(append(former, now.Secrets...)...)
	return now, err
}

func (r *Records) comparison(from, to int, changes []diff.Change, summary string, err error) (Comparison, error) {
	if err != nil {
		// Not wrapped, so that only the masked text can be shown.
		return Comparison{}, fmt.Errorf("comparing the revisions: %s", r.mask.String(err.Error()))
	}
	var text strings.Builder
	err = diff.Write(&text, changes, diff.Options{Mask: r.mask.String, MaxBytes: maxComparison})
	return Comparison{From: from, To: to, Summary: summary, Diff: text.String()}, err
}
