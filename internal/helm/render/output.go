package render

import (
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/bytesize"
)

// outputBudget is what is left of the limit on a render's output. The parent parses that output with no limit of
// its own, so the output counts as it is once parsed, with YAML's aliases expanded.
type outputBudget struct {
	limit         int64
	bytes, fields int64
}

func newOutputBudget(limit int64) *outputBudget {
	return &outputBudget{limit: limit, bytes: limit, fields: limit / bytesPerField}
}

// check returns an error if the budget is overspent.
func (b *outputBudget) check() error {
	const suspect = "a loop in its templates"
	switch {
	case b.bytes < 0:
		return limitError(bytesize.Format(b.limit)+" of output", suspect, OutputVariable)
	case b.fields < 0:
		return limitError(fmt.Sprintf("%d fields of output", b.limit/bytesPerField), suspect, OutputVariable)
	}
	return nil
}

func (b *outputBudget) spendText(text string) { b.bytes -= int64(len(text)) }

func (b *outputBudget) spendValue(value any) {
	b.fields--
	switch value := value.(type) {
	case string:
		b.spendText(value)
	case []any:
		for _, item := range value {
			b.spendValue(item)
		}
	case chartutil.Values:
		b.spendValue(map[string]any(value))
	case map[string]any:
		for key, item := range value {
			b.spendText(key)
			b.spendValue(item)
		}
	}
}

// checkOutput refuses a finished render that is too large.
func checkOutput(out *Output, limit int64) error {
	texts := []string{out.Manifest}
	for _, hook := range out.Hooks {
		texts = append(texts, hook.Manifest)
	}
	written, parsed := newOutputBudget(limit), newOutputBudget(limit)
	for _, text := range texts {
		written.spendText(text)
	}
	if err := written.check(); err != nil {
		return err
	}
	parsed.spendValue(out.Defaults)
	for _, crd := range out.CRDs {
		parsed.spendValue(crd.Object)
	}
	for _, document := range out.Documents {
		parsed.spendValue(document.Content)
	}
	// Short text has few fields, unless it has anchors to repeat.
	short := limit-written.bytes < limit/bytesPerField
	for _, text := range texts {
		if short && !strings.Contains(text, "&") {
			continue
		}
		documents, _ := manifest.Documents(text) // Whoever needs the objects says what is wrong with them.
		for _, document := range documents {
			parsed.spendValue(document.Content)
		}
	}
	return parsed.check()
}
