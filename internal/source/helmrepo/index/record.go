package index

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"
)

// maxWholeSize bounds the fallback, which needs some twenty times the index's size in memory.
const maxWholeSize = 16 << 20

// record has the shape of Helm's own type, so that scalars are converted alike.
type record struct {
	*chart.Metadata
	URLs    []string `json:"urls"`
	Digest  string   `json:"digest"`
	Created any      `json:"created"`
}

func (r *record) version() string {
	if r == nil || r.Metadata == nil {
		return ""
	}
	return r.Version
}

func (r *record) validate() error {
	if r == nil || r.Metadata == nil {
		return errors.New("it is empty")
	}
	r.APIVersion = cmp.Or(r.APIVersion, chart.APIVersionV1)
	// Helm forgives this one: some servers drop the aliases that tell dependencies apart.
	if err := r.Validate(); !isRepeatedDependency(err) {
		return err
	}
	return nil
}

// isRepeatedDependency reads Helm's text, as Helm has one type for all that is invalid in a chart's metadata.
func isRepeatedDependency(err error) bool {
	invalid, ok := errors.AsType[chart.ValidationError](err)
	return ok && strings.HasPrefix(string(invalid), "more than one dependency with name or alias")
}

func (r *record) entry() Entry {
	entry := Entry{Version: r.Version, Digest: r.Digest}
	if len(r.URLs) > 0 {
		entry.URL = r.URLs[0]
	}
	if text, ok := r.Created.(string); ok {
		entry.Created, _ = time.Parse(time.RFC3339, text) // A bad date only loses ties.
	}
	return entry
}

func (x *Index) loadWhole() error {
	if x.data.Size() > maxWholeSize {
		return errors.New(
			"it is malformed, or uses YAML aliases or flow style, which are read only in an index of up to 16Mi: " +
				"write it again with `helm repo index`",
		)
	}
	text, err := io.ReadAll(x.section(span{0, x.data.Size()}))
	if err != nil {
		return err
	}
	var whole struct {
		APIVersion string               `json:"apiVersion"`
		Entries    map[string][]*record `json:"entries"`
	}
	if err := yaml.Unmarshal(text, &whole); err != nil {
		return fmt.Errorf("it is not a Helm index: %s", yamlFault(err))
	}
	if whole.APIVersion == "" {
		return errNoAPIVersion
	}
	if x.whole = whole.Entries; x.whole == nil {
		x.whole = map[string][]*record{}
	}
	return nil
}

// yamlFault keeps a parser's words on syntax, and drops those on Go types.
// It reads the parser's text, as its errors of syntax have no type.
func yamlFault(err error) string {
	if _, fault, ok := strings.Cut(err.Error(), "yaml: line "); ok {
		return "line " + fault
	}
	return "it is not YAML or JSON with the keys apiVersion and entries"
}
