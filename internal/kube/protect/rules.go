// Package protect keeps a release's actions from destroying data.
//
// An object is protected if deleting it would destroy data, or the means to read it. Guard.Judge decides that from
// the live objects, and every path that deletes asks it. What stays is labelled, so that it can be found again.
package protect

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
)

const everything = "*"

// kindAndName matches an entry. Punctuation at either end is a slip, with which it would name nothing.
var kindAndName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.-]*/[^/*"'\[\]]*[A-Za-z0-9]$`)

// List is the value of allow-delete, start-empty or recreate: entries of the form Kind/name, or *.
type List []string

// ParseList reads entries that commas or white space separate. It returns the valid ones even with an error.
func ParseList(text string) (List, error) {
	isSeparator := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	var list List
	var err error
	for _, entry := range strings.FieldsFunc(text, isSeparator) {
		if entry == everything || kindAndName.MatchString(entry) {
			list = append(list, entry)
		} else if err == nil {
			err = fmt.Errorf("%q is not of the form Kind/name. List the objects with commas between them, "+
				"as in PersistentVolumeClaim/data, or give * for all", entry)
		}
	}
	return list, err
}

// Has says whether the list names an object, in whichever namespace.
func (l List) Has(object kube.Ref) bool {
	return slices.ContainsFunc(l, func(entry string) bool {
		kind, name, _ := strings.Cut(entry, "/")
		return entry == everything || name == object.Name && isKind(kind, object.ID().GroupKind)
	})
}

// isKind says whether text, as Kind or Kind.group, names a kind.
func isKind(text string, kind schema.GroupKind) bool {
	return strings.EqualFold(text, kind.Kind) || strings.EqualFold(text, kind.String())
}

// entries returns the value of a list that names the objects.
func entries(objects ...kube.Ref) string {
	list := make([]string, len(objects))
	for i, object := range objects {
		list[i] = object.Kind + "/" + object.Name
	}
	return strings.Join(list, ",")
}

// Rules are what a HelmRelease and the policy add to protection, and take from it.
type Rules struct {
	// Kinds are protected whatever they hold.
	Kinds []string
	// AllowDelete lifts protection.
	AllowDelete List
	// StartEmpty names the claims that an upgrade or a reinstall may leave behind.
	StartEmpty List
	// Recreate names the objects that may be deleted and created again, if they are not protected.
	Recreate List
	// Audience reads the advice. A Task's user gives the lists as parameters, and not as annotations.
	Audience failure.Audience
	// operator may lift protection in some namespaces. It is zero unless the release is installed in one of those.
	operator policy.Policy
}

// RulesFor returns the rules for a release of hr that is installed in namespace.
// An entry that can't be read allows nothing. CheckAnnotations reports it.
func RulesFor(hr *helmv2.HelmRelease, operator policy.Policy, namespace string) Rules {
	rules := Rules{Kinds: operator.ProtectedKinds}
	rules.AllowDelete, _ = ParseList(hr.Annotations[names.AllowDeleteAnnotation])
	rules.StartEmpty, _ = ParseList(hr.Annotations[names.StartEmptyAnnotation])
	rules.Recreate, _ = ParseList(hr.Annotations[names.RecreateAnnotation])
	if operator.AllowsDelete(namespace) {
		rules.operator = operator
	}
	return rules
}

// CheckAnnotations says what is wrong with hr's allow-delete, start-empty, recreate and preflight.
func CheckAnnotations(hr *helmv2.HelmRelease, audience failure.Audience) error {
	var errs []error
	rules := Rules{Audience: audience}
	if err := policy.CheckPreflight(hr.Annotations[names.PreflightAnnotation]); err != nil {
		errs = append(errs, fmt.Errorf("%s %w", rules.setting(names.PreflightAnnotation), err))
	}
	lists := []string{names.AllowDeleteAnnotation, names.StartEmptyAnnotation, names.RecreateAnnotation}
	for _, annotation := range lists {
		if _, err := ParseList(hr.Annotations[annotation]); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", rules.setting(annotation), err))
		}
	}
	return errors.Join(errs...)
}

// setting names an annotation, or the parameter that stands for it, for a message.
func (r Rules) setting(annotation string) string {
	if r.Audience == failure.TaskUser {
		_, parameter, _ := strings.Cut(annotation, "/")
		return "the parameter " + parameter
	}
	return "the annotation " + annotation
}

// HowToAllow says how to lift the protection of an object.
func (r Rules) HowToAllow(object kube.Ref) string {
	return fmt.Sprintf("set %s to %s", r.setting(names.AllowDeleteAnnotation), entries(object))
}

// HowToRecreate says how to have an object deleted and created again.
func (r Rules) HowToRecreate(object kube.Ref) string {
	return fmt.Sprintf("set %s to %s", r.setting(names.RecreateAnnotation), entries(object))
}

// HowToOnlyWarn says how to go on in spite of a pre-flight's problems.
func (r Rules) HowToOnlyWarn() string {
	return fmt.Sprintf("set %s to %s", r.setting(names.PreflightAnnotation), names.PreflightWarn)
}

// allows says whether the protection of an object is lifted.
func (r Rules) allows(object kube.Ref) bool {
	isNamespace := object.ID().GroupKind == namespaceKind
	return r.AllowDelete.Has(object) || r.liftedIn(object.Namespace) || isNamespace && r.liftedIn(object.Name)
}

// liftedIn says whether the policy lets the release delete the data of a namespace.
func (r Rules) liftedIn(namespace string) bool {
	return namespace != "" && r.operator.AllowsDelete(namespace)
}

func (r Rules) protectsKind(kind schema.GroupKind) bool {
	return slices.ContainsFunc(r.Kinds, func(text string) bool { return isKind(text, kind) })
}
