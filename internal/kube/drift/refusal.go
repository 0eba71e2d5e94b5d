package drift

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
)

var index = regexp.MustCompile(`\[[^]]*\]`)

// refused says whether the server understood a write and will not have it.
func refused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func unauthorized(err error) bool { return apply.MissingPermission(err) != "" }

// reason says why a request failed and what to do, with none of the object's values.
func reason(err error) string {
	if kube.Unserved(err) {
		return "the cluster no longer serves its kind in that version. Install its CRD again, or upgrade the chart"
	}
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err.Error()
	}
	status := refusal.Status()
	var details metav1.StatusDetails
	if status.Details != nil {
		details = *status.Details
	}
	switch {
	case unauthorized(err):
		return apply.MissingPermission(err) + ". Grant that right"
	case apply.FailedWebhookCall(err) != "":
		return "the API server " + apply.FailedWebhookCall(err) + ". See that it runs"
	case apply.DenyingAdmissionRule(err) != "":
		return apply.DenyingAdmissionRule(err) + " refuses the manifest's values. Change them, or the policy"
	case apierrors.IsNotFound(err) && details.Kind == "namespaces":
		return "there is no namespace " + details.Name + ". Create it"
	case apply.DenyingBuiltInRule(err) != "":
		return fmt.Sprintf("the API server forbids it, saying %q", apply.DenyingBuiltInRule(err))
	case apierrors.IsConflict(err):
		return "it is being changed all the time"
	case apierrors.IsInvalid(err) && len(details.Causes) > 0:
		return invalid(details.Causes)
	}
	return fmt.Sprintf("the API server answered %d %s", status.Code, http.StatusText(int(status.Code)))
}

// clashes returns the fields that an error calls invalid, each as the keys that lead to it.
func clashes(err error) [][]string {
	var found [][]string
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && refusal.Status().Details != nil {
		for _, cause := range refusal.Status().Details.Causes {
			// Labels and annotations never exclude each other.
			if keys := strings.Split(index.ReplaceAllString(cause.Field, ""), "."); !slices.Contains(keys, "metadata") {
				found = append(found, keys)
			}
		}
	}
	return found
}

func invalid(causes []metav1.StatusCause) string {
	var fixed, others []string
	for _, cause := range causes {
		if apply.SaysImmutable(cause) {
			fixed = append(fixed, cause.Field)
		} else {
			others = append(others, cause.Field)
		}
	}
	list := func(fields []string) string {
		slices.Sort(fields)
		return strings.Join(cut(slices.Compact(fields), maxFields, strings.TrimSpace), ", ")
	}
	if len(fixed) > 0 {
		return list(fixed) + " is immutable. Delete the object so that it can be created again, or ignore the field"
	}
	return "the API server would find " + list(others) +
		" invalid. Undo the edit, or delete the object so that it can be created again"
}
