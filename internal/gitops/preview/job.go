package preview

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/validate"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// job is one release on one side, with all that can be known of it without its chart.
type job struct {
	session *Session
	side    *side
	release *gitops.Release
	hr      *helmv2.HelmRelease
	target  releaseref.Target
	request *source.Request
	values  values.Composed
	// unread holds a digest of what is encrypted and has no placeholder, by the name of its object or values file.
	unread map[string]string
	// valuesAreIncomplete says that an entry of valuesFrom could not be read, and is left out.
	valuesAreIncomplete bool
	// secrets is nil if nothing in the release came from a Secret.
	secrets  *secrets
	warnings []string
	// err is why it can't be rendered.
	err error

	// chart and described are set by fetch.
	chart     *loadedChart
	described artifact.Chart
}

// prepare returns nil if the side has no such release.
func (s *Session) prepare(ctx context.Context, d *side, key client.ObjectKey) *job {
	release := d.releases[key]
	if release == nil {
		return nil
	}
	j := &job{
		session: s,
		side:    d,
		release: release,
		hr:      release.HelmRelease,
		target:  releaseref.TargetOf(release.HelmRelease),
	}
	// A mistake in its dependencies is among the repository's problems already.
	_, reported := dependson.Objects(j.hr)
	// One in its values files fails it below.
	_, badFiles := valuesfile.Refs(j.hr)
	if err := validate.Check(j.hr); err != nil && reported == nil && badFiles == nil {
		j.warnings = append(j.warnings, "helmrun's controller would refuse it: "+err.Error())
	}
	var err error
	if j.request, err = s.sources.Request(ctx, d.files, j.hr); err == nil {
		j.warnings = append(j.warnings, j.request.Skipped...)
	}
	j.err = errors.Join(err, j.compose(ctx))
	return j
}

// inputs digests all that the objects depend on, beside the chart and the Session's options.
func (j *job) inputs() string {
	spec := j.hr.Spec
	// The values are there as composed, and the chart is known by other means.
	spec.Chart, spec.ChartRef, spec.Values, spec.ValuesFrom = nil, nil, nil, nil
	return digest(j.hr.Namespace, j.hr.Name, spec, values.Composed{Values: j.values.Values})
}

func digest(parts ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(parts) // All of it was decoded from JSON.
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// same says whether two sides' jobs must render alike, which takes no download to tell.
func same(ctx context.Context, before, after *job) bool {
	if before == nil || after == nil || before.err != nil || after.err != nil || before.inputs() != after.inputs() ||
		digest(before.unread) != digest(after.unread) {
		return false
	}
	oldChart, oldErr := before.request.Key(ctx)
	newChart, newErr := after.request.Key(ctx)
	return oldErr == nil && newErr == nil && oldChart == newChart
}

// desiredLabels returns the labels of a revision that is made from the job. It needs the chart.
func (j *job) desiredLabels() decide.ReleaseLabels { return j.values.Desired(j.described).Labels(j.hr) }

func (j *job) mask() *redact.Masker {
	if j.secrets == nil {
		return nil
	}
	return j.secrets.mask
}

// shown is the release's namespace and name, which a Secret's value may have been put in.
func (j *job) shown() client.ObjectKey {
	return client.ObjectKey{Namespace: j.side.mask.String(j.hr.Namespace), Name: j.side.mask.String(j.hr.Name)}
}

func (j *job) say(text string) string {
	return j.side.say(fmt.Sprintf("%s: HelmRelease %s/%s: %s",
		j.release.Origin.Position, j.hr.Namespace, j.hr.Name, j.mask().String(text)))
}

// fail reports an error, if there is one.
func (j *job) fail(err error) bool {
	if err != nil {
		j.session.errorf("%s", j.say(err.Error()))
	}
	return err != nil
}

func (j *job) warn() {
	for _, warning := range j.warnings {
		j.session.warnf("%s", j.say(warning))
	}
}

func (j *job) masked(text string) string { return j.side.mask.String(j.mask().String(text)) }
