package release

import (
	"context"
	"errors"
	"strings"

	"github.com/helmrun/helmrun/internal/health"
)

// Await waits, for as long as the spec's time-out, until the objects of a revision are ready.
// If they are not, it also returns the events and logs that show why.
func (r Release) Await(ctx context.Context, revision int) (evidence string, err error) {
	record, err := r.record(ctx, revision)
	if err != nil {
		return "", err
	}
	objects, err := r.objects(record)
	if err != nil {
		return "", err
	}
	checker, err := r.checker()
	if err != nil {
		return "", err
	}
	within, cancel := context.WithTimeout(ctx, r.Object.GetTimeout().Duration)
	defer cancel()
	err = checker.Wait(within, refsOfObjects(objects), health.Options{Jobs: true, Progress: func(unready []health.State) {
		var lines []string
		for _, state := range unready {
			lines = append(lines, state.String()+" "+state.Message)
		}
		r.Log.Progressf("%s", strings.Join(lines, "\n"))
	}})
	if failed, ok := errors.AsType[*health.UnreadyError](err); ok && ctx.Err() == nil {
		evidence = checker.Evidence(ctx, failed.Unready, true)
	}
	return evidence, err
}
