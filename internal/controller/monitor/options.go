package monitor

import (
	"errors"
	"time"

	"github.com/spf13/pflag"
)

// Options configures the monitor.
type Options struct {
	Grace  time.Duration
	Resync time.Duration
	Poll   time.Duration
	Calm   time.Duration
}

// AddFlags defines the monitor's flags, and sets the defaults.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.DurationVar(&o.Grace, "health-grace", 5*time.Minute,
		"how long a release may be unready before its Healthy condition says Failed")
	fs.DurationVar(&o.Resync, "health-resync", 0,
		"how often to look at all of a release's objects, though no watch has seen a change; "+
			"0 paces that by the release's size and interval")
	fs.DurationVar(&o.Poll, "health-poll", 30*time.Second,
		"how often to look at objects that can't be watched, "+
			"such as a remote cluster's; six times as often while unready")
	fs.DurationVar(&o.Calm, "drift-calm", 5*time.Minute,
		"how long a correction of drift must last for the next one to start at once")
}

// Validate says what is wrong with the options.
func (o *Options) Validate() error {
	if min(o.Grace, o.Poll, o.Calm) <= 0 {
		return errors.New("--health-grace, --health-poll and --drift-calm must be above zero")
	}
	if o.Resync < 0 {
		return errors.New("--health-resync must not be negative")
	}
	return nil
}
