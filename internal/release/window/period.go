package window

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The images have no files of time zones.

	"github.com/robfig/cron/v3"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// never stands for the end of what does not end, and the beginning of what does not begin.
var never = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

// period is when a window is in force: from each beginning, up to but not including its end.
type period interface {
	// at says whether the window is in force at t, and returns a later time before which that does not change.
	at(t time.Time) (inForce bool, until time.Time)
}

func periodOf(spec v1alpha1.DeployWindowSpec, now time.Time) (period, error) {
	recurs := spec.Schedule != "" || spec.Duration != ""
	switch {
	case !recurs:
		return parseDated(spec)
	case spec.From != "" || spec.Until != "":
		return nil, errors.New("it has both a schedule, and spec.from or spec.until")
	}
	return parseRecurring(spec, now)
}

type dated struct{ from, until time.Time }

func parseDated(spec v1alpha1.DeployWindowSpec) (period, error) {
	from, err := parseTime("spec.from", spec.From, time.Time{})
	if err != nil {
		return nil, err
	}
	until, err := parseTime("spec.until", spec.Until, never)
	if err != nil {
		return nil, err
	}
	if !from.Before(until) {
		return nil, errors.New("spec.until is not later than spec.from")
	}
	return dated{from, until}, nil
}

func parseTime(field, text string, absent time.Time) (time.Time, error) {
	if text == "" {
		return absent, nil
	}
	// RFC 3339 allows t and z in lower case.
	t, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if err != nil {
		return t, fmt.Errorf("%s is %q, which is not a time such as 2027-01-04T08:00:00+01:00", field, text)
	}
	return t, nil
}

func (d dated) at(t time.Time) (bool, time.Time) {
	switch {
	case t.Before(d.from):
		return false, d.from
	case t.Before(d.until):
		return true, d.until
	}
	return false, never
}

type recurring struct {
	// schedule is read in the time zone of whichever time it is given.
	schedule cron.Schedule
	zone     *time.Location
	duration time.Duration
}

func parseRecurring(spec v1alpha1.DeployWindowSpec, now time.Time) (period, error) {
	text := strings.TrimSpace(spec.Schedule)
	// The library would take a time zone from the text, and count @every from the time of asking.
	if strings.Contains(text, "TZ=") || strings.HasPrefix(text, "@every") {
		return nil, fmt.Errorf("spec.schedule is %q, but must have five fields and no time zone", spec.Schedule)
	}
	schedule, err := cron.ParseStandard(text)
	if err != nil {
		return nil, fmt.Errorf("spec.schedule is %q: %w", spec.Schedule, err)
	}
	if schedule.Next(now.UTC()).IsZero() {
		return nil, fmt.Errorf("spec.schedule is %q, which names no date that exists", spec.Schedule)
	}
	duration, err := time.ParseDuration(spec.Duration)
	if err != nil || duration < time.Second {
		return nil, fmt.Errorf("spec.duration is %q, but must be at least 1s, such as 90m or 64h", spec.Duration)
	}
	zone, err := time.LoadLocation(cmp.Or(spec.TimeZone, "UTC"))
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("spec.timeZone is %q, which is not a time zone such as Europe/Berlin", spec.TimeZone)
	}
	return recurring{schedule, zone, duration}, nil
}

func (r recurring) at(t time.Time) (bool, time.Time) {
	beginning := r.beginningAfter(t.Add(-r.duration))
	if beginning.After(t) {
		return false, beginning
	}
	return true, beginning.Add(r.duration)
}

// beginningAfter returns the window's first beginning after t.
//
// The library leaves out a time that the clocks skip, and a Deny window would then be open that day. So the library
// is asked about one offset from UTC at a time, and such a window begins when the clocks jump.
func (r recurring) beginningAfter(t time.Time) time.Time {
	for since := t.In(r.zone); ; {
		_, offset := since.Zone()
		beginning := r.schedule.Next(t.In(time.FixedZone("", offset)))
		if beginning.IsZero() {
			return never
		}
		change := offsetEnd(since)
		if beginning.Before(change) {
			return beginning
		}
		_, newOffset := change.Zone()
		if skipped := time.Duration(newOffset-offset) * time.Second; beginning.Before(change.Add(skipped)) {
			return change
		}
		since, t = change, change.Add(-time.Nanosecond)
	}
}

// offsetEnd returns a time after t, in t's zone, before which that zone's offset from UTC does not change.
func offsetEnd(t time.Time) time.Time {
	switch _, end := t.ZoneBounds(); {
	case end.IsZero():
		return never
	case !end.After(t):
		// On the last day of a leap year, ZoneBounds can give an end that has passed.
		return end.Add(24 * time.Hour)
	default:
		return end
	}
}
