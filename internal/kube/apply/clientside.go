package apply

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
)

var errUnknownFields = errors.New("it has unknown fields")

// request writes the object client-side with a client, and returns the API server's answer.
type request func(context.Context, client.Client) (*unstructured.Unstructured, error)

func (w *write) create(ctx context.Context, c client.Client) (*unstructured.Unstructured, error) {
	object := withoutNulls(w.Want)
	return object, c.Create(ctx, object)
}

func (w *write) replace(ctx context.Context, c client.Client) (*unstructured.Unstructured, error) {
	object := withoutNulls(w.Want)
	object.SetResourceVersion(w.Before.GetResourceVersion())
	return object, c.Update(ctx, object)
}

func (w *write) patch(ctx context.Context, c client.Client) (*unstructured.Unstructured, error) {
	return patch(ctx, c, w.Before, merger{}.object(w.Object, w.Before))
}

// patch sends the difference between two objects. That has lists whole, so it holds only for this very version of live.
func patch(
	ctx context.Context,
	c client.Client,
	live, merged *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	object := withoutManagedFields(merged).DeepCopy()
	difference := client.MergeFromWithOptions(withoutManagedFields(live), client.MergeFromWithOptimisticLock{})
	return object, c.Patch(ctx, object, difference)
}

// validated sends a request, unless the object has an unknown field that is not tolerated.
func (w *write) validated(ctx context.Context, send request) (err error) {
	lenient := client.WithFieldValidation(w.client, metav1.FieldValidationIgnore)
	ctx = kube.WithWarnings(ctx, w.warn)
	switch {
	case w.DryRun:
		w.After, _, err = w.rehearse(ctx, send)
		return err
	case w.IgnoreUnknownFields:
		w.After, err = send(ctx, lenient)
		return err
	}
	w.After, err = send(ctx, client.WithFieldValidation(w.client, metav1.FieldValidationStrict))
	if !apierrors.IsBadRequest(err) && !apierrors.IsInvalid(err) {
		return err
	}
	// A strict refusal does not tell unknown fields from other mistakes.
	_, tolerated, rehearsed := w.rehearse(ctx, send)
	switch {
	case len(w.unknown) > 0:
		return rehearsed
	case tolerated:
		w.After, err = send(ctx, lenient)
	}
	return err
}

// rehearse sends a request as a dry run, and sorts the unknown fields into tolerated ones and w.unknown.
func (w *write) rehearse(ctx context.Context, send request) (_ *unstructured.Unstructured, tolerated bool, _ error) {
	validation := client.FieldValidation(metav1.FieldValidationWarn)
	if w.IgnoreUnknownFields {
		validation = metav1.FieldValidationIgnore
	}
	w.unknown = nil
	ctx = kube.WithWarnings(ctx, func(text string) {
		switch path, isUnknown := unknownField(text); {
		case !isUnknown:
			w.warn(text)
		case slices.ContainsFunc(w.Tolerated, func(object *unstructured.Unstructured) bool {
			return has(object, path)
		}):
			tolerated = true
			w.warn(fmt.Sprintf("%s: %s is an unknown field, and is dropped. Correct it in the chart", w.ref(), path))
		default:
			w.unknown = append(w.unknown, path)
		}
	})
	object, err := send(ctx, client.NewDryRunClient(client.WithFieldValidation(w.client, validation)))
	if len(w.unknown) > 0 && (err == nil || apierrors.IsAlreadyExists(err)) {
		err = errUnknownFields
	}
	return object, tolerated, err
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// has says whether an object has a field, in any item of the lists on its path: a change may have moved the item.
func has(object *unstructured.Unstructured, path string) bool {
	return hasBelow(object.Object, "", "."+listIndex.ReplaceAllString(path, ""))
}

func hasBelow(value any, at, path string) bool {
	if len(at) >= len(path) || path[:len(at)] != at {
		return at == path
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if hasBelow(child, at+"."+key, path) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasBelow(item, at, path) })
	}
	return false
}
