package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

var (
	errHeadless = errors.New("the Service would stay headless")
	errNameless = errors.New("only a hook may go without a name, as no upgrade or uninstall could find the object")
)

// maxDetail bounds what is quoted of the API server, which may quote a whole pod template.
const maxDetail = 600

// Cause is why a field or an object is refused.
type Cause int

// The causes.
const (
	// Denied is any refusal that names no field: a permission, a policy, a quota, an outage.
	Denied Cause = iota
	InvalidField
	UnknownField
	// ImmutableField is a value that a new object could have, and the live one can't be given.
	ImmutableField
	// Unserved is a kind or a version that the cluster lacks.
	Unserved
)

// Fault is one thing that is wrong with an object.
type Fault struct {
	Cause Cause
	Field string
	// Detail is the API server's explanation, with the values that may be a Secret's masked.
	Detail string
}

func (f Fault) String() string {
	switch f.Cause {
	case UnknownField:
		return f.Field + " is an unknown field"
	case ImmutableField:
		return f.Field + " is immutable"
	case InvalidField:
		return f.Field + ": " + f.Detail
	}
	return f.Detail
}

// Refusal is why an object was not written. It wraps the API server's error, whose text may quote a Secret.
type Refusal struct {
	Object kube.Ref
	Faults []Fault
	// Recreatable says that the object would be accepted if the live one were deleted first.
	Recreatable bool

	err error
}

func (r *Refusal) Unwrap() error { return r.err }

func (r *Refusal) Error() string {
	faults := make([]string, len(r.Faults))
	for i, fault := range r.Faults {
		faults[i] = fault.String()
	}
	return r.Object.String() + ": " + strings.Join(faults, "; ")
}

// Has says whether any fault has a cause.
func (r *Refusal) Has(cause Cause) bool {
	return slices.ContainsFunc(r.Faults, func(f Fault) bool { return f.Cause == cause })
}

// Answered says that the refusal is the API server's, and no failure to reach it.
func (r *Refusal) Answered() bool { return statusOf(r.err).Code != 0 }

// LacksNamespace says that the object's namespace does not exist.
func (r *Refusal) LacksNamespace() bool {
	details := statusOf(r.err).Details
	return apierrors.IsNotFound(r.err) && details != nil && details.Kind == "namespaces"
}

func statusOf(err error) metav1.Status {
	if refused, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return refused.Status()
	}
	return metav1.Status{}
}

// invalidFields returns the causes of an error that name a field. A policy's denial is Invalid too, but names none.
func invalidFields(err error) []metav1.StatusCause {
	details := statusOf(err).Details
	if details == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(details.Causes), func(cause metav1.StatusCause) bool {
		return cause.Field == ""
	})
}

// refusal describes err, or returns nil if that is nil.
func (w *write) refusal(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	r := &Refusal{Object: w.ref(), err: err}
	if r.Object.Name == "" {
		r.Object.Name = w.Want.GetGenerateName()
	}
	for _, path := range w.unknown {
		r.Faults = append(r.Faults, Fault{Cause: UnknownField, Field: path})
	}
	causes := invalidFields(err)
	if errors.Is(err, errHeadless) {
		causes = []metav1.StatusCause{{Field: "spec.clusterIP"}}
	}
	switch {
	case errors.Is(err, errUnknownFields):
	case errors.Is(err, errNameless):
		r.Faults = append(r.Faults, Fault{Cause: InvalidField, Field: "metadata.name", Detail: err.Error()})
	case kube.Unserved(err):
		r.Faults = append(r.Faults, Fault{Cause: Unserved, Detail: w.describeUnserved()})
	case len(causes) > 0 && w.Before != nil:
		w.compareWithNewObject(ctx, r, causes)
	default:
		r.Faults = append(r.Faults, w.faults(err)...)
	}
	return r
}

func (w *write) faults(err error) []Fault {
	var faults []Fault
	for _, cause := range invalidFields(err) {
		faults = append(faults, w.invalid(cause))
	}
	if faults == nil {
		return []Fault{{Cause: Denied, Detail: w.quote(err.Error())}}
	}
	return faults
}

