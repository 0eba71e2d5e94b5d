package releaserun

import (
	"cmp"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
)

// Requester is the value of the annotation that says who has made a request to roll back or to force.
// It repeats the request's value, so that it is not taken for someone else's later request.
func Requester(request, user string) string { return request + " " + user }

// requestedBy returns the user who has made the request with this value, or "" if that is not known.
func requestedBy(hr *helmv2.HelmRelease, request string) string {
	value, user, _ := strings.Cut(hr.Annotations[names.RequestedByAnnotation], " ")
	if request == "" || value != request {
		return ""
	}
	return fit(user, maxName)
}

// RollbackRequester returns the user who has made hr's open request to roll back, or "".
func RollbackRequester(hr *helmv2.HelmRelease) string {
	request, _ := rollbackrequest.Open(hr)
	if request.Run == "" {
		return requestedBy(hr, request.Revision)
	}
	// The controller has taken the request up, and has put a number in the place of "previous".
	return cmp.Or(requestedBy(hr, request.Revision), requestedBy(hr, names.PreviousRevision))
}

// DropStaleRequester removes the annotation if its request is gone. It also does so if hr is new to the controller:
// the admission policy that checks the user's name lets any object be created, as a restore from backup needs.
func DropStaleRequester(hr *helmv2.HelmRelease, known bool) {
	if !known || RollbackRequester(hr) == "" && requestedBy(hr, hr.Annotations[fluxmeta.ForceRequestAnnotation]) == "" {
		delete(hr.Annotations, names.RequestedByAnnotation)
	}
}
