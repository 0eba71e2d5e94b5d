package step

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/platform/certs"
	"github.com/helmrun/helmrun/internal/platform/flags"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// Exit codes of a step's binary.
const (
	exitFailed = 1
	exitUsage  = 2
)

// Command is a step as a binary.
type Command struct {
	Name string
	// Help says what the step does.
	Help string
	// Flags adds the step's own flags. It may be nil.
	Flags func(*pflag.FlagSet)
	Run   Func
	// RunAll takes the place of Run in the binary that runs all the steps. It needs no work folder.
	RunAll func(context.Context, Env) error
	// Last marks the step that sets the run's exit code.
	Last bool
	// Login is set in the one binary that logs in to managed clusters for all the steps.
	Login func(home client.Client) managed.Login
}

// Main runs the command with the process's arguments, and exits.
func Main(c Command) {
	kube.RouteLibraryLogs(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	code := c.run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func (c Command) run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if c.Login != nil && slices.Equal(args, []string{loginArgument}) {
		return c.serveLogin(ctx, os.Stdin, stdout)
	}
	fs := pflag.NewFlagSet(c.Name, pflag.ContinueOnError)
	fs.SortFlags = false
	fs.Usage = func() { _, _ = fmt.Fprint(stdout, flags.Usage(fs, c.Help)) }
	if c.Flags != nil {
		c.Flags(fs)
	}
	path, textSink := new(os.TempDir()), PrefixedSink
	if c.RunAll == nil {
		path = fs.String("work-dir", "",
			"`folder` that the steps of one run share; it holds values from Secrets (required)")
		textSink = TextSink
	}
	format := fs.String("log-format", "text", "`format` of the log: text or json")
	var trusted certs.Certificates
	trusted.AddFlag(fs)
	deferFailure := false
	if !c.Last {
		fs.BoolVar(&deferFailure, "defer-failure", false,
			"leave a failure in the work folder for the status step, and exit 0")
	}
	sinks := map[string]Sink{"text": textSink(stdout), "json": JSONSink(stdout)}

	err := flags.Parse(fs, args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case err == nil && *path == "":
		err = errors.New("--work-dir is required")
	case err == nil && sinks[*format] == nil:
		err = fmt.Errorf("--log-format is %q, but must be text or json", *format)
	case err == nil:
		// The work folder is the only one that every step can write to.
		if _, err = workdir.Open(*path); err == nil {
			err = trusted.Trust(*path)
		}
	}
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "%s: %v. See %s --help\n", c.Name, err, c.Name)
		return exitUsage
	}

	switch err := c.execute(ctx, *path, sinks[*format], loginByProcess(trusted, *path)); {
	case err == nil, errors.Is(err, ErrFailed) && deferFailure && ctx.Err() == nil:
		return 0
	case !errors.Is(err, ErrFailed):
		_, _ = fmt.Fprintf(stderr, "%s: %v\n", c.Name, err)
	}
	return exitFailed
}

func (c Command) execute(ctx context.Context, path string, sink Sink, login managed.Login) error {
	home, err := kube.Load()
	if err != nil {
		// A run that only renders or verifies needs no cluster, and one with a kubeconfig needs none of its own.
		if home, err = kube.Absent(err); err != nil {
			return err
		}
	}
	env := Env{Sink: sink, Home: home, Objects: home.Client, Login: login}
	if c.RunAll != nil {
		return c.RunAll(ctx, env)
	}
	if env.Work, err = workdir.Open(path); err != nil {
		return err
	}
	return env.Run(ctx, c.Name, c.Run)
}
