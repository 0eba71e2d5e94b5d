// Package drift finds and undoes the differences between a release's stored manifest and the cluster.
//
// Each object of the manifest is laid over the live one. Where that changes anything, the API server is given the
// result as a dry run, so that its defaults, its spelling and its webhooks have the last word. A correction is the
// same patch, for real. Server-side apply is not used, because it refuses objects that Helm installs: those with
// a repeated list key or an unknown field.
package drift

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

// parallel is how many objects are compared at once.
const parallel = 8

// Revision is a revision of a Helm release, and the cluster that should hold it.
type Revision struct {
	// Client acts as the release's identity.
	Client client.Client
	// Owner gives the rules.
	Owner *helmv2.HelmRelease
	// Release is Helm's name and namespace for the release.
	Release client.ObjectKey
	Number  int
	// Objects are those of the manifest, in its order, each in the namespace where it belongs.
	Objects []*unstructured.Unstructured
	// Earlier are the objects of earlier revisions, newest first.
	Earlier []*unstructured.Unstructured
	// Only limits the work to some of those objects. Nil means all.
	Only map[kube.ID]bool
	// Sensitive says that any value of any object may have come from a Secret.
	Sensitive bool
	// Masker knows the data of the manifest's Secrets, which a chart may repeat elsewhere.
	Masker *redact.Masker
}

// check is one comparison of a revision with the cluster.
type check struct {
	Revision
	rules rules
}

// finding is what is known of one object.
type finding struct {
	// drift has no state if the object has not drifted.
	drift Object
	// doubt is why the object could not be compared in full.
	doubt string
	// exempt says that the object was not compared, and needs no comparing.
	exempt bool
	// live and restored are a modified object as it is and as it should be.
	live, restored *unstructured.Unstructured
	// version is the resourceVersion that was compared. It is empty if no object was read.
	version string
	// influences are what the finding rests on, besides the object.
	influences Influence
}

// Detect compares the revision with the cluster, and writes nothing.
// If some objects can't be compared, the error names them, and the report still holds for the others.
func (r Revision) Detect(ctx context.Context) (Report, error) {
	report := NewReport(r.Number)
	c, err := r.begin()
	if err != nil {
		return report, err
	}
	wanted, dropped := c.subjects()
	findings := make([]finding, len(wanted)+len(dropped))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, object := range slices.Concat(wanted, dropped) {
		group.Go(func() (err error) {
			if i < len(wanted) {
				findings[i], err = c.compare(ctx, object)
			} else {
				findings[i], err = c.orphan(ctx, object)
			}
			if err != nil {
				findings[i].doubt = reason(err)
			}
			findings[i].drift.Ref, findings[i].live, findings[i].restored = refOf(object), nil, nil
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return report, err
	}
	report.Versions = make(map[Ref]string, len(wanted))
	for i, f := range findings {
		report.add(f)
		if f.influences != 0 {
			report.Influenced = append(report.Influenced, Influenced{f.drift.Ref, f.influences})
		}
		if i >= len(wanted) {
			report.Dropped = append(report.Dropped, f.drift.Ref)
			continue
		}
		report.Versions[f.drift.Ref] = f.version
		if f.drift.State == "" && f.doubt == "" && !f.exempt {
			report.Intact = append(report.Intact, f.drift.Ref)
		}
	}
	report.sort()
	return report, report.Err()
}

func (r *Report) add(f finding) {
	if f.drift.State != "" {
		f.drift.Fields = append([]Field{}, f.drift.Fields...)
		r.Objects = append(r.Objects, f.drift)
	}
	if f.doubt != "" {
		r.Unchecked = append(r.Unchecked, Unchecked{Ref: f.drift.Ref, Reason: f.doubt})
	}
}

func (r Revision) begin() (*check, error) {
	compiled, err := compile(r.Owner)
	return &check{Revision: r, rules: compiled}, err
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identityOf(object *unstructured.Unstructured) identity {
	return identity{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

// subjects returns the objects that should be in the cluster, as Helm writes them, and those that should be gone.
func (c *check) subjects() (wanted, dropped []*unstructured.Unstructured) {
	seen := map[identity]bool{}
	first := func(object *unstructured.Unstructured) bool {
		id := identityOf(object)
		repeated := seen[id]
		seen[id] = true
		selected := c.Only == nil || c.Only[kube.IDOf(object)]
		// An object with a generated name can't be found again.
		return selected && !repeated && id.name != "" && !optedOut(object) && !c.rules.exclude(object)
	}
	// Of an object that is given twice, the cluster holds the last.
	for _, object := range slices.Backward(c.Objects) {
		if object = ownership.Owned(object, c.Release); first(object) {
			wanted = append(wanted, object)
		}
	}
	slices.Reverse(wanted)
	for _, object := range c.Earlier {
		if first(object) {
			dropped = append(dropped, object)
		}
	}
	return wanted, dropped
}

func (c *check) get(ctx context.Context, like *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(like.GroupVersionKind())
	return live, c.Client.Get(ctx, client.ObjectKeyFromObject(like), live)
}
