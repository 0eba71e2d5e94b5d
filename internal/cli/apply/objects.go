package apply

import (
	"context"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// objects reads the files and the cluster, and has each finished release with the status that its run concluded.
type objects struct {
	client.Reader

	mu       sync.Mutex
	finished map[client.ObjectKey]*helmv2.HelmRelease
	// missing is the error of the last read, if that found nothing. It says where the object was looked for.
	missing error
}

func (o *objects) finish(hr *helmv2.HelmRelease) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finished[client.ObjectKeyFromObject(hr)] = hr
}

func (o *objects) Get(
	ctx context.Context,
	key client.ObjectKey,
	into client.Object,
	options ...client.GetOption,
) error {
	err := o.Reader.Get(ctx, key, into, options...)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.missing = nil; apierrors.IsNotFound(err) {
		o.missing = err
	}
	if hr, ok := into.(*helmv2.HelmRelease); ok && o.finished[key] != nil {
		o.finished[key].Status.DeepCopyInto(&hr.Status)
	}
	return err
}

// lookupReasons are those with which a release fails when an object that it names does not exist.
var lookupReasons = []failure.Reason{failure.DependencyNotReady, failure.SourceNotReady, failure.ValuesError}

// whereSought returns a line to add to a failure that came straight after an object was not found, or "".
// The steps can't say that the files were searched too, since they know only of a cluster.
func (o *objects) whereSought(failed *failure.Error) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if failed == nil || o.missing == nil || !slices.Contains(lookupReasons, failed.Reason) {
		return ""
	}
	return "\n" + o.missing.Error()
}
