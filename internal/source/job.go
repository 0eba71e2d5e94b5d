package source

import (
	"context"
	"errors"
	"fmt"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/limit"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// job gets one want from one session.
type job struct {
	*want
	session *session
	get     getter
	lister  client.Reader
	// recheck keeps a chart from being taken out of the cache, where it would skip the check of its signatures.
	recheck bool

	// A Task's job has one of these, and neither get nor lister. repository is asked for each dependency.
	request    *ChartRequest
	repository func(url string) (Repository, error)

	// Only a Client's job has these. view is the ID of the Files that get and lister read.
	view  string
	local *localTree
	// digestOnly makes assemble download nothing, and yield no archive but a key of the files.
	digestOnly bool
}

// located is a revision that has been found, cheaply, and not yet downloaded.
type located struct {
	// id covers the revision, and the credentials and keys that it is fetched with.
	id string
	// content is id without the credentials. It is empty if the source may change the bytes and not say so.
	content string
	// download returns the chart as the source has it. It need not set the chart's name and version.
	download downloader
	// admit refuses a pin that only the chart itself shows to be out of range. It may be nil.
	admit func(context.Context, artifact.Chart) error
}

type downloader func(context.Context) (built, error)

// built is a chart and its archive, which is shared and must not be changed.
type built struct {
	key     string
	chart   artifact.Chart
	archive []byte
	// Only a poll sets answer.
	answer Answer
	// unreadable is why a values file that is there can't be used.
	unreadable error
}

// run gets the chart. If that would be the one with the key known, it returns only the key.
// So it does beside the error, if the chart was found and could not be downloaded or built.
func (j *job) run(ctx context.Context, known string) (_ built, err error) {
	// As in once, for the parsers that read a spec or a Secret outside any exchange.
	defer func() {
		if fault := recover(); fault != nil {
			err = j.fail(failure.SourceNotReady, fmt.Errorf("its data could not be read: %v", fault))
		}
	}()
	found, err := j.locate(ctx)
	if err != nil {
		return built{}, j.fail(failure.SourceNotReady, err)
	}
	key := digestOf(j.recipe, found.id)
	if key == known {
		return built{key: key}, nil
	}
	b, err := j.obtain(ctx, key, func(ctx context.Context) (built, error) { return j.build(ctx, found) })
	if err != nil {
		return built{key: key}, j.fail(failure.ArtifactFailed, err)
	}
	if found.admit != nil {
		err = found.admit(ctx, b.chart)
	}
	if j.Held != nil && *j.Held != (installed{b.chart.Name, b.chart.Version}) {
		err = errSuspended
	}
	if err != nil {
		return built{}, j.fail(failure.SourceNotReady, err)
	}
	return b, nil
}

func (j *job) locate(ctx context.Context) (located, error) {
	o := j.Origin
	switch {
	case j.request != nil:
		return j.locateInHelmRepository(ctx, *j.request)
	case o.Git != nil:
		return j.locateInGit(ctx)
	case o.Bucket != nil:
		return j.locateInBucket(ctx)
	case o.Ref.Kind == sourcev1.ExternalArtifactKind:
		return j.locateExternal(ctx)
	}
	v, err := j.get.verifiers(ctx, j.Checks)
	if err != nil {
		return located{}, err
	}
	if o.OCI != nil {
		return j.locateInOCIRepository(ctx, v)
	}
	repository, err := j.get.repository(ctx, o.Ref.Namespace, o.Helm)
	if err != nil {
		return located{}, err
	}
	return j.locateInHelmRepository(ctx, ChartRequest{
		Repository: repository, Chart: j.Chart, Version: j.Version, Pin: j.Pin, Verifiers: v, from: j.From,
	})
}

// obtain returns a chart from the cache, or has one caller make it for all that wait.
func (j *job) obtain(ctx context.Context, key string, produce func(context.Context) (built, error)) (built, error) {
	if j.recheck {
		j.session.charts.drop(key)
	}
	if b, ok := j.session.charts.get(key); ok {
		return b, nil
	}
	return once(ctx, j.session, key, func(ctx context.Context) (built, error) {
		defer j.session.forget(key)
		if b, ok := j.session.charts.get(key); ok {
			return b, nil
		}
		b, err := produce(ctx)
		if b.key = key; err == nil {
			j.session.charts.put(b)
		}
		return b, err
	})
}

func (j *job) build(ctx context.Context, found located) (built, error) {
	select {
	case j.session.builds <- struct{}{}:
		defer func() { <-j.session.builds }()
	case <-ctx.Done():
		return built{}, ctx.Err()
	}
	if j.File != "" {
		return j.buildFile(ctx, found)
	}
	b, err := found.download(ctx)
	if err != nil {
		return built{}, err
	}
	if err := j.finish(&b); err != nil {
		return built{}, fmt.Errorf("chart from %s at %s: %w", b.chart.URL, b.chart.Revision, err)
	}
	return b, nil
}

// finish applies a packaged chart's values files, and takes the name and version from the chart itself.
func (j *job) finish(b *built) error {
	if j.Whole {
		return j.finishWhole(b)
	}
	most := j.Origin.Limits.chart()
	if len(j.ValuesFiles) > 0 {
		b.chart.Variant = variant(b.chart.Variant, j.ValuesFiles)
	}
	if len(j.ValuesFiles) > 0 && j.Origin.Helm != nil {
		var err error
		b.archive, err = repack(b.archive, most, nil, func(files archive.Files) error {
			return files.ReplaceValues(j.ValuesFiles, j.IgnoreMissing, files.Read)
		})
		if err != nil {
			return err
		}
	}
	loaded, err := archive.Load(b.archive, most)
	if err != nil {
		return err
	}
	b.chart.Name, b.chart.Version = loaded.Name(), loaded.Metadata.Version
	return nil
}

// repack lets filter change an archive's files, and edit those of the chart in it. Either may be nil.
func repack(data []byte, most limit.Limit, filter, edit func(archive.Files) error) ([]byte, error) {
	files, err := archive.Unpack(data, most)
	if err == nil && filter != nil {
		err = filter(files)
	}
	if err == nil {
		files, err = files.Chart()
	}
	if err == nil && edit != nil {
		err = edit(files)
	}
	if err != nil {
		return nil, err
	}
	return files.Archive()
}

const shortDigest = 12

// variant is stored with releases: a change in how it is made would upgrade them all.
func variant(parts ...any) string { return digestOf(parts...)[:shortDigest] }

// timed bounds one exchange with the source by its spec.timeout.
func timed[T any](ctx context.Context, j *job, exchange func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, j.Origin.Timeout)
	defer cancel()
	return exchange(ctx)
}

