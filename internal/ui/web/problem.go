package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/ui/sets"
	"github.com/helmrun/helmrun/internal/ui/web/access"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

// problem is a page that says what is in the way, and what to do.
type problem struct {
	Status int
	Title  string
	// Detail is the cause, in the words of whoever found it.
	Detail  string
	Advice  string
	Command string
	Link    link
}

type link struct{ Text, URL string }

var (
	allReleases   = link{"See all releases", "/"}
	errNoSuchPage = &problem{Status: http.StatusNotFound, Title: "There is no such page", Link: allReleases}
	errCrossSite  = &problem{
		Status: http.StatusForbidden, Title: notDone, Advice: "The request came from another site.", Link: allReleases,
	}
)

func (p *problem) Error() string { return p.Title }

func (p *problem) view() view { return view{Template: "problem", Title: p.Title, Body: p} }

// ServeHTTP shows the problem to someone who has not been admitted.
func (p *problem) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	frame{view: p.view()}.write(w, p.Status)
}

func notFound(*visit) (view, error) { return view{}, errNoSuchPage }

func badRequest(format string, args ...any) *problem {
	return &problem{Status: http.StatusBadRequest, Title: notDone, Advice: fmt.Sprintf(format, args...)}
}

// outdated is for an action on something that has changed since it was on the screen.
func outdated(advice string, next link) *problem {
	return &problem{Status: http.StatusConflict, Title: notDone, Advice: advice, Link: next}
}

// forbidden says how to get a permission, which the view role has.
func (v *visit) forbidden(title string, missing access.Permission) *problem {
	namespace := missing.Namespace
	if namespace == "" {
		namespace = "NAMESPACE"
	}
	return &problem{
		Status: http.StatusForbidden,
		Title:  title,
		Advice: fmt.Sprintf("You are %s, and lack the permission to %s. An administrator can grant it:",
			v.Name, missing),
		Command: fmt.Sprintf("kubectl create rolebinding NAME -n %s --clusterrole=view --user=USER", namespace),
	}
}

func problemOf(err error) *problem {
	if known, ok := errors.AsType[*problem](err); ok {
		return known
	}
	p := &problem{Detail: err.Error(), Link: allReleases}
	_, refused := errors.AsType[sets.Refusal](err)
	switch {
	case apierrors.IsForbidden(err):
		p.Status, p.Title = http.StatusForbidden, "The cluster has refused that"
		p.Advice = "Ask an administrator for the permission that is named here."
	case apierrors.IsUnauthorized(err):
		p.Status, p.Title = http.StatusBadGateway, "The cluster no longer accepts this server's credentials"
		p.Advice = "Renew the credentials in the kubeconfig, and start helmrun ui again."
	case meta.IsNoMatchError(err):
		p.Status, p.Title = http.StatusNotFound, "helmrun is not installed in this cluster"
		p.Advice, p.Command = "Choose another cluster with --context, or install helmrun:", "helmrun install"
	case apierrors.IsNotFound(err):
		p.Status, p.Title = http.StatusNotFound, "That does not exist"
		p.Advice = "It may have been deleted, or the link may have a mistake."
	case refused || apierrors.IsConflict(err) || apierrors.IsInvalid(err):
		p.Status, p.Title = http.StatusConflict, notDone
	case !isOutage(err):
		p.Status, p.Title = http.StatusConflict, "That could not be done"
	default:
		p.Status, p.Title = http.StatusServiceUnavailable, "The cluster does not answer"
		p.Advice = "Check the network between this server and the cluster's API server."
	}
	return p
}

// isOutage says whether an error is one that passes when the API server is back.
func isOutage(err error) bool {
	_, unreachable := errors.AsType[net.Error](err)
	var answer apierrors.APIStatus
	failing := errors.As(err, &answer) && answer.Status().Code >= http.StatusInternalServerError
	return unreachable || failing || apierrors.IsTooManyRequests(err) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, watches.ErrOutOfDate)
}
