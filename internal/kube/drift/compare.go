package drift

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// contended is the patience with an object that is written between our read and our patch, as in a rollout.
var contended = wait.Backoff{Steps: 8, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// comparison is of one object of the manifest with the live one.
type comparison struct {
	*check
	object, live *unstructured.Unstructured
	want         map[string]any
	held         claims
	// spared are the fields that stay as they are.
	spared []path
	// influences are what has been consulted, besides the object.
	influences Influence
}

func (c *check) compare(ctx context.Context, object *unstructured.Unstructured) (found finding, err error) {
	err = retry.RetryOnConflict(contended, func() error {
		live, err := c.get(ctx, object)
		switch {
		case kube.Unserved(err) || apierrors.IsNotFound(err):
			found, err = c.absent(object, err), nil
		case err == nil && !optedOut(live) && live.GetDeletionTimestamp() == nil:
			m := comparison{check: c, object: object, live: live, want: stated(object, live), held: claimsOn(live)}
			found, err = m.run(ctx)
			found.influences = m.influences
		default:
			found = finding{exempt: true}
		}
		found.version = live.GetResourceVersion()
		return err
	})
	return found, err
}

// absent judges an object that could not be found.
func (c *check) absent(object *unstructured.Unstructured, err error) finding {
	kind := object.GroupVersionKind()
	if kube.Unserved(err) {
		if other, err := c.Client.RESTMapper().
			RESTMapping(kind.GroupKind()); err == nil &&
			other.GroupVersionKind != kind {
			return finding{
				doubt: fmt.Sprintf(
					"the cluster serves %s as %s, and no longer as %s. Upgrade to a chart that uses that version",
					kind.Kind, other.GroupVersionKind.GroupVersion(), kind.GroupVersion()),
			}
		}
		found := finding{drift: Object{State: Missing}}
		if !c.defines(kind.GroupKind()) {
			found.drift.Obstacle = reason(err)
		}
		return found
	}
	if kind.GroupKind().String() == "Job.batch" &&
		(path{{name: "spec"}, {name: "ttlSecondsAfterFinished"}}).in(object.Object) != nil {
		return finding{}
	}
	return finding{drift: Object{State: Missing}}
}

// spare leaves a field as it is.
func (m *comparison) spare(p path) {
	m.spared = append(m.spared, p)
	if p.in(m.want) != nil && p.in(m.live.Object) != nil {
		// It may be a key, by which a list's item is to be found.
		p.keep(m.want, m.live.Object)
	}
}

// spareOthersFields spares what is ignored, and what is for others to set. It returns any doubt about the replicas.
func (m *comparison) spareOthersFields(ctx context.Context) (doubt string) {
	for _, p := range slices.Concat(m.rules.ignored(m.object), delegated(m.object)) {
		if m.object.GetKind() == "Secret" && p[0] == "stringData" {
			p = slices.Concat(pointer{"data"}, p[1:])
		}
		m.spare(p.resolve(m.object.Object, m.live.Object))
	}
	wanted, isCount := replicas.in(m.want).(int64)
	if count, has := replicas.in(m.live.Object).(int64); replicas.in(m.want) == nil && has {
		m.spare(replicas)
	} else if isCount && has && wanted != count {
		m.influences |= Autoscalers
		scaled, err := m.autoscaled(ctx, m.live)
		if scaled || err != nil {
			m.spare(replicas)
		}
		if err != nil {
			return "its replicas differ, and an autoscaler may manage them, but " + reason(err) +
				", or ignore /spec/replicas"
		}
	}
	return ""
}

func (m *comparison) run(ctx context.Context) (found finding, err error) {
	found.doubt = m.spareOthersFields(ctx)
	restored, changes := m.restore(overlay{})
	if len(changes) == 0 {
		return found, nil
	}

	outcome, confirmed, refusal := m.try(ctx, restored, changes)
	if refusal != nil && !refused(refusal) {
		return found, refusal
	}
	if excused := m.bornSo(ctx, confirmed); len(excused) > 0 {
		m.spared = append(m.spared, excused...)
		if restored, changes = m.restore(overlay{}); len(excused) == len(confirmed) || len(changes) == 0 {
			return found, nil
		}
		outcome, confirmed, refusal = m.try(ctx, restored, changes)
	}
	if apierrors.IsInvalid(refusal) {
		evicted, changes := m.restore(overlay{clashes: clashes(refusal)})
		if result, paths, err := m.try(ctx, evicted, changes); err == nil || !refused(err) {
			restored, outcome, confirmed, refusal = evicted, result, paths, err
		}
	}
	if refusal != nil && !refused(refusal) {
		return found, refusal
	}
	if unauthorized(refusal) {
		// With no word from the server, only what someone else is known to have written is certain.
		edited := slices.DeleteFunc(slices.Clone(confirmed), func(p path) bool {
			return !m.held.at(p, m.live.Object).foreign()
		})
		if len(edited) < len(confirmed) {
			found.doubt = "it takes a dry run to compare it, but " + reason(refusal)
		}
		confirmed = edited
	}
	if len(confirmed) > 0 {
		found.drift, found.live, found.restored = m.describe(outcome, confirmed, refusal), m.live, restored
	}
	return found, nil
}

// restore returns the live object with the manifest laid over it, and where that has changed it.
func (m *comparison) restore(how overlay) (*unstructured.Unstructured, []path) {
	restored := &unstructured.Unstructured{Object: maps.Clone(m.live.Object)}
	for key, value := range m.want {
		restored.Object[key] = runtime.DeepCopyJSONValue(
			how.below(key).lay(value, m.live.Object[key], m.held.entry(key)),
		)
	}
	for _, p := range m.spared {
		p.keep(restored.Object, m.live.Object)
	}
	return restored, differences(nil, compared(m.live), compared(restored))
}

// try returns what the server would make of restored, and which of the changes are left then.
// If the server refuses, it returns them as they were given.
func (m *comparison) try(
	ctx context.Context,
	restored *unstructured.Unstructured,
	changes []path,
) (*unstructured.Unstructured, []path, error) {
	m.influences |= Admission
	outcome := restored.DeepCopy()
	if err := m.patch(ctx, m.live, outcome, client.DryRunAll); err != nil {
		return restored, changes, err
	}
	// The server and its webhooks also change fields that we did not touch.
	return outcome, slices.DeleteFunc(differences(nil, compared(m.live), compared(outcome)), func(p path) bool {
		return !slices.ContainsFunc(changes, p.overlaps)
	}), nil
}

// We write as our Helm actions do: under one name, and with unknown fields dropped.
var (
	asUs    = client.FieldOwner(names.FieldManager)
	lenient = client.FieldValidation(metav1.FieldValidationIgnore)
)

func (c *check) patch(
	ctx context.Context,
	live, restored *unstructured.Unstructured,
	options ...client.PatchOption,
) error {
	return c.Client.Patch(
		ctx,
		restored,
		client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}),
		append(options, asUs, lenient)...)
}

