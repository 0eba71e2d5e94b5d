// Package engine is what the controller needs of something that carries out runs.
package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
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
	// Abandon ends a run that has an obstacle.
	Abandon(ctx context.Context, name string) error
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
	// Timeout ends a run that is stuck. The steps' own time-outs come well before it.
	Timeout time.Duration
}

// Run is the state of a run.
type Run struct {
	Name      string
	Done      bool
	Succeeded bool
	// Message says why the run failed.
	Message string
	// Obstacle says why a pod of a live run can't start. Only Find sets it.
	Obstacle string
}

// maxStem leaves room in 63 characters for the attempt, and for what an engine adds in the names of pods.
const maxStem = 28

// RunName is the same whenever it is computed, so that an attempt can't be started twice.
func RunName(hr *helmv2.HelmRelease, attempt int) string {
	return prefix(hr) + strconv.Itoa(attempt)
}

// Attempt returns the attempt in the name of one of hr's runs, or 0 for any other name.
func Attempt(hr *helmv2.HelmRelease, name string) int {
	number, ours := strings.CutPrefix(name, prefix(hr))
	attempt, err := strconv.Atoi(number)
	if !ours || err != nil {
		return 0
	}
	return attempt
}

func prefix(hr *helmv2.HelmRelease) string {
	stem := strings.ReplaceAll(hr.Name[:min(len(hr.Name), maxStem)], ".", "-")
	sum := sha256.Sum256([]byte(hr.UID))
	return fmt.Sprintf("%s-%x-", strings.TrimRight(stem, "-"), sum[:4])
}
