// Package health says whether a release's objects are ready, waits until they are, and explains those that are not.
package health

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/helmrun/helmrun/internal/kube"
)

// parallelReads bounds the requests in flight, watches aside.
const parallelReads = 16

// Ref names an object.
type Ref = kube.Ref

// State is how an object is doing.
type State struct {
	Ref
	// Status is kstatus's: Current, InProgress, Failed, Terminating, NotFound or Unknown.
	Status string `json:"status"`
	Ready  bool   `json:"ready"`
	// Message goes on from the object's name, as in "has 0 of 2 pods ready". It may quote the cluster's events.
	Message string `json:"message,omitempty"`
	// PodsRefused is what the API server has told a workload's controller, if that is why it has no pods.
	PodsRefused string `json:"-"`
	// Digest changes with anything in the object but its status. Only Check sets it, and it must not be shown:
	// a Secret's would let its data be guessed.
	Digest string `json:"-"`
	// Version is the resourceVersion. Only Check sets it.
	Version string `json:"-"`
	// Unlabelled says that the object is there, and lacks the label that Helm gives it. Only Check sets it.
	Unlabelled bool `json:"-"`
}

// Failed says whether the object has given up, so that waiting won't make it ready.
func (s State) Failed() bool { return s.Status == string(status.FailedStatus) }

// Terminating says whether the object has been deleted, and is still there.
func (s State) Terminating() bool { return s.Status == string(status.TerminatingStatus) }

// Options says what counts as ready.
type Options struct {
	// Jobs makes a Job ready only once it is complete. Otherwise it is ready unless it has failed.
	Jobs bool
	// Hook awaits Jobs and Pods only, until they succeed or fail.
	Hook bool
	// Progress, if set, is called during a wait with the unready objects, whenever there are some and they change.
	Progress func(unready []State)
}

// Checker reads objects as one identity.
type Checker struct {
	Dynamic dynamic.Interface
	Mapper  meta.RESTMapper
	// Core reads the pods and events that explain an unready object.
	Core kubernetes.Interface
	// Redact is given the data of a pod's Secrets, from any goroutine, before the pod's output is quoted.
	// If it is nil, the output of a pod that refers to a Secret is not quoted.
	Redact func(secrets ...string)
	// Rules may be nil.
	Rules *Rules
}

// Check returns the present state of each object, in order. A Job that is gone counts as ready, since its
// ttlSecondsAfterFinished removes it once it has finished.
func (c *Checker) Check(ctx context.Context, refs []Ref, opts Options) ([]State, error) {
	states := make([]State, len(refs))
	err := each(len(refs), func(i int) error {
		if opts.skips(refs[i]) {
			states[i] = notAwaited.of(refs[i])
			return nil
		}
		object, err := c.get(ctx, refs[i])
		if err != nil {
			return fmt.Errorf("reading %s: %w", refs[i], err)
		}
		if object == nil {
			states[i] = absent(refs[i]).of(refs[i])
			return nil
		}
		states[i] = c.explained(ctx, c.judge(ctx, object, opts).of(refs[i]), object)
		states[i].Version = object.GetResourceVersion()
		states[i].Unlabelled = object.GetLabels()["app.kubernetes.io/managed-by"] != "Helm"
		states[i].Digest = digest(object)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return states, nil
}

// digest corrupts the object.
func digest(object *unstructured.Unstructured) string {
	delete(object.Object, "status")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	sum := sha256.New()
	// It was decoded from JSON.
	_ = json.NewEncoder(sum).Encode(object.Object)
	return string(sum.Sum(nil))
}

func each(count int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func (c *Checker) resource(ref Ref) (dynamic.ResourceInterface, error) {
	kind := ref.GroupVersionKind()
	mapping, err := c.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		// The release may have just made the CRD.
		meta.MaybeResetRESTMapper(c.Mapper)
		mapping, err = c.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	switch {
	case err != nil:
		return nil, err
	case ref.Name == "":
		return nil, apierrors.NewBadRequest("it has no name")
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		return c.Dynamic.Resource(mapping.Resource), nil
	case ref.Namespace == "":
		return nil, apierrors.NewBadRequest("it has no namespace")
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(ref.Namespace), nil
}

// get returns nil if there is no such object, or no such kind.
func (c *Checker) get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	resource, err := c.resource(ref)
	var object *unstructured.Unstructured
	if err == nil {
		object, err = resource.Get(ctx, ref.Name, metav1.GetOptions{})
	}
	if kube.Missing(err) {
		return nil, nil
	}
	return object, err
}
