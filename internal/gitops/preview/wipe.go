package preview

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/decoy"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

// wipe masks what came from Secrets in objects. decoys are the same release's, and may be nil.
// With tagged, what is wiped still differs in a comparison if the value does.
func (s *secrets) wipe(objects, decoys []object, tagged bool) {
	counterparts := pair(objects, decoys)
	for i, o := range objects {
		wiped := maskValues(o.Object, s.mask)
		if counterparts[i] != nil {
			wiped = diff.Blend(wiped, maskValues(counterparts[i], s.decoyMask), redact.Mask)
		}
		content, _ := s.finish(wiped, o.Object, counterparts[i], tagged).(map[string]any)
		// A chart chooses these, and the object can't be read without them.
		content["apiVersion"], content["kind"] = o.Object["apiVersion"], o.Object["kind"]
		o.Object = content
	}
}

// wipeError masks what came from Secrets in the error of a render: whatever reads otherwise when decoys fail it too.
func (j *job) wipeError(ctx context.Context, in render.Input, err error) error {
	quotesNoValue := errors.Is(err, render.ErrSchema) || errors.Is(err, render.ErrLimit)
	if err == nil || j.secrets == nil || quotesNoValue || ctx.Err() != nil {
		return err
	}
	in.Values, in.Schema.Skip = charts.CoalesceValues(j.secrets.decoys, in.Values), true
	_, _, other := j.render(ctx, in)
	if other == nil {
		return errors.New(decoy.MaskAllButTemplates(j.secrets.mask.String(err.Error()), in.Chart, nil))
	}
	return fmt.Errorf("%s",
		diff.Blend(j.secrets.mask.String(err.Error()), j.secrets.decoyMask.String(other.Error()), redact.Mask))
}

func maskValues(value any, mask *redact.Masker) any {
	switch value := value.(type) {
	case map[string]any:
		masked := make(map[string]any, len(value))
		for key, item := range value {
			masked[key] = maskValues(item, mask)
		}
		return masked
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = maskValues(item, mask)
		}
		return masked
	case string:
		return mask.String(value)
	case int64, float64:
		if text := fmt.Sprint(value); mask.String(text) != text {
			return redact.Mask
		}
	}
	return value
}

// finish masks the keys of a wiped value, and tags where it differs from the original. What is the same with decoys is
// brought back: that a Secret's database is named like the release must not cost every object its name.
func (s *secrets) finish(wiped, original, decoy any, tagged bool) any {
	switch original := original.(type) {
	case map[string]any:
		entries, _ := wiped.(map[string]any)
		others, _ := decoy.(map[string]any)
		finished := make(map[string]any, len(entries))
		for _, key := range sortedKeys(entries) {
			shown := s.mask.String(key)
			if _, same := others[key]; same {
				shown = s.always.String(key)
			}
			if shown != key && tagged {
				shown = diff.Tag(shown, key)
			}
			for _, taken := finished[shown]; taken; _, taken = finished[shown] {
				shown += "*"
			}
			finished[shown] = s.finish(entries[key], original[key], others[key], tagged)
		}
		return finished
	case []any:
		items, _ := wiped.([]any)
		others, _ := decoy.([]any)
		if len(others) != len(items) {
			others = make([]any, len(items))
		}
		for i, item := range items {
			items[i] = s.finish(item, original[i], others[i], tagged)
		}
		return items
	}
	if original == decoy {
		wiped = maskValues(original, s.always)
	}
	if !tagged || reflect.DeepEqual(wiped, original) {
		return wiped
	}
	return tagLines(fmt.Sprint(wiped), fmt.Sprint(original))
}

func tagLines(wiped, original string) string {
	lines, originals := strings.Split(wiped, "\n"), strings.Split(original, "\n")
	for i, line := range lines {
		if len(lines) != len(originals) && strings.Contains(line, redact.Mask) {
			lines[i] = diff.Tag(line, original)
		} else if len(lines) == len(originals) && line != originals[i] {
			lines[i] = diff.Tag(line, originals[i])
		}
	}
	return strings.Join(lines, "\n")
}
