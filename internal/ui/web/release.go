package web

import (
	"strconv"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/ui/describe"
	"github.com/helmrun/helmrun/internal/ui/web/access"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

// releaseHead is the top of each page about one release.
type releaseHead struct {
	describe.Detail
	URL      string
	Tab      string
	States   []*state
	Answer   answer
	Deployed time.Time
	// Set is the name of the HelmReleaseSet that owns the release, if one does.
	Set     string
	Actions actions

	hr *helmv2.HelmRelease
}

// actions are the buttons that a release and a set have alike.
type actions struct {
	controls
	// URL is that of the object's page.
	URL       string
	Suspended bool
	// Hold tells one rollback from another. It is empty if nothing is held.
	Hold string
	// CanRetry says that the retries have run out, and CanRollBack that there may be a revision to go back to.
	CanRetry, CanRollBack bool
}

func holdOf(hr *helmv2.HelmRelease) string {
	if !status.Held(hr) {
		return ""
	}
	return strconv.Itoa(describe.Brief(hr).Revision)
}

// release reads the HelmRelease that the path names.
func (v *visit) release() (*helmv2.HelmRelease, error) {
	hr := &helmv2.HelmRelease{}
	err := v.get(hr)
	if apierrors.IsForbidden(err) {
		return nil, v.forbidden("You may not see this release", v.permission("get", watches.Releases, ""))
	}
	return hr, err
}

// permission is for the object that the path names.
func (v *visit) permission(verb string, kind *watches.Kind, subresource string) access.Permission {
	key := v.key()
	return access.Permission{
		Verb: verb, Resource: kind.Resource, Subresource: subresource, Namespace: key.Namespace, Name: key.Name,
	}
}

func (v *visit) releaseHead(tab string) (*releaseHead, error) {
	hr, err := v.release()
	if err != nil {
		return nil, err
	}
	head := &releaseHead{Detail: describe.Describe(hr, nil, nil), Tab: tab, hr: hr}
	head.URL = releaseURL(hr.Namespace, hr.Name)
	head.States = statesOf(hr, head.Release)
	head.Answer = answerFor(hr, head.Release, head.States[0])
	if latest := hr.Status.History.Latest(); latest != nil {
		head.Deployed = latest.LastDeployed.Time
	}
	if owner := metav1.GetControllerOf(hr); owner != nil && owner.Kind == v1alpha1.HelmReleaseSetKind {
		head.Set = owner.Name
	}
	stalled := meta.FindStatusCondition(hr.Status.Conditions, fluxmeta.StalledCondition)
	head.Actions = actions{
		URL:         head.URL,
		Suspended:   hr.Spec.Suspend,
		Hold:        holdOf(hr),
		CanRetry:    stalled != nil && stalled.Reason == string(decide.RetriesExceeded),
		CanRollBack: head.Revision > 0 && hr.DeletionTimestamp.IsZero(),
	}
	head.Actions.controls, err = v.controls(v.permission("patch", watches.Releases, ""))
	return head, err
}

// view is the page whose template is named after the tab.
func (h *releaseHead) view(body any) view {
	return view{Template: "release-" + h.Tab, Title: h.Namespace + "/" + h.Name, Body: body}
}

// omission says what a page has had to leave out. It is empty if err is nil.
func omission(what string, err error) string {
	if err == nil {
		return ""
	}
	return what + " left out: " + err.Error()
}