// bornSo returns the fields that a new object would have just as the live one has, because of a webhook that acts
// only on creation. It asks about those that nobody else has written, by a dry run that creates the object's twin.
func (m *comparison) bornSo(ctx context.Context, differing []path) []path {
	if !slices.ContainsFunc(differing, func(p path) bool { return !m.held.at(p, m.live.Object).foreign() }) {
		return nil
	}
	twin := m.object.DeepCopy()
	twin.SetGenerateName(twin.GetName()[:min(len(twin.GetName()), twinPrefix)] + "x")
	twin.SetName("")
	if m.Client.Create(ctx, twin, client.DryRunAll, asUs, lenient) != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(differing), func(p path) bool {
		return len(differences(p, p.in(twin.Object), p.in(m.live.Object))) > 0
	})
}

// twinPrefix keeps a twin's name within the shortest limit, which is a CronJob's.
const twinPrefix = 40

func (m *comparison) describe(outcome *unstructured.Unstructured, differing []path, refusal error) Object {
	described := Object{State: Modified}
	if other := ownership.Release(m.live); other.Namespace != "" && ownership.Foreign(m.live, m.Release) {
		described.Obstacle = fmt.Sprintf("it now belongs to Helm release %s. Leave it out of one of the two", other)
	} else if refusal != nil {
		described.Obstacle = reason(refusal)
	}
	for _, p := range differing {
		want, live := p.in(outcome.Object), p.in(m.live.Object)
		field := Field{
			Path:     p.String(),
			Managers: m.held.at(p, m.live.Object).editors(),
			Removed:  live == nil,
			Hidden:   m.secret(m.object),
		}
		if !field.Hidden {
			// Where the manifest repeats a Secret's data, the live value is likely to be its successor.
			field.Hidden = m.quotesSecret(want) || m.quotesSecret(live)
		}
		if !field.Hidden {
			field.Want, field.Live = want, live
		}
		described.Fields = append(described.Fields, field)
	}
	return described
}

// secret says whether any of an object's values may be a Secret's.
func (c *check) secret(object *unstructured.Unstructured) bool {
	return c.Sensitive || object.GetKind() == "Secret"
}

func (c *check) quotesSecret(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), c.quotesSecret)
	case []any:
		return slices.ContainsFunc(value, c.quotesSecret)
	}
	text := fmt.Sprint(value)
	return c.Masker.String(text) != text
}
