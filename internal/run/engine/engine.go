// Package engine is what the controller needs of something that carries out runs.
package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Engine starts runs and watches them. It calls its Wake for a release when one of its runs ends or disappears.
type Engine interface {
	// Start does the engine's own work until ctx ends.
	Start(ctx context.Context) error
	// Submit starts a run. One of that name that exists already counts as started.
	Submit(ctx context.Context, request Request) error
	// Runs returns the runs that were submitted for a release. It may lag behind.
	Runs(ctx context.Context, release types.NamespacedName) ([]Run, error)
	// Find returns one of a release's runs as it is now, with the cause if it has failed, or nil.
	Find(ctx context.Context, release types.NamespacedName, name string) (*Run, error)
	// Abandon ends a run that is stuck, or no longer wanted.
	Abandon(ctx context.Context, name string) error
	// Finished returns the finished runs of every release that the engine stores. It is asked often, so it
	// answers from memory, with nothing if that is not filled yet. Runs that are being deleted are left out.
	Finished() []Finished
	// Delete removes a finished run with its pods. One that is gone, or has another UID by now, counts as removed.
	Delete(ctx context.Context, run Finished) error
}

// Wake asks the controller to look at a release again.
type Wake func(release types.NamespacedName)

// Request describes a run to start.
type Request struct {
	Name     string
	Release  types.NamespacedName
	Pipeline string
	// Pin is the revision of the source, for a release. Revision is the Helm revision, for a rollback.
	Pin      string
	Revision int
	// ValuesFiles pins those of a release. The run gets them from its ReleaseRun.
	ValuesFiles []v1alpha1.ValuesFile
	// Timeout is the engine's deadline for the run and each of its Tasks, or 0 for none.
	// The steps' own time-outs, and the controller's, come well before it.
	Timeout time.Duration
	// Shard, if set, goes in the run's label names.ShardLabel.
	Shard string
	// EventsAddr is the controller's --events-addr.
	EventsAddr string
	// Placement is for the run's pods, if it has any.
	Placement Placement
	// Compact asks for all the steps in one container. An engine does so only where nothing is lost by it.
	Compact bool
	// RecordsVersion is the resourceVersion at which the controller has listed the release's Helm records, or "".
	RecordsVersion string
	// Record is the run's ReleaseRun, if it has one.
	Record *v1alpha1.ReleaseRun
}

// Env returns the variables for each of the run's containers. With them our steps know their run,
// even in a team's Pipeline that passes nothing on.
func (r Request) Env() []corev1.EnvVar {
	env := []corev1.EnvVar{
		{Name: "HELMRUN_RUN", Value: r.Name},
		{Name: "HELMRUN_SHARD", Value: r.Shard},
		{Name: "HELMRUN_EVENTS_ADDR", Value: r.EventsAddr},
	}
	return slices.DeleteFunc(env, func(variable corev1.EnvVar) bool { return variable.Value == "" })
}

// Run is the state of a run.
type Run struct {
	Name      string
	Done      bool
	Succeeded bool
	// Ended is when a run that is done has ended. It is zero if the engine does not tell.
	Ended time.Time
	// Message says why the run failed.
	Message string
	// Obstacle says why a pod of a live run can't start. Only Find sets it.
	Obstacle string
}

// Finished is a run that has ended, and that takes up room until it is deleted.
type Finished struct {
	Name      string
	UID       types.UID
	Release   types.NamespacedName
	Shard     string
	Succeeded bool
	Ended     time.Time
}

// Submitted says whether the run's name is one that RunName gives. A copy that was started by hand bears
// the labels of the controller's runs, but not such a name.
func (f Finished) Submitted() bool {
	rest, ok := strings.CutPrefix(f.Name, names.RunStem(f.Release.Name)+"-")
	return ok && sumAndAttempt.MatchString(rest)
}

var sumAndAttempt = regexp.MustCompile(`^[0-9a-f]{8}-[1-9][0-9]*$`)

// RunName is the same whenever it is computed, so that an attempt can't be started twice.
func RunName(hr *helmv2.HelmRelease, attempt int) string {
	return prefix(hr) + strconv.Itoa(attempt)
}

// Attempt returns the attempt in the name of one of hr's runs, or 0 for any other name.
func Attempt(hr *helmv2.HelmRelease, name string) int {
	number, ours := strings.CutPrefix(name, prefix(hr))
	attempt, err := strconv.Atoi(number)
	if !ours || err != nil || attempt < 0 {
		return 0
	}
	return attempt
}

func prefix(hr *helmv2.HelmRelease) string {
	sum := sha256.Sum256([]byte(hr.UID))
	return fmt.Sprintf("%s-%x-", names.RunStem(hr.Name), sum[:4])
}
