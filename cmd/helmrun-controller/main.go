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
)

const (
	name = "helmrun-controller"
	help = "Watches HelmReleases and their sources, and starts a run for each change. It logs JSON lines."
)

func main() {
	var (
		opts    helmrelease.Options
		level   slog.Level
		trusted certs.Certificates
	)
	fs := pflag.NewFlagSet(name, pflag.ContinueOnError)
	fs.SortFlags = false
	fs.Usage = func() { fmt.Print(flags.Usage(fs, help)) }
	opts.AddFlags(fs)
	trusted.AddFlag(fs)
	fs.TextVar(&level, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")

	err := flags.Parse(fs, os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return
	} else if err == nil {
		err = errors.Join(opts.Validate(), trusted.Trust(""))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v. See %[1]s --help\n", name, err)
		os.Exit(2)
	}
	// slog also parses levels such as debug-4, at which client-go logs whole Secrets.
	level = max(level, slog.LevelDebug)
	log := logr.FromSlogHandler(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{Level: level}))
	if err := run(opts, log); err != nil {
		log.Error(err, "the controller has stopped")
		os.Exit(1)
	}
}

func run(opts helmrelease.Options, log logr.Logger) error {
	log.Info("starting", "version", version.String())
	kube.RouteLibraryLogs(log)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	home, err := kube.Load()
	if err != nil {
		return err
	}
	return helmrelease.Run(ctx, home, opts, log)
}
