package action

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/kube/preflight"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

const (
	// The API server takes a moment to serve a new CRD's kind, and to go by a changed one's schema.
	newKindPatience   = 10 * time.Second
	newSchemaPatience = 2 * time.Second
	crdRetryInterval  = 50 * time.Millisecond
)

// writeRevision writes the next revision's objects in the manifest's order, and returns those that it has created.
func (c *kubeClient) writeRevision() (created []*unstructured.Unstructured, err error) {
	objects := c.release.toApply(c.uninterrupted(), c.next.objects, c.footprint, c.how.method)
	if c.release.unmanaged {
		objects = deploymentsLast(objects)
	}
	if c.how.waits {
		if err := c.watchJobs(c.next.objects, false); err != nil {
			return nil, err
		}
	}
	if c.how.labels.Action == decide.Rollback {
		return c.restoreAll(objects)
	}
	return c.writeAll(objects)
}

func (c *kubeClient) writeAll(objects []apply.Object) (created []*unstructured.Unstructured, err error) {
	var written []*unstructured.Unstructured
	var failures []error
	for len(objects) > 0 {
		batch := objects[:batchSize(objects)]
		objects = objects[len(batch):]
		results, errs := c.writeBatch(batch)
		for i, result := range results {
			if errs[i] != nil {
				failures = append(failures, errs[i])
				continue
			}
			written = append(written, result.After)
			if result.Before == nil {
				created = append(created, result.After)
			}
		}
		// What comes later may need what was refused. Only a rollback restores all that it can.
		if len(failures) > 0 && c.how.labels.Action != decide.Rollback {
			break
		}
	}
	c.takeBack(written)
	return created, errors.Join(failures...)
}

func deploymentsLast(objects []apply.Object) []apply.Object {
	var first, last []apply.Object
	for _, o := range objects {
		if o.Want.GetKind() == "Deployment" {
			last = append(last, o)
		} else {
			first = append(first, o)
		}
	}
	return append(first, last...)
}

// batchSize counts the objects at the start that are of one kind.
func batchSize(objects []apply.Object) int {
	other := slices.IndexFunc(objects, func(o apply.Object) bool {
		return o.Want.GetKind() != objects[0].Want.GetKind()
	})
	if other < 0 {
		return len(objects)
	}
	return other
}

// writeBatch writes objects of one kind. As in Helm, an install writes them at once, and an update one by one.
func (c *kubeClient) writeBatch(batch []apply.Object) ([]apply.Result, []error) {
	results, errs := make([]apply.Result, len(batch)), make([]error, len(batch))
	var group errgroup.Group
	group.SetLimit(1)
	retry := c.release.retry
	if retry == nil {
		retry = func(write func() error) error { return write() }
	}
	if c.how.labels.Action == decide.Install && !c.release.unmanaged {
		group.SetLimit(parallelLookups)
	}
	for i, o := range batch {
		group.Go(func() error {
			errs[i] = retry(func() (err error) {
				results[i], err = c.write(o, apply.Applier.Apply)
				return err
			})
			return nil
		})
	}
	_ = group.Wait()
	for i, o := range batch {
		results[i], errs[i] = c.clearObstacle(o, results[i], errs[i])
		if errs[i] == nil {
			c.noteWritten(results[i])
		}
		errs[i] = c.withFixes(errs[i])
	}
	return results, errs
}

// clearObstacle creates an object anew if the live one is on its way out, or has an immutable field and may go.
func (c *kubeClient) clearObstacle(o apply.Object, result apply.Result, err error) (apply.Result, error) {
	live := result.Before
	refusal, refused := errors.AsType[*apply.Refusal](err)
	switch {
	case live != nil && live.GetDeletionTimestamp() != nil:
		err = c.awaitGone([]health.Deletion{{Ref: kube.RefOf(live), UID: live.GetUID()}})
	case refused && refusal.Recreatable && c.release.mayRecreate(live, c.footprint):
		err = c.deleteToRecreate(live, o.Want)
	default:
		return result, err
	}
	if err != nil {
		return result, err
	}
	result, err = c.write(o, apply.Applier.Apply)
	// It is no object of this revision's own, for cleanupOnFail to remove.
	result.Before = live
	return result, err
}

// writeFunc is one of the Applier's ways to write.
type writeFunc func(apply.Applier, context.Context, apply.Object) (apply.Result, error)

// write writes one object. It may be called from several goroutines.
func (c *kubeClient) write(o apply.Object, send writeFunc) (apply.Result, error) {
	ctx, applier := c.uninterrupted(), c.applier()
	if action := c.how.labels.Action; action != decide.Install && action != decide.Upgrade {
		// What is stored can't be corrected any more.
		o.Tolerated = []*unstructured.Unstructured{o.Want}
	}
	strict, strictly := applier, o
	strict.IgnoreUnknownFields, strictly.Tolerated = false, nil
	for since := c.crdsWritten[kube.IDOf(o.Want).GroupKind]; time.Since(since) < newKindPatience; {
		result, err := send(strict, ctx, strictly)
		refusal, refused := errors.AsType[*apply.Refusal](err)
		if !refused {
			return result, err
		}
		oldSchema := refusal.Has(apply.UnknownField) || refusal.Has(apply.InvalidField)
		if !refusal.Has(apply.Unserved) && (!oldSchema || time.Since(since) > newSchemaPatience) {
			break
		}
		time.Sleep(crdRetryInterval)
	}
	return c.untilOwnWebhooksAnswer(func() (apply.Result, error) { return send(applier, ctx, o) })
}

func (c *kubeClient) applier() apply.Applier {
	labels := c.store.labels
	return apply.Applier{
		Cluster:             c.release.Cluster,
		Manager:             names.HelmFieldManager,
		IgnoreUnknownFields: c.how.method.unvalidated,
		Sensitive:           labels.SecretValues || labels.Lookups == decide.SecretsLookedUp || c.how.sensitive,
		Warn: func(text string) {
			if _, said := c.warned.LoadOrStore(text, true); !said {
				c.release.Log.Warnf("the API server says: %s", text)
			}
		},
	}
}

// noteWritten tells a watch which write to wait for, and notes a changed CRD.
func (c *kubeClient) noteWritten(result apply.Result) {
	written := result.After
	if watch := c.watches[kube.RefOf(written)]; watch != nil {
		watch.Expect(kube.RefOf(written), written.GetUID(), written.GetGeneration())
	}
	for kind := range kube.Definitions(written) {
		if result.Before == nil || result.Before.GetGeneration() != written.GetGeneration() {
			c.crdsWritten[kind] = time.Now()
		}
	}
}

// withFixes words a refusal as the pre-flight would have.
func (c *kubeClient) withFixes(err error) error {
	if refusal, refused := errors.AsType[*apply.Refusal](err); refused {
		return preflight.Explain(refusal, c.release.guard().Rules)
	}
	return err
}
