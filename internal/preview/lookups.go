package preview

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/decoy"
	"github.com/helmrun/helmrun/internal/diff"
	"github.com/helmrun/helmrun/internal/redact"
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

// hideLookedUp hides the changed fields that come out otherwise when lookup finds decoys. rendered is the new side.
func (j *liveJob) hideLookedUp(ctx context.Context, changes []diff.Change, rendered []object) {
	if len(changes) == 0 {
		return
	}
	decoys, err := j.renderLive(ctx, decoy.Secrets)
	if err != nil {
		hideValues(changes)
		return
	}
	derived := diff.AgainstApplied(plain(decoys), plain(rendered), j.target.Namespace)
	for i, change := range changes {
		at := slices.IndexFunc(derived, func(other diff.Change) bool {
			return other.Kind == change.Kind && other.Namespace == change.Namespace && other.Name == change.Name
		})
		if at < 0 {
			continue
		}
		if derived[at].Action != diff.Changed {
			hideValues(changes[i : i+1])
		}
		for k, field := range change.Fields {
			overlaps := func(other diff.Field) bool {
				return strings.HasPrefix(field.Path, other.Path) || strings.HasPrefix(other.Path, field.Path)
			}
			if slices.ContainsFunc(derived[at].Fields, overlaps) {
				change.Fields[k] = diff.Field{Path: field.Path, Action: field.Action, Hidden: true}
			}
		}
	}
}
