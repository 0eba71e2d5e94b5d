package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmrun/helmrun/internal/controller/gc"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

type cleanupFlags struct {
	remove, all bool
	selector    string
	// helmrunNamespace is where the policy is read.
	helmrunNamespace string
	output           format
}

// What became of a release, in the output of cleanup.
const (
	orphaned      = "orphaned"
	removed       = "removed"
	skipped       = "skipped"
	cleanupFailed = "failed"
)

// orphanRow is a row of cleanup's output.
type orphanRow struct {
	Name             string `json:"name"`
	Namespace        string `json:"namespace"`
	StorageNamespace string `json:"storageNamespace"`
	Revision         int    `json:"revision"`
	HelmRelease      string `json:"helmRelease"`
	State            string `json:"state"`
	Reason           string `json:"reason"`
}

// cleanupList is cleanup's output.
type cleanupList struct {
	releaseList[orphanRow]
	// Kept are the kept objects whose release has gone.
	Kept []describe.Kept `json:"kept"`
}

func (a *app) cleanup() *cobra.Command {
	var flags cleanupFlags
	command := &cobra.Command{
		Use:   "cleanup",
		Short: "List the Helm releases whose HelmRelease is gone, and remove them with --delete",
		Long: `List the Helm releases that helmrun deployed for a HelmRelease which is gone
or now names another release.

It looks in every namespace, unless --namespace names the one that holds Helm's records. With --delete it uninstalls
them, with your permissions and without hooks. A release that is in any doubt is skipped, with the reason.

It also lists the objects that were kept for their data, and whose release has gone. It never deletes those.`,
		Example: "  helmrun cleanup\n  helmrun cleanup -n shop --delete",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.runCleanup(command.Context(), flags) },
	}
	fs := command.Flags()
	fs.BoolVar(&flags.remove, "delete", false, "uninstall the orphans")
	fs.BoolVarP(&flags.all, "all-namespaces", "A", false, "look in every namespace, as is the default")
	fs.StringVar(&flags.selector, "watch-label-selector", "",
		"take the releases of the controller that has this `selector`, if it has one")
	addHelmrunNamespace(fs, &flags.helmrunNamespace)
	flags.output.addFlag(fs)
	return command
}

func (a *app) runCleanup(ctx context.Context, flags cleanupFlags) error {
	selector, err := labels.Parse(flags.selector)
	switch {
	case err != nil:
		return badInput("--watch-label-selector: %w", err)
	case flags.all && a.namespace != "":
		return badInput("--all-namespaces can't be combined with --namespace. Give one of them")
	}
	cluster, err := a.connect()
	if err != nil {
		return err
	}
	cleaner := gc.Cleaner{Home: cluster, Selector: selector, Locks: lease.NewObserver()}
	if cleaner.Policy, err = policy.LoadIfReadable(ctx, cluster.Client, flags.helmrunNamespace); err != nil {
		return fmt.Errorf("nothing was removed: %w", err)
	}
	found, err := cleaner.FindOrphans(ctx, cluster.Client, a.namespace)
	if err != nil {
		return fmt.Errorf("nothing was removed: %w", err)
	}
	if cleaner.ObserveLocks(ctx, found) > 0 {
		a.notef("Waiting up to %s to see whether the runs that hold locks are still alive", lease.Lifetime)
	}
	rows, counts := []orphanRow{}, map[string]int{}
	for _, one := range found {
		row := tidy(ctx, cleaner, one, flags.remove)
		rows = append(rows, row)
		counts[row.State]++
	}
	kept, unlisted := cleaner.Kept(ctx, a.namespace)
	if unlisted != nil {
		a.notef("Some kept objects may be left out: %v", unlisted)
	}
	if flags.output.structured() {
		err = flags.output.write(a.Out, cleanupList{releaseList[orphanRow]{rows}, describe.KeptObjects(kept)})
	} else {
		a.printOrphans(rows, counts[orphaned])
		describe.PrintKept(console.New(a.Out), "Kept objects whose release has gone", describe.KeptObjects(kept))
	}
	if counts[cleanupFailed] > 0 {
		return fmt.Errorf("clean-up failed for %d of %d releases", counts[cleanupFailed], len(rows))
	}
	return err
}

func tidy(ctx context.Context, cleaner gc.Cleaner, one gc.Orphan, remove bool) orphanRow {
	row := orphanRow{
		Name: one.Target.Name, Namespace: one.Target.Namespace, StorageNamespace: one.Target.StorageNamespace,
		Revision: one.Last.Number, HelmRelease: one.Last.Labels.Owner.String(), State: orphaned, Reason: one.Why,
	}
	var err error
	switch {
	case one.Doubt != "":
		err = gc.Doubt(one.Doubt)
	case remove:
		row.State = removed
		_, err = cleaner.Remove(ctx, one, cleaner.Home)
	default:
		err = cleaner.Inspect(ctx, one, cleaner.Home)
	}
	if _, doubt := errors.AsType[gc.Doubt](err); doubt {
		row.State, row.Reason = skipped, err.Error()
	} else if err != nil {
		row.State, row.Reason = cleanupFailed, err.Error()
	}
	return row
}

func (a *app) printOrphans(rows []orphanRow, orphans int) {
	if len(rows) == 0 {
		a.notef("Found no orphaned releases")
		return
	}
	table := console.Table{Header: []string{"NAMESPACE", "RELEASE", "REVISION", "HELMRELEASE", "STATE", "REASON"}}
	for _, row := range rows {
		table.Rows = append(table.Rows, []string{
			row.StorageNamespace,
			row.Name,
			strconv.Itoa(row.Revision),
			row.HelmRelease,
			row.State,
			row.Reason,
		})
	}
	console.New(a.Out).Table(table)
	if orphans > 0 {
		a.notef("To uninstall those that are orphaned, add --delete")
	}
}