// invalid describes an invalid field. That may be the key of a label or of data, which a template can derive too.
func (w *write) invalid(cause metav1.StatusCause) Fault {
	keys := redact.New()
	visitMaps(w.Want.Object, schemaOf(w.Want), func(fields map[string]any, s fieldSchema) {
		if w.Sensitive && s.hasFreeKeys() {
			keys.Add(slices.Collect(maps.Keys(fields))...)
		}
	})
	// The parents in the path are Kubernetes' own.
	field, key, indexed := strings.Cut(cause.Field, "[")
	if indexed {
		field += "[" + keys.String(key)
	}
	return Fault{Cause: InvalidField, Field: field, Detail: w.quote(keys.String(cause.Message))}
}

// compareWithNewObject tells an immutable field from an invalid one, by asking whether a new object could have it.
func (w *write) compareWithNewObject(ctx context.Context, r *Refusal, causes []metav1.StatusCause) {
	lenient := client.WithFieldValidation(w.client, metav1.FieldValidationIgnore)
	asNew := lenient.Create(ctx, WithoutAddressesOf(withoutNulls(w.Want), w.Before), client.DryRunAll)
	if apierrors.IsAlreadyExists(asNew) || ExceedsQuota(asNew) {
		asNew = nil
	}
	if causes[0].Field == "patch" {
		// For a value of the wrong type, the API server quotes the whole patched object.
		if asNew == nil {
			asNew = errors.New("a field has a value of the wrong type")
		}
		r.Faults = append(r.Faults, w.faults(asNew)...)
		return
	}
	for _, cause := range causes {
		isThis := func(other metav1.StatusCause) bool { return other.Field == cause.Field }
		known := asNew == nil || len(invalidFields(asNew)) > 0 || cause.Message == ""
		fault := w.invalid(cause)
		if known && !slices.ContainsFunc(invalidFields(asNew), isThis) {
			fault = Fault{Cause: ImmutableField, Field: w.narrow(cause.Field)}
		}
		if !slices.Contains(r.Faults, fault) {
			r.Faults = append(r.Faults, fault)
		}
	}
	r.Recreatable = asNew == nil && !r.Has(UnknownField)
}

// fixedInStatefulSet are the fields behind the API server's refusal of a StatefulSet's "spec".
var fixedInStatefulSet = []string{"podManagementPolicy", "selector", "serviceName", "volumeClaimTemplates"}

// narrow names the immutable field that has changed, where the API server names only its parent.
func (w *write) narrow(field string) string {
	if field != "spec" || w.Want.GetKind() != "StatefulSet" {
		return field
	}
	merged := merger{}.object(w.Object, w.Before)
	for _, name := range fixedInStatefulSet {
		want, _, _ := unstructured.NestedFieldNoCopy(merged.Object, "spec", name)
		live, _, _ := unstructured.NestedFieldNoCopy(w.Before.Object, "spec", name)
		if !covers(live, want) || want == nil && live != nil {
			return "spec." + name
		}
	}
	return field
}

func (w *write) describeUnserved() string {
	kind := w.Want.GroupVersionKind()
	if version, _ := w.Cluster.ServedVersion(kind.GroupKind()); version != "" && version != kind.Version {
		return fmt.Sprintf("the cluster serves this kind as %s, and not as %s",
			kind.GroupKind().WithVersion(version).GroupVersion(), kind.GroupVersion())
	}
	return fmt.Sprintf("the cluster does not serve the kind %s in %s", kind.Kind, kind.GroupVersion())
}

func (w *write) quote(text string) string { return w.Quote(text, w.Want) }

// Quote makes the API server's words fit to be shown. Where a template may have derived a value from a Secret,
// no masker knows that value, so all of the object's values are masked.
func (a Applier) Quote(text string, about *unstructured.Unstructured) string {
	if a.Sensitive || about.GetKind() == "Secret" {
		text = redact.New(valuesOf(about)...).String(text)
	}
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > maxDetail {
		// What is wrong comes after the value.
		return string(runes[:maxDetail/2]) + " ... " + string(runes[len(runes)-maxDetail/2:])
	}
	return text
}

// valuesOf returns an object's strings, but for those that say which object it is.
func valuesOf(object *unstructured.Unstructured) []string {
	identity := []string{object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()}
	var values []string
	var collect func(value any)
	collect = func(value any) {
		switch value := value.(type) {
		case string:
			if !slices.Contains(identity, value) {
				values = append(values, value)
			}
		case []any:
			for _, item := range value {
				collect(item)
			}
		case map[string]any:
			for _, child := range value {
				collect(child)
			}
		}
	}
	collect(object.Object)
	return values
}
