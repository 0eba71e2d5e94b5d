package monitor

import (
	"math/rand/v2"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/status"
)

const (
	// A paced resync comes within these bounds.
	minResync = 10 * time.Minute
	maxResync = 365 * 24 * time.Hour
	// resyncJitter spreads the releases' resyncs.
	resyncJitter = 0.1
	// intervalsPerRequest leaves half of an idle release's one request an interval to the rest of the controller.
	intervalsPerRequest = 2
	// resyncOverhead is the requests of a resync that are for no object: the policy, the history, the record twice.
	resyncOverhead = 4
	// requestsPerInfluenced is what more such an object may take: two dry runs, its twin's, and lists of autoscalers.
	requestsPerInfluenced = 5
)

// schedule says when a release's objects are read though no watch has seen them change. A zero time means now.
type schedule struct {
	// resynced is when all were last read. The next resync is later by a period, times stretch.
	resynced time.Time
	stretch  float64
	// unreadyAt and unwatchedAt are when those objects are next polled.
	unreadyAt, unwatchedAt time.Time
}

func (s *schedule) resyncNow() { s.resynced = time.Time{} }
func (s *schedule) pollNow()   { s.unreadyAt, s.unwatchedAt = time.Time{}, time.Time{} }

func (s *schedule) noteResync(now time.Time) {
	s.resynced, s.stretch = now, 1+resyncJitter*rand.Float64()
	s.pollNow()
}

// firstInstallGrace lets most first installs end before they are looked at, even in a burst.
const firstInstallGrace = 5 * time.Second

// firstLookAt returns the time before which a release is left alone. Only one that is on its way to its first install
// has such a time: it has no health to lose, and Ready tells of its progress.
func firstLookAt(hr *helmv2.HelmRelease) time.Time {
	_, described := releaseref.RecordedTarget(hr)
	if described || status.HealthOf(hr).Phase != "" || status.Ready(hr).Status != metav1.ConditionUnknown {
		return time.Time{}
	}
	began := hr.CreationTimestamp.Time
	if run := status.LastRun(hr); run.Phase.Open() {
		began = run.Since
	}
	return began.Add(firstInstallGrace)
}

// resyncAt returns when every object is next to be read and compared. That is a safety net for what no watch shows,
// such as a webhook that answers differently under the same configuration, or a permission that is taken away.
func (c *check) resyncAt() time.Time {
	if c.schedule.resynced.IsZero() {
		return time.Time{}
	}
	period := c.Resync
	switch {
	case period > 0:
	case c.isRemote() || c.compared.beyondWatches():
		period = minResync
	default:
		period = pacedResync(c.resyncRequests(), c.hr.Spec.Interval.Duration)
	}
	return c.schedule.resynced.Add(time.Duration(float64(period) * c.schedule.stretch))
}

// resyncRequests estimates the cost of a resync from above.
func (c *check) resyncRequests() int {
	requests := resyncOverhead + len(c.states)
	if c.hr.GetDriftDetection().MustDetectChanges() {
		report := c.compared.report
		requests += len(c.history) + len(c.states) + len(report.Dropped) + requestsPerInfluenced*len(report.Influenced)
	}
	return requests
}

// pacedResync returns the period at which that many requests stay within an idle release's budget.
func pacedResync(requests int, interval time.Duration) time.Duration {
	period := float64(requests) * intervalsPerRequest * float64(interval)
	return max(minResync, time.Duration(min(period, float64(maxResync))))
}
