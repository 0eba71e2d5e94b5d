package apply

import (
	"context"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// objects reads the files and the cluster, and has each finished release with the status that its run concluded.
type objects struct {
	client.Reader

	mu       sync.Mutex
	finished map[client.ObjectKey]*helmv2.HelmRelease
	// missing is the error of the last read if that found nothing, and missingKey what it looked for.
	missing    error
	missingKey client.ObjectKey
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
		o.missing, o.missingKey = err, key
	}
	if hr, ok := into.(*helmv2.HelmRelease); ok && o.finished[key] != nil {
		o.finished[key].Status.DeepCopyInto(&hr.Status)
	}
	return err
}

// explain adds where an object was looked for to a step's word that it does not exist.
func (o *objects) explain(problem string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	absent := strings.Contains(problem, "does not exist") || strings.Contains(problem, "not found")
	if o.missing == nil || !absent || !strings.Contains(problem, o.missingKey.String()) ||
		strings.Contains(problem, o.missing.Error()) {
		return problem
	}
	return problem + "\n" + o.missing.Error()
}
