package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

// askSet is ask for a set.
type askSet func(ctx context.Context, set sets.Set, out *console.Console) (asked bool, err error)

func (f *asking) addAllFlag(command *cobra.Command) {
	command.Flags().BoolVar(&f.all, "all", false,
		"take every HelmRelease and HelmReleaseSet of the namespace, or all that -A and -l select")
}

// nameOrAll checks the arguments of a command that has --all.
func (f *asking) nameOrAll(command *cobra.Command, args []string) error {
	switch {
	case f.all && len(args) > 0:
		return errors.New("a name can't be combined with --all. To name the namespace, use -n")
	case f.all:
		return nil
	case len(args) == 0 && f.which == (selection{}):
		return fmt.Errorf("%w. For several, use --all, --all-namespaces or --selector", oneName(command, args))
	}
	return f.which.nameOrFlags(command, args)
}

// askAll is askEach for --all, which takes sets too.
func (a *app) askAll(ctx context.Context, f asking, ask ask, askSet askSet) error {
	cluster, releases, err := a.releases(ctx, f.which)
	if err != nil {
		return err
	}
	selected, err := a.selectedSets(ctx, cluster, f.which)
	if apierrors.IsForbidden(err) {
		a.notef("HelmReleaseSets are left out: %v", err)
	} else if err != nil {
		return err
	}

	out := a.narrator(f.output)
	var askedSets []sets.Set
	var errs []error
	// Sets go first, so that one which is being suspended changes no more of its HelmReleases.
	for _, set := range selected {
		if done, err := askSet(ctx, set, out); err != nil {
			errs = append(errs, err)
		} else if done {
			askedSets = append(askedSets, set)
		}
	}
	asked, failures := ask.each(ctx, cluster.Client, releases, out)
	errs = append(errs, failures...)

	// One --timeout bounds all the waits together.
	waiting, cancel := context.WithDeadlineCause(ctx, time.Now().Add(f.wait.timeout),
		fmt.Errorf("--timeout is %s", f.wait.timeout))
	defer cancel()
	errs = append(errs, f.wait.run(waiting, cluster, asked, out))
	list := statusList{Sets: []sets.Brief{}}
	for _, set := range askedSets {
		if f.wait.enabled {
			errs = append(errs, follow(waiting, a.narrator(f.output), f.wait.timeout, "ready", set.Wait))
		}
		list.Sets = append(list.Sets, sets.BriefOf(set.HelmReleaseSet))
	}
	if f.output.structured() {
		if list.Releases, err = currentBriefs(ctx, cluster, asked); err == nil {
			err = f.output.write(a.Out, list)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// selectedSets finds none in a cluster that does not serve them.
func (a *app) selectedSets(ctx context.Context, cluster *kube.Cluster, which selection) ([]sets.Set, error) {
	selector, err := labels.Parse(which.selector)
	if err != nil {
		return nil, err
	}
	namespace := ""
	if !which.all {
		namespace = a.defaultNamespace()
	}
	var list v1alpha1.HelmReleaseSetList
	err = cluster.Client.List(ctx, &list, client.InNamespace(namespace),
		client.MatchingLabelsSelector{Selector: selector})
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing HelmReleaseSets: %w", err)
	}
	selected := make([]sets.Set, len(list.Items))
	for i := range list.Items {
		selected[i] = sets.Set{HelmReleaseSet: &list.Items[i], Client: cluster.Client, Mapper: cluster.Mapper}
	}
	return selected, nil
}