// ask puts a question to the source once in each poll.
func ask[T any](ctx context.Context, j *job, key string, exchange func(context.Context) (T, error)) (T, error) {
	return once(ctx, j.session, key, func(ctx context.Context) (T, error) { return timed(ctx, j, exchange) })
}

// fail names the source, gives err a reason, and leaves behind whatever could hold a credential.
func (j *job) fail(reason failure.Reason, err error) error {
	if _, tooLarge := errors.AsType[*limit.Error](err); tooLarge {
		reason = failure.ArtifactFailed
	}
	if _, refused := errors.AsType[pinError](err); refused && j.Held != nil {
		err = errSuspended
	}
	clean := scrub(err)
	if j.Origin.Ref != (ref{}) {
		clean = failure.Errorf("%s: %w", j.subject(), clean)
	}
	described := failure.Of(err, reason)
	if described.Stalled {
		return failure.Stall(described.Reason, "%w", clean)
	}
	return failure.New(described.Reason, "%w", clean)
}

// scrub leaves behind the credentials in err's URLs, and each cause that could hold one.
func scrub(err error) error {
	return failure.Scrub(err, transport.Scrub, append(notPublished(), context.Canceled, errSuspended)...)
}

// pinError is the refusal of a pin.
type pinError string

func (e pinError) Error() string { return string(e) }

// errPin is what every pinError is.
var errPin = errors.New("the pin is refused")

func (pinError) Is(target error) bool { return target == errPin }

func outOfRange(format string, args ...any) error { return pinError(fmt.Sprintf(format, args...)) }
