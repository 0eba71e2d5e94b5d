// Package helmrelease keeps HelmReleases true. It decides, starts runs and watches them; Helm acts only in steps.
package helmrelease

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmrun/helmrun/internal/controller/monitor"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/source"
)

const defaultMaxRuns, defaultMaxBusyRuns = 50, 20

const defaultRunIdleTimeout = time.Hour

// Options configures the controller.
type Options struct {
	Namespace      string
	Engines        []string
	MaxRuns        int
	MaxBusyRuns    int
	RunShape       string
	Concurrent     int
	WatchNamespace string
	Selector       string
	SourceStatus   bool
	MinRetryDelay  time.Duration
	MaxRetryDelay  time.Duration
	RunIdleTimeout time.Duration
	LeaderElect    bool
	HealthAddr     string
	MetricsAddr    string
	PprofAddr      string
	Placement      engine.Placement
	Limits         source.Limits
	Render         deploy.Render
	Monitor        monitor.Options
	GCOptions

	maxRunsFlag *pflag.Flag
}

// AddFlags defines the controller's flags, and sets the defaults.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.Namespace, "namespace", names.Namespace, "`namespace` of the policy, the Pipelines and the runs")
	fs.StringSliceVar(&o.Engines, "engines", []string{names.TektonEngine, names.LocalEngine},
		"`engines` that releases may use; the first is the default")
	fs.IntVar(&o.MaxRuns, "max-runs", defaultMaxRuns, "the most runs that may be live at once")
	o.maxRunsFlag = fs.Lookup("max-runs")
	fs.IntVar(&o.MaxBusyRuns, "max-busy-runs", 0,
		"the most live runs that may be at work, as opposed to waiting for a rollout or a hook; by default 20, "+
			"or all of them if --max-runs is given")
	fs.StringVar(&o.RunShape, "run-shape", names.AutoShape,
		"`shape` of runs on Tekton: compact for all steps in one container, separate for a container each, "+
			"or auto for compact while runs are queueing")
	fs.IntVar(&o.Concurrent, "concurrent", 8,
		"how many HelmReleases are examined at once; a run does not take up one of these")
	fs.StringVar(&o.WatchNamespace, "watch-namespace", "", "take the HelmReleases of this `namespace` only")
	fs.StringVar(&o.Selector, "watch-label-selector", "", "take only the HelmReleases that this `selector` matches")
	fs.BoolVar(&o.SourceStatus, "source-status", true,
		"poll each source that --watch-namespace and --watch-label-selector match, and write its status, "+
			"unless Flux's source-controller serves it")
	fs.DurationVar(&o.MinRetryDelay, "min-retry-delay", 15*time.Second,
		"wait before repeating a run that changed nothing; it doubles with each failure")
	fs.DurationVar(&o.MaxRetryDelay, "max-retry-delay", 15*time.Minute, "the longest wait between failed runs")
	fs.DurationVar(&o.RunIdleTimeout, "run-idle-timeout", defaultRunIdleTimeout,
		"end a run in which Helm has done nothing for this long, or for 12 times the release's timeout if that is more")
	fs.BoolVar(&o.LeaderElect, "leader-elect", false,
		"act only while holding a Lease, so that several replicas may run")
	fs.StringVar(&o.HealthAddr, "health-addr", ":9440", "`address` of /healthz and /readyz, or 0 for none")
	fs.StringVar(&o.MetricsAddr, "metrics-addr", ":8080", "`address` of /metrics, or 0 for none")
	fs.StringVar(&o.PprofAddr, "pprof-addr", "",
		"`address` of Go's profiles under /debug/pprof/, which anyone who reaches it may read; none by default")
	fs.Var(&o.Placement, "run-placement",
		"nodeSelector, tolerations, affinity and priorityClassName of the pods of runs; "+
			"and allowAnyOS, allowSidecarInjection and allowEviction, as in the chart's values; "+
			"azureWorkloadIdentity labels the pods for Azure's webhook")
	o.Monitor.AddFlags(fs)
	o.addGCFlags(fs)
	o.Limits.AddFlags(fs)
	o.Render.AddFlags(fs)
}

// busyLimit leaves a --max-runs that an operator has chosen as the only limit, unless they ask for a second.
func (o *Options) busyLimit() int {
	if o.MaxBusyRuns == 0 && !o.maxRunsFlag.Changed {
		return defaultMaxBusyRuns
	}
	return min(cmp.Or(o.MaxBusyRuns, o.MaxRuns), o.MaxRuns)
}

// Validate says what is wrong with the options.
func (o *Options) Validate() error {
	known := []string{names.TektonEngine, names.ArgoEngine, names.LocalEngine}
	unknown := func(name string) bool { return !slices.Contains(known, name) }
	if len(o.Engines) == 0 || slices.ContainsFunc(o.Engines, unknown) {
		return fmt.Errorf("--engines is %q, but must list one or more of %q", o.Engines, known)
	}
	if o.MaxRuns < 1 || o.MaxBusyRuns < 0 || o.Concurrent < 1 {
		return errors.New("--max-runs and --concurrent must be at least 1, and --max-busy-runs at least 0")
	}
	if !slices.Contains(names.Shapes(), o.RunShape) {
		return fmt.Errorf("--run-shape is %q, but must be one of %q", o.RunShape, names.Shapes())
	}
	if o.MinRetryDelay <= 0 || o.MaxRetryDelay < o.MinRetryDelay {
		return errors.New("--min-retry-delay must be above zero, and no more than --max-retry-delay")
	}
	if o.RunIdleTimeout <= 0 {
		return errors.New("--run-idle-timeout must be above zero")
	}
	if err := o.Monitor.Validate(); err != nil {
		return err
	}
	if _, err := labels.Parse(o.Selector); err != nil {
		return fmt.Errorf("--watch-label-selector: %w", err)
	}
	return o.validateGC()
}
