// Package rollback rolls a HelmRelease back by running the steps of helm-rollback in this process.
package rollback

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/request"
)

// Options says how to roll back.
type Options struct {
	// Revision is 0 for the last good one before the current.
	Revision int
	// PolicyNamespace is empty for the default policy.
	PolicyNamespace string
}

// Do rolls hr back under the release's lock, shows the steps on out, and returns the message of the hold.
func Do(
	ctx context.Context,
	home *kube.Cluster,
	hr *helmv2.HelmRelease,
	opts Options,
	out *console.Console,
) (string, error) {
	warnf := func(format string, args ...any) {
		out.Entry(
			step.Entry{Step: "rollback", Level: step.Warning, Topic: "warning", Message: fmt.Sprintf(format, args...)},
		)
	}
	// A controller that came back to an old request would roll back once more.
	if pending, ok := rollbackrequest.Open(hr); ok {
		if err := withdraw(ctx, home.Client, hr); err != nil {
			return "", fmt.Errorf("an earlier request to roll back must be withdrawn first: %w", err)
		}
		warnf("withdrew an earlier request to the controller (%s: %s)", pending.Annotation, pending.Value())
	}
	host, _ := os.Hostname()
	work := deploy.Rollback{ReleaseRef: step.ReleaseRef{
		HelmRelease: client.ObjectKeyFromObject(hr).String(),
		// The hold keeps the name in a label of Helm's record.
		Run:             names.ToLabelValue("helmrun-rollback-" + host),
		PolicyNamespace: opts.PolicyNamespace,
		FromCommand:     true,
	}}
	if opts.Revision > 0 {
		work.Revision = strconv.Itoa(opts.Revision)
	}
	probe := client.RawPatch(types.MergePatchType, []byte("{}"))
	if apierrors.IsForbidden(home.Client.Status().Patch(ctx, hr.DeepCopy(), probe, client.DryRunAll)) {
		work.Standalone = hr
		warnf(
			"you may not write the HelmRelease's status. The hold is kept in Helm's record, " +
				"and the controller will report it",
		)
	}
	show := func(e step.Entry) {
		// A failure is told once, as the command's error.
		if e.Topic != "skipped" && e.Level != step.Error {
			out.Entry(e)
		}
	}
	env := step.Env{Sink: show, Home: home, Objects: home.Client, Login: new(cloud.Cache).Login(home.Client)}
	state, err := run.Do(ctx, env, run.Rollback(work))
	switch problem := state.Report.Problem(); {
	case err != nil:
		return "", err
	case state.Report.Declined:
		return "", fmt.Errorf("%w: %s", request.ErrRefused, problem)
	case problem != "":
		return "", errors.New(problem)
	}
	return decide.HoldFailure(hr, state.Report.Observed.History.Last()).Message, nil
}

func withdraw(ctx context.Context, c client.Client, hr *helmv2.HelmRelease) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(hr), hr); err != nil {
			return err
		}
		return request.WithdrawRollback(ctx, c, hr)
	})
}
