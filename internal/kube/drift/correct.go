package drift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/helmrun/helmrun/internal/kube"
)

// establishing is the patience, about 10 s, with a kind whose CRD has just been created.
var establishing = wait.Backoff{Steps: 12, Duration: 50 * time.Millisecond, Factor: 1.5}

// Correct creates the missing objects and restores the modified fields, in the manifest's order. It deletes nothing.
// The report holds what it corrected, and the error names each object that it could not.
func (r Revision) Correct(ctx context.Context) (Report, error) {
	corrected := NewReport(r.Number)
	c, err := r.begin()
	if err != nil {
		return corrected, err
	}
	wanted, _ := c.subjects()
	var failures []string
	for _, object := range wanted {
		if ctx.Err() != nil {
			failures = append(failures, "the correction was interrupted: "+context.Cause(ctx).Error())
			break
		}
		found, err := c.correct(ctx, object)
		if found.drift.Ref = refOf(object); err != nil {
			failures = append(
				failures,
				fmt.Sprintf("%s can't be corrected: %s", found.drift.Ref, c.explain(object, err)),
			)
		} else {
			corrected.add(found)
		}
	}
	corrected.sort()
	if len(failures) > 0 {
		return corrected, errors.New(strings.Join(cut(failures, maxObjects, strings.TrimSpace), "\n"))
	}
	return corrected, nil
}

func (c *check) correct(ctx context.Context, object *unstructured.Unstructured) (found finding, err error) {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(contended, raced, func() (err error) {
		switch found, err = c.compare(ctx, object); {
		case err != nil || found.drift.State == "":
			return err
		case found.drift.Obstacle != "":
			return errors.New(found.drift.Obstacle)
		case found.drift.State == Missing:
			return c.create(ctx, object)
		}
		return c.patch(ctx, found.live, found.restored)
	})
	return found, err
}

func (c *check) create(ctx context.Context, object *unstructured.Unstructured) error {
	coming := func(err error) bool { return kube.Unserved(err) && c.defines(object.GroupVersionKind().GroupKind()) }
	return retry.OnError(establishing, coming, func() error {
		return c.Client.Create(ctx, object.DeepCopy(), asUs, lenient)
	})
}

// defines says whether the manifest has the CRD of a kind.
func (c *check) defines(kind schema.GroupKind) bool {
	return slices.ContainsFunc(c.Objects, func(object *unstructured.Unstructured) bool {
		group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
		name, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
		return object.GetKind() == "CustomResourceDefinition" && kind == schema.GroupKind{Group: group, Kind: name}
	})
}

// explain is reason, with the server's own words where they can't hold a Secret's value.
func (c *check) explain(object *unstructured.Unstructured, err error) string {
	if !refused(err) || unauthorized(err) || c.secret(object) {
		return reason(err)
	}
	return fmt.Sprintf("%s (%s)", reason(err), c.Masker.String(err.Error()))
}
