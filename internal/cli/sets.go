package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
	"github.com/helmrun/helmrun/internal/ui/request"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

// setHelp ends the help of each command that takes a set too.
const setHelp = "NAME may be a HelmReleaseSet's. Where a HelmRelease has the same name, write hrset/NAME for the set."

// releaseOrSet runs a command on the HelmRelease that an argument names or, if there is none, on the set.
func (a *app) releaseOrSet(ctx context.Context, name string, onRelease func() error, onSet func(sets.Set) error) error {
	kind, rest, _ := strings.Cut(name, "/")
	kind = strings.ToLower(kind)
	if rest != "" && (kind == "hrset" || kind == "helmreleaseset" || kind == "helmreleasesets") {
		set, err := a.set(ctx, rest)
		if err != nil {
			return err
		}
		return asInput(onSet(set))
	}
	failed := onRelease()
	if _, mistaken := errors.AsType[inputError](failed); mistaken {
		set, err := a.set(ctx, name)
		if err == nil &&
			apierrors.IsNotFound(set.Client.Get(ctx, client.ObjectKeyFromObject(set), &helmv2.HelmRelease{})) {
			return asInput(onSet(set))
		}
	}
	return failed
}

// askEachOrSet is askEach for a command whose one name may be a set's. Flags select only HelmReleases.
func (a *app) askEachOrSet(ctx context.Context, args []string, f asking, ask ask, onSet func(sets.Set) error) error {
	if len(args) == 0 {
		return a.askEach(ctx, args, f, ask)
	}
	return a.releaseOrSet(ctx, args[0], func() error { return a.askEach(ctx, args, f, ask) }, onSet)
}

func asInput(err error) error {
	if _, refused := errors.AsType[sets.Refusal](err); refused {
		return inputError{err}
	}
	return err
}

func (a *app) set(ctx context.Context, name string) (sets.Set, error) {
	key, err := a.key(name)
	if err != nil {
		return sets.Set{}, err
	}
	cluster, err := a.connect()
	if err != nil {
		return sets.Set{}, err
	}
	set := sets.Set{HelmReleaseSet: &v1alpha1.HelmReleaseSet{}, Client: cluster.Client, Mapper: cluster.Mapper}
	switch err := cluster.Client.Get(ctx, key, set.HelmReleaseSet); {
	case meta.IsNoMatchError(err):
		return set, errors.New(
			"this cluster does not serve HelmReleaseSets. Upgrade helmrun in it, or choose another with --context",
		)
	case apierrors.IsNotFound(err):
		return set, badInput(
			"there is no HelmReleaseSet %s in namespace %s. To list them all: helmrun status -A",
			key.Name, key.Namespace,
		)
	case err != nil:
		return set, fmt.Errorf("reading HelmReleaseSet %s: %w", key, err)
	}
	return set, nil
}

// listSets finds none in a cluster that does not serve them, or for a user whose roles were written before them.
func (a *app) listSets(ctx context.Context, cluster *kube.Cluster, which selection) ([]sets.Brief, error) {
	selected, err := a.selectedSets(ctx, cluster, which)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	briefs := make([]sets.Brief, len(selected))
	for i, set := range selected {
		briefs[i] = sets.BriefOf(set.HelmReleaseSet)
	}
	return briefs, nil
}

func (a *app) showSet(ctx context.Context, set sets.Set, output format) error {
	detail, omission, err := set.Describe(ctx)
	if err != nil {
		return err
	} else if omission != "" {
		a.notef("%s", omission)
	}
	events, err := describe.Events(ctx, set.Client, set.HelmReleaseSet)
	if err != nil {
		a.notef("Events are left out: %v", err)
	}
	if detail.Events = append(detail.Events, events...); output.structured() {
		return output.write(a.Out, detail)
	}
	detail.Print(console.New(a.Out))
	return nil
}

