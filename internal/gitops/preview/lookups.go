package preview

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/helm/decoy"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// noteLookup has the data of a Secret that a template looks up masked.
func (j *liveJob) noteLookup(found *unstructured.Unstructured) {
	if found.GetKind() != secretKind {
		return
	}
	if j.lookedUp == nil {
		j.lookedUp = redact.New()
	}
	foldSecret(found)
	data, _ := found.Object["data"].(map[string]any)
	for _, value := range data {
		if text, _ := value.(string); text != j.target.Name && text != j.target.Namespace {
			j.lookedUp.Add(text)
		}
	}
}

// maskedLive is masked, for looked-up values too.
func (j *liveJob) maskedLive(text string) string { return j.lookedUp.String(j.masked(text)) }

// hideSecrets hides in changes, which are those from before to after, what may have come from a Secret.
// in is what after was rendered from.
func (j *liveJob) hideSecrets(
	ctx context.Context, changes []diff.Change, in render.Input, before, after diff.Side, scope diff.Scope,
) {
	// The cluster's side holds whatever Secrets it was made from, which no masker knows.
	formerLookups := j.lookedUp == nil && j.recordLabels.Lookups == decide.SecretsLookedUp
	secretValues := j.secrets != nil || j.values.FromSecret || j.recordLabels.SecretValues || len(j.unread) > 0
	hasFields := slices.ContainsFunc(changes, func(c diff.Change) bool { return len(c.Fields) > 0 })
	if !hasFields || !secretValues && !formerLookups && j.lookedUp == nil {
		return
	}
	var public []diff.Side
	// Nothing tells which of the values that an upgrade preserves are secret.
	if preserved := j.record != nil && j.hr.GetUpgrade().PreserveValues; !preserved || !secretValues {
		if j.secrets != nil {
			in.Values = j.secrets.decoys
		}
		in.RewriteLookup, in.OnLookup, in.Schema.Skip = decoy.Secrets, nil, true
		if decoys, err := renderMarked(ctx, in, j.renderLive); err == nil {
			public = append(public, j.sideOf(decoys))
		}
	}
	var derived []diff.Change
	pathsOnly := secretValues || formerLookups || public == nil
	if !pathsOnly {
		derived = diff.Compare(public[0], after, scope)
	}
	vouched := diff.PublicOnly(before, after, public, scope)
	for i, change := range changes {
		if change.Action == diff.Added {
			changes[i], vouched = nextAdded(vouched)
			continue
		}
		for k, field := range change.Fields {
			if pathsOnly || overlaps(derived, change, field) {
				change.Fields[k] = diff.Field{Path: field.Path, Action: field.Action, Hidden: true}
			}
		}
	}
}

// nextAdded returns the first added object among changes, and the changes after it.
func nextAdded(changes []diff.Change) (diff.Change, []diff.Change) {
	at := slices.IndexFunc(changes, func(c diff.Change) bool { return c.Action == diff.Added })
	return changes[at], changes[at+1:]
}

// overlaps says whether any of others is of a change's field, of a part of it, or of what holds it.
func overlaps(others []diff.Change, change diff.Change, field diff.Field) bool {
	return slices.ContainsFunc(others, func(other diff.Change) bool {
		if other.Kind != change.Kind || other.Namespace != change.Namespace || other.Name != change.Name {
			return false
		}
		return other.Action == diff.Added || slices.ContainsFunc(other.Fields, func(f diff.Field) bool {
			return strings.HasPrefix(field.Path, f.Path) || strings.HasPrefix(f.Path, field.Path)
		})
	})
}
