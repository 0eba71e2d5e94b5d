package decide

import (
	"maps"
	"strconv"
	"strings"
)

// Sources says what each source gave to a release's values. It is zero where that is not known.
//
// Its digests are unkeyed, so that they outlast a restore from backup. They go in the labels of Helm's records,
// which are Secrets that hold the values themselves, and never in a status, an event, a log or a Lease.
type Sources struct {
	// Inline is a digest of spec.values.
	Inline string `json:"inline,omitempty"`
	// Labels has a label's value for each entry of spec.valuesFrom and then each values file, joined by spaces,
	// so that ReleaseLabels works with ==.
	Labels string `json:"labels,omitempty"`
}

// NewSources returns the sources of spec.values with the digest inline, and of these entries of spec.valuesFrom.
func NewSources(inline string, references []Reference) Sources {
	labels := make([]string, len(references))
	for i, ref := range references {
		labels[i] = strings.TrimRight(ref.ID+"."+ref.Content+"."+string(ref.Blame), ".")
	}
	return Sources{Inline: inline, Labels: strings.Join(labels, " ")}
}

// References returns the entries of spec.valuesFrom, in order.
func (s Sources) References() []Reference {
	var references []Reference
	for label := range strings.FieldsSeq(s.Labels) {
		id, rest, _ := strings.Cut(label, ".")
		content, blame, _ := strings.Cut(rest, ".")
		references = append(references, Reference{ID: id, Content: content, Blame: Blame(blame)})
	}
	return references
}

// Reference is one entry of spec.valuesFrom, or one values file.
type Reference struct {
	// ID is a digest of the entry, which stays the same when the object's data changes.
	ID string
	// Content is a digest of the values that it gave, or NoContent. It is empty if the object could not be read.
	Content string
	// Blame is set only in a Hold.
	Blame Blame
}

// NoContent is the Content of a reference that gave no values, such as an optional one whose object is missing.
const NoContent = "none"

// ReferenceID returns an ID that leaves room for the rest of a Reference in one label.
func ReferenceID(parts ...string) string { return ShortDigest(parts...)[:12] }

// Known says whether the sources were recorded. Flux, the Helm CLI and earlier versions of helmrun don't do that.
func (s Sources) Known() bool { return s.Inline != "" }

func (s Sources) find(id string) (Reference, bool) {
	for _, ref := range s.References() {
		if ref.ID == id {
			return ref, true
		}
	}
	return Reference{}, false
}

// sourceLabels is the prefix of the labels that store one Sources.
type sourceLabels string

const (
	revisionSourceLabels sourceLabels = "helmrun.dev/"
	holdSourceLabels     sourceLabels = "helmrun.dev/hold-"
)

func (p sourceLabels) inline() string     { return string(p) + "inline-values" }
func (p sourceLabels) references() string { return string(p) + "values-from." }

func (p sourceLabels) read(labels map[string]string) Sources {
	var values []string
	for i := 0; ; i++ {
		value, found := labels[p.references()+strconv.Itoa(i)]
		if !found {
			return Sources{Inline: labels[p.inline()], Labels: strings.Join(values, " ")}
		}
		values = append(values, value)
	}
}

// write replaces the sources in labels, which Helm may have copied from another revision.
func (p sourceLabels) write(labels map[string]string, sources Sources) {
	maps.DeleteFunc(labels, func(label, _ string) bool {
		return label == p.inline() || strings.HasPrefix(label, p.references())
	})
	if !sources.Known() {
		return
	}
	labels[p.inline()] = sources.Inline
	for i, value := range strings.Fields(sources.Labels) {
		labels[p.references()+strconv.Itoa(i)] = value
	}
}
