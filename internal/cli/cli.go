// Package cli is the helmrun command. Each command has a file that holds its flags and wiring;
// the work is done by plain functions in the packages beneath this one.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/platform/version"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

// Streams are a process's standard ones.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is what every command is given.
type app struct {
	Streams
	connection
}

// inputError is a mistake in what the user typed or wrote, found before anything was changed.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func badInput(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

// Command returns the tree of commands, for reading their help and flags.
func Command() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "helmrun",
		Short: "Deploy Helm charts from HelmRelease objects, and see how they are doing",
		Long: `Deploy Helm charts from HelmRelease objects, and see how they are doing.

Exit codes: 0 for success, 1 if a release or the cluster failed, 2 for bad usage or input.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	a.addFlags(root.PersistentFlags())
	// Defined early, or cobra takes what follows --help for its value.
	root.InitDefaultHelpFlag()
	root.AddCommand(
		a.apply(),
		a.status(),
		a.logs(),
		a.history(),
		a.rollback(),
		a.approve(),
		a.reconcile(),
		a.suspend(),
		a.resume(),
		a.freeze(),
		a.thaw(),
		a.adopt(),
		a.drift(),
		a.owner(),
		a.cleanup(),
		a.ui(),
	)
	root.AddCommand(a.render(), a.graph(), a.diff())
	root.AddCommand(a.install(), a.uninstall(), a.check(), a.version())
	a.addCompletion(root)
	return root
}

// Run runs the command line args, which lack the program's name, and returns the exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	a := &app{Streams: streams}
	root, parsed := a.root(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	// Given nil, cobra would read the process's own arguments.
	root.SetArgs(append([]string{}, args...))
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	} else if errors.Is(err, errChanges) {
		return exitFailed
	}
	a.notef("helmrun: %v", err)
	if !parsed {
		a.notef("See %s --help", command.CommandPath())
	}
	if _, ok := errors.AsType[inputError](err); ok || !parsed {
		return exitUsage
	}
	return exitFailed
}

// notef says something that is not the command's output.
func (a *app) notef(format string, args ...any) { console.New(a.Err).Printf(format, args...) }

// oneName checks the arguments of a command that takes one HelmRelease.
func oneName(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes the name of one HelmRelease, but got %d arguments", command.Name(), len(args))
	}
	return nil
}
