package releaserun

import (
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
)

// Requester is the value of the annotation that says who has made a request to roll back or to force.
func Requester(hr *helmv2.HelmRelease, request, user string) string {
	return requestID(hr, request) + " " + user
}

// requestID repeats the request's value, so that the name is not taken for someone else's later request.
// The admission policy checks the name only in an update, since a restore from backup must be able to create anything.
// Nobody knows the UID of an object that they are about to create, so that shows that the name was checked.
func requestID(hr *helmv2.HelmRelease, request string) string { return string(hr.UID) + "/" + request }

// requestedBy returns the user who has made the request with this value, or "" if that is not known.
func requestedBy(hr *helmv2.HelmRelease, request string) string {
	id, user, _ := strings.Cut(hr.Annotations[names.RequestedByAnnotation], " ")
	if request == "" || id != requestID(hr, request) {
		return ""
	}
	return fit(user, maxName)
}

// RollbackRequester returns the user who has made hr's open request to roll back, or "".
func RollbackRequester(hr *helmv2.HelmRelease) string {
	request, _ := rollbackrequest.Open(hr)
	return requestedBy(hr, request.Revision)
}

// forceRequester returns the user who has made hr's open request to force, or "".
func forceRequester(hr *helmv2.HelmRelease) string {
	request := hr.Annotations[fluxmeta.ForceRequestAnnotation]
	if request == hr.Status.LastHandledForceAt {
		return ""
	}
	return requestedBy(hr, request)
}

// DropStaleRequester removes the annotation unless its request is open, so that no later one can borrow the name.
func DropStaleRequester(hr *helmv2.HelmRelease) {
	if RollbackRequester(hr) == "" && forceRequester(hr) == "" {
		delete(hr.Annotations, names.RequestedByAnnotation)
	}
}
