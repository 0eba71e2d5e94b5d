// Package freeze makes and removes the dated Deny windows of helmrun freeze.
package freeze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/window"
)

// ErrRefused is in the error for a freeze that can't be made as it was asked for.
var ErrRefused = errors.New("nothing was frozen")

// Terms are what a freeze says besides its scope.
type Terms struct {
	// Until is zero for a freeze that lasts until it is lifted.
	Until  time.Time
	Reason string
	Except []string
}

// Window is a DeployWindow in brief. Its JSON is promised.
type Window struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Until is in RFC 3339, or empty.
	Until  string   `json:"until"`
	Reason string   `json:"reason"`
	Except []string `json:"except"`
	// Thaw is the command that removes the window.
	Thaw string `json:"-"`
}

func (w Window) String() string {
	text := fmt.Sprintf("DeployWindow %s/%s", w.Namespace, w.Name)
	if w.Until != "" {
		text += ", until " + w.Until
	}
	if w.Reason != "" {
		text += " (" + w.Reason + ")"
	}
	if len(w.Except) > 0 {
		text += ", except for " + strings.Join(w.Except, ", ")
	}
	return text
}

func brief(w *v1alpha1.DeployWindow, home string) Window {
	thaw := fmt.Sprintf("kubectl delete deploywindow %s -n %s", w.Name, w.Namespace)
	if scope := scopeOf(w, home); isFreeze(w) && scope.key() == client.ObjectKeyFromObject(w) {
		thaw = scope.thawCommand()
	}
	return Window{
		Namespace: w.Namespace, Name: w.Name, Until: w.Spec.Until, Reason: w.Spec.Reason,
		Except: append([]string{}, w.Spec.Except...), Thaw: thaw,
	}
}

func isFreeze(w *v1alpha1.DeployWindow) bool { return w.Labels[names.FreezeLabel] == "true" }

// Freeze makes the scope's window. If one is in force already, it is replaced, but keeps its reason and
// its exceptions unless the terms have others.
func Freeze(ctx context.Context, c client.Client, scope Scope, terms Terms) (made Window, replaced *Window, err error) {
	if err := scope.checkExceptions(terms.Except); err != nil {
		return made, nil, err
	}
	key := scope.key()
	w := &v1alpha1.DeployWindow{}
	switch err := c.Get(ctx, key, w); {
	case apierrors.IsNotFound(err):
		w.ObjectMeta = metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{names.FreezeLabel: "true"},
		}
	case err != nil:
		return made, nil, refusal("reading", key, err)
	case !isFreeze(w):
		return made, nil, fmt.Errorf(
			"%w, as DeployWindow %s exists, and helmrun freeze did not make it. Edit that window, or rename it",
			ErrRefused, key)
	case window.Denies(w, scope.Home, time.Now()):
		replaced = new(brief(w, scope.Home))
		terms.Reason = cmp.Or(terms.Reason, w.Spec.Reason)
		if terms.Except == nil {
			terms.Except = w.Spec.Except
		}
	}

	// It has no beginning, so that it is in force at once, whatever this machine's clock says.
	w.Spec = v1alpha1.DeployWindowSpec{
		Type:              v1alpha1.DenyWindow,
		Selector:          scope.Selector,
		NamespaceSelector: scope.namespaceSelector(),
		Reason:            terms.Reason,
		Except:            terms.Except,
	}
	if !terms.Until.IsZero() {
		w.Spec.Until = terms.Until.UTC().Format(time.RFC3339)
	}
	if w.ResourceVersion == "" {
		err = c.Create(ctx, w)
	} else {
		err = c.Update(ctx, w)
	}
	if apierrors.IsInvalid(err) {
		return made, nil, fmt.Errorf("%w: %w", ErrRefused, err)
	} else if err != nil {
		return made, nil, refusal("writing", key, err)
	}
	return brief(w, scope.Home), replaced, nil
}

// checkExceptions refuses an entry that would except no HelmRelease of the scope.
func (s Scope) checkExceptions(except []string) error {
	for _, entry := range except {
		switch namespace, _, qualified := strings.Cut(entry, "/"); {
		case s.Namespace == "" && !qualified:
			return fmt.Errorf("%w, as the exception %q has no namespace. Write namespace/name", ErrRefused, entry)
		case s.Namespace != "" && qualified && namespace != s.Namespace:
			return fmt.Errorf("%w, as the exception %q is not in namespace %s. Correct it",
				ErrRefused, entry, s.Namespace)
		}
	}
	return nil
}

// Thaw deletes the scope's window, and returns it. It returns nil if there is none.
func Thaw(ctx context.Context, c client.Client, scope Scope) (*Window, error) {
	key, w := scope.key(), &v1alpha1.DeployWindow{}
	if err := c.Get(ctx, key, w); apierrors.IsNotFound(err) || err == nil && !isFreeze(w) {
		return nil, nil
	} else if err != nil {
		return nil, refusal("reading", key, err)
	}
	if err := c.Delete(ctx, w); client.IgnoreNotFound(err) != nil {
		return nil, refusal("deleting", key, err)
	}
	return new(brief(w, scope.Home)), nil
}

// Denying returns the windows that deny changes now, of those in the scope's namespace and in helmrun's.
func Denying(ctx context.Context, c client.Reader, scope Scope) ([]Window, error) {
	namespaces := slices.Compact([]string{scope.Namespace, scope.Home})
	if scope.Namespace == "" {
		namespaces = []string{metav1.NamespaceAll}
	}
	var denying []Window
	for _, namespace := range namespaces {
		var list v1alpha1.DeployWindowList
		if err := c.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return denying, fmt.Errorf("listing DeployWindows: %w", err)
		}
		for i := range list.Items {
			if window.Denies(&list.Items[i], scope.Home, time.Now()) {
				denying = append(denying, brief(&list.Items[i], scope.Home))
			}
		}
	}
	return denying, nil
}

func refusal(doing string, key client.ObjectKey, err error) error {
	err = fmt.Errorf("%s DeployWindow %s: %w", doing, key, err)
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w. That takes the ClusterRole helmrun-window-editor in namespace %s", err, key.Namespace)
	}
	return err
}
