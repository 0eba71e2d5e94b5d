package action

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Unmanaged is a Helm release that no HelmRelease asks for, as helmrun's own is. It has the actions of any Release,
// but no lock, no wait and none of our labels, so that the Helm CLI may take turns with it. It never deletes a CRD.
// Once begun, an action goes on to its end whatever becomes of its context.
type Unmanaged struct {
	Cluster         *kube.Cluster
	Namespace, Name string
}

// Retry calls write, which writes one object, until that succeeds or should be given up.
type Retry func(write func() error) error

func (u Unmanaged) release() Release {
	spec := helmv2.HelmReleaseSpec{
		Install: &helmv2.Install{DisableWait: true, DisableSchemaValidation: true, Replace: true},
		Upgrade: &helmv2.Upgrade{
			DisableWait:             true,
			DisableSchemaValidation: true,
			ServerSideApply:         helmv2.ServerSideApplyEnabled,
		},
		Uninstall: &helmv2.Uninstall{DisableWait: true},
	}
	return Release{
		Cluster:   u.Cluster,
		Object:    &helmv2.HelmRelease{Spec: spec},
		Target:    releaseref.Target{Name: u.Name, Namespace: u.Namespace, StorageNamespace: u.Namespace},
		Log:       discardLog{},
		unmanaged: true,
	}
}

func (u Unmanaged) history(ctx context.Context) (decide.History, error) {
	history, err := u.release().Revisions(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the history of Helm release %s/%s: %w", u.Namespace, u.Name, err)
	}
	return history, nil
}

// Records returns the newest record, and the one that an upgrade would start from. Both are nil if there is none.
func (u Unmanaged) Records(ctx context.Context) (last, base *Record, err error) {
	history, err := u.history(ctx)
	if err != nil || len(history) == 0 {
		return nil, nil, err
	}
	stored, err := u.release().record(ctx, history.Last().Number)
	if err != nil {
		return nil, nil, err
	}
	last = recordOf(stored)
	if number := history.Base().Number; number != last.Revision {
		if stored, err = u.release().record(ctx, number); err != nil {
			return nil, nil, err
		}
	}
	return last, recordOf(stored), nil
}

// Render returns the manifest that Apply would write. It changes nothing.
// Neither of the two checks the values against the chart's schema.
func (u Unmanaged) Render(ctx context.Context, chart *charts.Chart, given map[string]any) (string, error) {
	history, err := u.history(ctx)
	if err != nil {
		return "", err
	}
	r := u.release()
	input, _, err := r.renderInput(ctx, Input{loaded: chart, Values: values.Composed{Values: given}}, history)
	if err != nil {
		return "", err
	}
	output, err := r.render(ctx, input)
	if err != nil {
		return "", err
	}
	return output.Manifest, nil
}

// Apply installs or upgrades by server-side apply, which also restores what was edited or deleted by hand.
// It writes Deployments last, so that a controller finds all else in place. It returns the new revision's number.
func (u Unmanaged) Apply(ctx context.Context, chart *charts.Chart, given map[string]any, retry Retry) (int, error) {
	history, err := u.history(ctx)
	if err != nil {
		return 0, err
	}
	r := u.release()
	r.retry = retry
	act := r.Install
	if history.Installed() {
		act = r.Upgrade
	}
	result := act(context.WithoutCancel(ctx), Input{loaded: chart, Values: values.Composed{Values: given}}, history)
	return result.Revision, errorOf(result)
}

// Repair marks as failed a revision whose action was killed, which would block every later one.
func (u Unmanaged) Repair(ctx context.Context, pending *Record) error {
	revision := decide.Revision{Number: pending.Revision, State: pending.State}
	return errorOf(u.release().Repair(context.WithoutCancel(ctx), revision))
}

// Uninstall deletes the release's objects and records.
func (u Unmanaged) Uninstall(ctx context.Context) error {
	history, err := u.history(ctx)
	if err != nil || len(history) == 0 {
		return err
	}
	result, _ := u.release().uninstall(context.WithoutCancel(ctx), decide.Uninstall, history)
	return errorOf(result)
}

func errorOf(result status.ActionResult) error {
	if !result.Failed() {
		return nil
	}
	return errors.New(result.Error)
}

type discardLog struct{}

func (discardLog) Infof(string, string, ...any) {}
func (discardLog) Progressf(string, ...any)     {}
func (discardLog) Warnf(string, ...any)         {}
