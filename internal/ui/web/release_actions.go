package web

import (
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/ui/request"
)

func reconcileRelease(v *visit) (string, error) { return v.reconcile("reconcile", request.Extras{}) }

func retryRelease(v *visit) (string, error) { return v.reconcile("retry", request.Extras{Reset: true}) }

func (v *visit) reconcile(notice string, extras request.Extras) (string, error) {
	return v.askOfRelease(notice, func(hr *helmv2.HelmRelease) error {
		if hr.Spec.Suspend {
			return outdated("The release is suspended. Resume it first.", backTo(hr))
		}
		return request.Reconcile(v.ctx, v.client(), hr, extras)
	})
}

func suspendRelease(v *visit) (string, error) {
	return v.askOfRelease("suspend", func(hr *helmv2.HelmRelease) error {
		terms, err := v.suspendOptions()
		if err != nil {
			return err
		}
		return request.Suspend(v.ctx, v.client(), hr, terms)
	})
}

func resumeRelease(v *visit) (string, error) {
	return v.askOfRelease("resume", func(hr *helmv2.HelmRelease) error {
		if err := v.checkHoldWasShown(holdOf(hr), backTo(hr)); err != nil {
			return err
		}
		return request.Resume(v.ctx, v.client(), hr)
	})
}

func (v *visit) askOfRelease(notice string, ask func(*helmv2.HelmRelease) error) (string, error) {
	hr, err := v.release()
	if err != nil {
		return "", err
	}
	return withQuery(releaseURL(hr.Namespace, hr.Name), noticeField, notice), ask(hr)
}

func backTo(hr *helmv2.HelmRelease) link {
	return link{"Back to the release", releaseURL(hr.Namespace, hr.Name)}
}

// checkHoldWasShown keeps someone who resumes from undoing a rollback that they have not seen.
func (v *visit) checkHoldWasShown(hold string, back link) error {
	if hold != "" && hold != v.field("hold") {
		return outdated("Someone has rolled this back since you loaded the page. Resuming would undo that.", back)
	}
	return nil
}

func (v *visit) suspendOptions() (request.SuspendOptions, error) {
	terms, now := request.SuspendOptions{Reason: v.field("reason")}, time.Now()
	if text := v.field("for"); text != "" {
		length, err := time.ParseDuration(text)
		if err != nil {
			return terms, badRequest("%q is not a length of time, such as 4h.", text)
		}
		terms.Until = now.Add(length)
	}
	if err := terms.Check(now); err != nil {
		return terms, badRequest("%s.", capitalize(err.Error()))
	}
	return terms, nil
}