func (a *app) approveSet(ctx context.Context, set sets.Set, flags approveFlags) error {
	if flags.plan != "" {
		return badInput("a set has no plan to name. Name its revision with --revision")
	} else if flags.reject && flags.removal != "" {
		return badInput("a removal can't be rejected. To keep the releases, undo the edit of the set")
	}
	namesWave := flags.wave != "" || flags.revision != "" || flags.reject
	if flags.removal != "" || !namesWave && set.AwaitsRemovalApproval() {
		return a.approveRemoval(ctx, set, flags)
	}
	wave, err := set.Awaiting(flags.wave, flags.revision)
	if err != nil {
		return err
	}
	out, revision := a.narrator(flags.output), set.Status.Revision
	if set.ShowApproval(out, wave); flags.show {
		return a.writeSet(flags.output, set)
	}
	verb, done, decide := "Approve", "approved", set.Approve
	if flags.reject {
		verb, done, decide = "Reject", "rejected", set.Reject
	}
	question := fmt.Sprintf("%s revision %s for wave %s?", verb, revision, wave)
	if err := a.confirm(ctx, flags, "wave "+wave, question); err != nil {
		return err
	}
	if err := decide(ctx, wave, revision, flags.reason); err != nil {
		return err
	}
	out.Printf("Revision %s is %s for wave %s", revision, done, wave)
	return a.writeSet(flags.output, set)
}

func (a *app) approveRemoval(ctx context.Context, set sets.Set, flags approveFlags) error {
	removal, err := set.PendingRemoval(flags.removal)
	if err != nil {
		return err
	}
	out := a.narrator(flags.output)
	if set.ShowRemoval(out); flags.show {
		return a.writeSet(flags.output, set)
	}
	if flags.removal == "" {
		if err := set.CheckNoWaveAwaits(); err != nil {
			return err
		}
	}
	clusters := releaseset.RemovedClusters(removal)
	if err := a.confirm(ctx, flags, "removal "+removal.ID, fmt.Sprintf("Uninstall from %s?", clusters)); err != nil {
		return err
	}
	if err := set.ApproveRemoval(ctx, removal.ID, flags.reason); err != nil {
		return err
	}
	out.Printf("Removal %s from %s is approved", removal.ID, clusters)
	return a.writeSet(flags.output, set)
}

func (a *app) rollBackSet(ctx context.Context, set sets.Set, revision string, flags rollbackFlags) error {
	if flags.local {
		return badInput(
			"a set's rollback takes the controller. For one cluster, use --local on its HelmRelease, %s-CLUSTER",
			set.Name,
		)
	}
	err := follow(
		ctx,
		a.narrator(flags.output),
		flags.timeout,
		"held",
		func(ctx context.Context, progress func(string)) (string, error) {
			return set.RollBack(ctx, revision, progress)
		},
	)
	if err != nil {
		return err
	}
	return a.writeSet(flags.output, set)
}

func (a *app) resumeSet(ctx context.Context, set sets.Set, f asking) error {
	done, err := set.Resume(ctx)
	if err != nil {
		return err
	}
	a.narrator(f.output).Printf("%s %s", set, done)
	return a.awaitSet(ctx, set, f)
}

func (a *app) reconcileSet(ctx context.Context, set sets.Set, extras request.Extras, f asking) error {
	retried, err := set.Reconcile(ctx, extras)
	if err != nil {
		return err
	}
	out := a.narrator(f.output)
	out.Printf("Asked for %s to be reconciled", set)
	if extras != (request.Extras{}) {
		out.Printf("Asked %d failed HelmReleases to try again", retried)
	}
	return a.awaitSet(ctx, set, f)
}

func (a *app) awaitSet(ctx context.Context, set sets.Set, f asking) (err error) {
	if f.wait.enabled {
		err = follow(ctx, a.narrator(f.output), f.wait.timeout, "ready", set.Wait)
	}
	return errors.Join(err, a.writeSet(f.output, set))
}

// writeSet prints a set in the form of `helmrun status`, if a structured format is asked for.
func (a *app) writeSet(output format, set sets.Set) error {
	return a.document(
		output,
		statusList{Releases: []describe.Release{}, Sets: []sets.Brief{sets.BriefOf(set.HelmReleaseSet)}},
	)
}

// statusList is the JSON of `helmrun status` with no name.
type statusList struct {
	Releases []describe.Release `json:"releases"`
	Sets     []sets.Brief       `json:"sets"`
}

func follow(
	ctx context.Context,
	out *console.Console,
	timeout time.Duration,
	topic string,
	wait func(context.Context, func(string)) (string, error),
) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("--timeout is %s", timeout))
	defer cancel()
	defer out.Close()
	message, err := wait(ctx, func(state string) {
		out.Entry(step.Entry{Level: step.Progress, Topic: "waiting", Message: state})
	})
	if err == nil {
		out.Entry(step.Entry{Level: step.Info, Topic: topic, Message: message})
	}
	return err
}
