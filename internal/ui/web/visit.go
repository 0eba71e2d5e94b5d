package web

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/ui/web/access"
)

// maxForm is far more than a reason may have.
const maxForm = 32 << 10

// visit is one request of one visitor.
type visit struct {
	*visitor
	server  *server
	request *http.Request
	ctx     context.Context
}

// A page answers a GET.
type page struct {
	load func(*visit) (view, error)
	// version changes whenever load may give something else. It is cheap.
	version func(*visit) (string, error)
}

// view is a template and its data.
type view struct {
	Template string
	Title    string
	Body     any
}

// An action answers a POST. It returns the URL to go on to.
type action func(*visit) (string, error)

// redirect is an error with which a page sends the browser elsewhere.
type redirect string

func (r redirect) Error() string { return "see " + string(r) }

func (s *server) visit(w http.ResponseWriter, r *http.Request) *visit {
	visitor := s.gate.admit(w, r)
	if visitor == nil {
		return nil
	}
	return &visit{visitor: visitor, server: s, request: r, ctx: r.Context()}
}

func (s *server) serve(p page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := s.visit(w, r)
		if v == nil {
			return
		}
		// The version is taken first, so a change during the load causes another refresh.
		version, err := p.version(v)
		if err == nil && r.Header.Get(versionHeader) == version {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		var shown view
		if err == nil {
			shown, err = p.load(v)
		}
		if to, ok := errors.AsType[redirect](err); ok {
			http.Redirect(w, r, string(to), http.StatusSeeOther)
			return
		}
		status := http.StatusOK
		if err != nil {
			trouble := problemOf(err)
			shown, status = trouble.view(), trouble.Status
		}
		f := v.frame(shown)
		f.Live, f.Version = true, version
		f.write(w, status)
	}
}

func (s *server) act(do action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := s.visit(w, r)
		if v == nil {
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		var next string
		err := r.ParseForm()
		switch {
		case err != nil:
			err = badRequest("The form could not be read: %v", err)
		case s.ReadOnly:
			err = &problem{Status: http.StatusForbidden, Title: notDone, Advice: readOnlyAdvice}
		case !v.hasToken(v.field(tokenField)) && v.signedIn:
			err = &problem{Status: http.StatusForbidden, Title: notDone, Advice: "Load the page again, and try there."}
		case !v.hasToken(v.field(tokenField)):
			err = &problem{Status: http.StatusForbidden, Title: notDone, Advice: lockedAdvice}
		default:
			next, err = do(v)
			s.log.Info("action", "user", v.Name, "path", r.URL.Path, "done", err == nil)
		}
		if err == nil {
			http.Redirect(w, r, next, http.StatusSeeOther)
			return
		}
		trouble := problemOf(err)
		v.frame(trouble.view()).write(w, trouble.Status)
	}
}

func (v *visit) client() client.WithWatch { return v.Cluster.Client }

func (v *visit) query(key string) string { return strings.TrimSpace(v.request.URL.Query().Get(key)) }

// field reads the form of a POST.
func (v *visit) field(key string) string { return strings.TrimSpace(v.request.PostForm.Get(key)) }

// number reads a query's number from 1 up. It gives 0 for anything else.
func (v *visit) number(key string) int {
	number, _ := strconv.Atoi(v.query(key))
	return max(number, 0)
}

// key is the object that the path names.
func (v *visit) key() client.ObjectKey {
	return client.ObjectKey{Namespace: v.request.PathValue("namespace"), Name: v.request.PathValue("name")}
}

func isNamespace(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

// get reads the object that the path names, as the visitor.
func (v *visit) get(object client.Object) error {
	key := v.key()
	if !isNamespace(key.Namespace) || len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return errNoSuchPage
	}
	return v.client().Get(v.ctx, key, object)
}

const (
	notDone        = "Nothing was changed"
	readOnlyAdvice = "This page is read-only. Use the helmrun command, or a page that was started without --read-only."
	lockedAdvice   = "To act here, first open the URL that helmrun ui printed, which has its token."
)

// controls are what a page's forms need.
type controls struct {
	Token string
	// Blocked says why the visitor may not act. It is empty if they may.
	Blocked string
}

// controls is for actions that take a permission. The API server has the last word when one is taken.
func (v *visit) controls(needed access.Permission) (controls, error) {
	c := controls{Token: v.formToken}
	allowed, err := v.May(v.ctx, needed)
	switch {
	case v.server.ReadOnly:
		c.Blocked = readOnlyAdvice
	case !allowed:
		c.Blocked = "You lack the permission to " + needed.String() + "."
	case v.locked:
		c.Blocked = lockedAdvice
	}
	return c, err
}
