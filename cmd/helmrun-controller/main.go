// Command helmrun-controller turns each change of a HelmRelease into a run.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/controller/helmrelease"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/certs"
	"github.com/helmrun/helmrun/internal/platform/flags"
	"github.com/helmrun/helmrun/internal/platform/version"
	"github.com/helmrun/helmrun/internal/ui/web"
)

const (
	name = "helmrun-controller"
	help = "Watches HelmReleases and their sources, and starts a run for each change. It logs JSON lines."
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "ui" {
		serveUI(os.Args[2:])
		return
	}
	var opts helmrelease.Options
	log := parse(name, help, os.Args[1:], &opts)
	limitGarbage()
	run(log, func(ctx context.Context, home *kube.Cluster) error {
		return helmrelease.Run(ctx, home, opts, logr.FromSlogHandler(log.Handler()))
	})
}

// serveUI is helmrun ui for the chart, whose image has no other binary.
func serveUI(args []string) {
	var opts web.Options
	log := parse(name+" ui", "Serves the web page, as helmrun ui does.", args, &opts)
	run(log, func(ctx context.Context, home *kube.Cluster) error {
		return web.Serve(ctx, home, opts, log, func(url string) { log.Info("serving", "url", url) })
	})
}

type options interface {
	AddFlags(*pflag.FlagSet)
	Validate() error
}

// parse reads the flags into opts, and returns the log. It exits after --help, or a mistake.
func parse(command, help string, args []string, opts options) *slog.Logger {
	var (
		level   slog.Level
		trusted certs.Certificates
	)
	fs := pflag.NewFlagSet(command, pflag.ContinueOnError)
	fs.SortFlags = false
	fs.Usage = func() { fmt.Print(flags.Usage(fs, help)) }
	opts.AddFlags(fs)
	trusted.AddFlag(fs)
	fs.TextVar(&level, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")

	err := flags.Parse(fs, args)
	if errors.Is(err, pflag.ErrHelp) {
		os.Exit(0)
	} else if err == nil {
		err = errors.Join(opts.Validate(), trusted.Trust(""))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v. See %[1]s --help\n", command, err)
		os.Exit(2)
	}
	// slog also parses levels such as debug-4, at which client-go logs whole Secrets.
	level = max(level, slog.LevelDebug)
	return slog.New(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{Level: level}))
}

// run calls serve until a signal comes. It exits if that fails.
func run(log *slog.Logger, serve func(context.Context, *kube.Cluster) error) {
	log.Info("starting", "version", version.String())
	kube.RouteLibraryLogs(logr.FromSlogHandler(log.Handler()))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	home, err := kube.Load()
	if err == nil {
		err = serve(ctx, home)
	}
	stop()
	if err != nil {
		log.Error("stopped", "err", err)
		os.Exit(1)
	}
}
