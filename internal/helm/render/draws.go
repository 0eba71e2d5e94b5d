package render

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"reflect"
	"time"
)

// StandIns says what templates get in place of random values, generated keys and the time.
// Anyone can compute a stand-in, so a render that has them must never be applied.
type StandIns int

const (
	// NoStandIns is for a render that is applied.
	NoStandIns StandIns = iota
	// ForPrinting gives each call a result of its own, which tells nothing of its arguments' content.
	ForPrinting
	// ForComparing makes a result depend on the call's arguments alone. So two renders differ where their inputs do,
	// however many other calls one of them makes. Such a result is a hash of the arguments: never show it.
	ForComparing
	// ForContrast is ForComparing with other results. Where the two renders differ, the chart is random.
	ForContrast
)

// fixedTime is the time that stand-ins tell by default.
var fixedTime = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// contrastDelay changes each part of a date and time, and the weekday.
const contrastDelay = 401*24*time.Hour + 13*time.Hour + time.Minute + time.Second + time.Millisecond

// contrastZone is not UTC, since a deploy prints the time in its own zone.
var contrastZone = time.FixedZone("OTHER", int(time.Hour.Seconds()))

// drawOptions are those of one render.
type drawOptions struct {
	StandIns StandIns
	// Now is in Unix seconds.
	Now int64
	// Distinct gives equal calls different results.
	Distinct bool
}

// draws answers one render's calls to the functions whose results vary.
type draws struct {
	drawOptions
	// calls counts the calls so far by their function and arguments.
	calls map[string]int
	// used says that there was such a call, and repeated that two got the same stand-in.
	used, repeated bool
}

// random returns the result of a random function, or its stand-in.
func (d *draws) random(name string, args []any, with standIn, original func([]any) []reflect.Value) []reflect.Value {
	d.used = true
	if d.StandIns == NoStandIns {
		return original(args)
	}
	signature := reflect.TypeOf(originals[name])
	results := make([]reflect.Value, signature.NumOut())
	if canFail := len(results) == 2; canFail && d.StandIns == ForContrast {
		results[1] = reflect.Zero(signature.Out(1)) // The render that this is a contrast to has passed.
	} else if canFail {
		// Arguments that would fail a deploy fail its preview.
		if results = original(args); !results[1].IsNil() {
			return results
		}
	}
	results[0] = reflect.ValueOf(with(d.dice(name, args), args)).Convert(signature.Out(0))
	return results
}

func (d *draws) dice(name string, args []any) dice {
	call := name
	if d.StandIns != ForPrinting {
		call += fmt.Sprintf("%#v", args)
	}
	earlier := d.calls[call]
	d.calls[call]++
	if d.StandIns != ForPrinting && !d.Distinct && earlier > 0 {
		earlier, d.repeated = 0, true
	}
	seed := sha256.Sum256(fmt.Appendf(nil, "%d %s", earlier, call))
	return dice{source: rand.New(rand.NewChaCha8(seed)), contrast: d.StandIns == ForContrast}
}

func (d *draws) now() time.Time {
	d.used = true
	switch d.StandIns {
	case NoStandIns:
		return time.Now()
	case ForContrast:
		return time.Unix(d.Now, 0).Add(contrastDelay).In(contrastZone)
	default:
		return time.Unix(d.Now, 0).UTC()
	}
}

// dateArguments has the position of the date for each function that takes any other argument there to mean now.
var dateArguments = map[string]int{"date": 1, "dateInZone": 1, "date_in_zone": 1, "htmlDate": 0, "htmlDateInZone": 0}

func isDate(value any) bool {
	switch value.(type) {
	case time.Time, *time.Time, int64, int32, int:
		return true
	}
	return false
}

func (d *draws) ago(date any) string {
	var since time.Duration
	switch date := date.(type) {
	case time.Time:
		since = d.now().Sub(date)
	case int64:
		since = d.now().Sub(time.Unix(date, 0))
	case int:
		since = d.now().Sub(time.Unix(int64(date), 0))
	}
	return since.Round(time.Second).String()
}

func (d *draws) durationRound(duration any) string {
	if date, ok := duration.(time.Time); ok {
		duration = int64(d.now().Sub(date))
	}
	return originals["durationRound"].(func(any) string)(duration)
}
