// Package metriccheck finds the MetricChecks of a release, and judges their readings.
package metriccheck

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Invalid is Ready's reason when a release's checks can't be read or used. Nothing is deployed meanwhile.
const Invalid failure.Reason = "InvalidMetricCheck"

// The CRD has the same defaults and limits. They are repeated here for a check that is a Task's parameter.
const (
	defaultInterval = 30 * time.Second
	defaultCount    = 5
	minInterval     = 100 * time.Millisecond
	maxCount        = 1000
	maxQuery        = 4096
	// MaxDuration is the longest that a check may take.
	MaxDuration = 24 * time.Hour
)

// Check is a MetricCheck that is ready to be applied to one release. It holds a Secret's values.
type Check struct {
	Name        string      `json:"name"`
	Address     string      `json:"address"`
	Query       string      `json:"query"`
	Credentials Credentials `json:"credentials,omitzero"`
	Range       Range       `json:"range"`

	InitialDelay time.Duration `json:"initialDelay"`
	Interval     time.Duration `json:"interval"`
	Count        int           `json:"count"`
	FailureLimit int           `json:"failureLimit"`
}

// Duration is the time from the start of the check to its last reading.
func (c Check) Duration() time.Duration {
	return c.InitialDelay + time.Duration(c.Count-1)*c.Interval
}

// New applies a spec to a release. It leaves the selector and the credentials to the caller.
// Its errors begin with the field that is wrong.
func New(name string, spec v1alpha1.MetricCheckSpec, subject Subject) (Check, error) {
	check := Check{
		Name:         name,
		Address:      spec.Prometheus.Address,
		Interval:     defaultInterval,
		Count:        ptr.Deref(spec.Count, defaultCount),
		FailureLimit: spec.FailureLimit,
	}
	if spec.Interval != nil {
		check.Interval = spec.Interval.Duration
	}
	if spec.InitialDelay != nil {
		check.InitialDelay = spec.InitialDelay.Duration
	}
	var badQuery, badRange error
	check.Query, badQuery = subject.expand(spec.Prometheus.Query)
	check.Range, badRange = newRange(spec.Min, spec.Max)
	return check, cmp.Or(checkAddress(check.Address), badQuery, badRange, check.checkSchedule())
}

// checkAddress quotes nothing, since a wrong address may have a password in it.
func checkAddress(address string) error {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return errors.New("prometheus.address must be a URL such as http://prometheus.monitoring.svc:9090")
	case parsed.User != nil || strings.ContainsAny(address, "?#"):
		return errors.New("prometheus.address must have no user, password or query. Put credentials in a Secret")
	}
	return nil
}

func (c Check) checkSchedule() error {
	switch {
	case c.Count < 1 || c.Count > maxCount:
		return fmt.Errorf("count is %d, but must be from 1 to %d", c.Count, maxCount)
	case c.FailureLimit < 0 || c.FailureLimit >= c.Count:
		return fmt.Errorf("failureLimit is %d, but must be from 0 to %d, which is below count",
			c.FailureLimit, c.Count-1)
	case c.Interval < minInterval:
		return fmt.Errorf("interval is %s, but must be %s or more", c.Interval, minInterval)
	case c.InitialDelay < 0:
		return fmt.Errorf("initialDelay is %s, but must be 0s or more", c.InitialDelay)
	// The parts come first, as their sum could overflow.
	case max(c.InitialDelay, c.Interval) > MaxDuration || c.Duration() > MaxDuration:
		return errors.New("initialDelay and the readings must take 24h at most. Lower it, interval or count")
	}
	return nil
}

// Range is the good values. Both limits belong to it, and one of them may be nil.
type Range struct {
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

func newRange(lowest, highest string) (Range, error) {
	low, badMin := parseLimit("min", lowest)
	high, badMax := parseLimit("max", highest)
	switch err := cmp.Or(badMin, badMax); {
	case err != nil:
		return Range{}, err
	case low == nil && high == nil:
		return Range{}, errors.New("min and max are both missing. Set one or both")
	case low != nil && high != nil && *low > *high:
		return Range{}, fmt.Errorf("min is %s, but must not be above max, which is %s", lowest, highest)
	}
	return Range{Min: low, Max: high}, nil
}

func parseLimit(field, text string) (*float64, error) {
	if text == "" {
		return nil, nil
	}
	limit, err := strconv.ParseFloat(text, 64)
	if err != nil || !isFinite(limit) {
		return nil, fmt.Errorf("%s is %q, but must be a number such as 0.01", field, text)
	}
	return &limit, nil
}

// String completes "the value must be".
func (r Range) String() string {
	switch {
	case r.Min == nil:
		return "at most " + formatLimit(r.Max)
	case r.Max == nil:
		return "at least " + formatLimit(r.Min)
	}
	return "from " + formatLimit(r.Min) + " to " + formatLimit(r.Max)
}

// excess is how far a value is beyond the nearer limit. It is negative inside the range.
func (r Range) excess(value float64) float64 {
	return max(ptr.Deref(r.Min, math.Inf(-1))-value, value-ptr.Deref(r.Max, math.Inf(1)))
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// format keeps every digit, so that a value which is just out of range never reads as the limit itself.
func format(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

func formatLimit(limit *float64) string {
	if limit == nil {
		return ""
	}
	return format(*limit)
}
