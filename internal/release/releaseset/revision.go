package releaseset

import (
	"encoding/json"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// idLength is in hex digits.
const idLength = 12

// Revision is all that a set hands to its waves. Its JSON is a stored format.
type Revision struct {
	Chart      string            `json:"chart"`
	Version    string            `json:"version"`
	Digest     string            `json:"digest,omitempty"`
	Template   v1alpha1.Template `json:"template"`
	ValuesExpr string            `json:"valuesExpr,omitempty"`
	Targets    []v1alpha1.Target `json:"targets"`
	// Snapshots have what valuesFrom read when the revision was made. Their names are random, so the ID tells nothing
	// of a Secret's content.
	Snapshots v1alpha1.Snapshots `json:"snapshots,omitempty"`
	// Files has the digest of each values file, by its name. It is empty for one that is not there.
	Files map[string]string `json:"files,omitempty"`

	// LateSnapshots stand in for Snapshots in a revision that was stored without any. They are no part of the ID.
	LateSnapshots v1alpha1.Snapshots `json:"-"`

	// Pin is no part of the ID: in Git, each commit gives the same chart another.
	Pin string `json:"-"`
	// FilePins are Files with their sources' revisions, as JSON. Like Pin, they are no part of the ID.
	FilePins string `json:"-"`

	id       string
	compiled *compiled
}

// Latest returns the revision that a set's spec, its last poll and its last snapshots make.
func Latest(set *v1alpha1.HelmReleaseSet) *Revision {
	poll := set.Status.Poll
	latest := &Revision{
		Chart: poll.Chart, Version: poll.Version, Digest: poll.Digest, Pin: poll.Pin,
		Template: set.Spec.Template, ValuesExpr: set.Spec.ValuesExpr, Targets: set.Spec.Targets,
	}
	// The controller has written them, so they can be read.
	if pins, _ := valuesfile.ParsePins(poll.ValuesFiles); len(pins) > 0 {
		latest.Files, latest.FilePins = map[string]string{}, poll.ValuesFiles
		for _, pin := range pins {
			latest.Files[pin.Name] = pin.Digest
		}
	}
	if set.Status.ValuesFrom != nil {
		latest.Snapshots = set.Status.ValuesFrom.Snapshots
	}
	return latest
}

// ID is a digest of what the revision puts into HelmReleases. Which clusters a wave has, and its pace, are no part of
// that.
func (r *Revision) ID() string {
	if r.id == "" {
		content := revisionContent{
			Chart: r.Chart, Version: r.Version, Digest: r.Digest,
			Template: templateContentOf(r.Template), ValuesExpr: r.ValuesExpr, Snapshots: r.Snapshots, Files: r.Files,
		}
		for _, target := range r.Targets {
			if !target.Exclude {
				content.Targets = append(content.Targets, v1alpha1.Target{
					Name:       target.Name,
					Overrides:  target.Overrides,
					ValuesExpr: target.ValuesExpr,
				})
			}
		}
		r.id = digest(content)
	}
	return r.id
}

// SameChart says whether two revisions have one version of a chart, from one source.
func (r *Revision) SameChart(other *Revision) bool {
	return r.Chart == other.Chart && r.Version == other.Version && r.Digest == other.Digest &&
		query(r.Template) == query(other.Template)
}

// SameButForValues says whether two revisions differ at most in the content of ConfigMaps, Secrets and values files.
func (r *Revision) SameButForValues(other *Revision) bool {
	ours, theirs := r.WithSnapshots(nil), other.WithSnapshots(nil)
	ours.Files, theirs.Files = nil, nil
	return ours.ID() == theirs.ID()
}

// isSecret says whether a source, as ChangedSources names it, is a Secret or an encrypted values file.
func (r *Revision) isSecret(source string) bool {
	asked := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Annotations: r.Template.Metadata.Annotations}}
	return strings.HasPrefix(source, SecretKind+"/") ||
		slices.ContainsFunc(valuesfile.ValidRefs(asked), func(ref valuesfile.Ref) bool {
			// The name leaves out the set's own namespace, which the template may spell out.
			local := ref
			local.Source.Namespace = ""
			return ref.IsSecret() && (ref.String() == source || local.String() == source)
		})
}

func digest(parts ...any) string {
	data, _ := json.Marshal(parts) // All of it was decoded from JSON.
	return decide.ShortDigest(string(data))[:idLength]
}

// SourceQuery returns a HelmRelease that asks the source for the set's chart.
func SourceQuery(set *v1alpha1.HelmReleaseSet) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   set.Namespace,
			Name:        set.Name,
			Annotations: set.Spec.Template.Metadata.Annotations,
		},
		Spec: set.Spec.Template.Spec,
		// This keeps a set on a version such as 2020.1 from going back to a lower one.
		Status: helmv2.HelmReleaseStatus{LastAttemptedRevision: set.Status.Poll.Version},
	}
}

// Query is a digest of the fields that choose the set's chart and its values files.
func Query(set *v1alpha1.HelmReleaseSet) string {
	if files, has := set.Spec.Template.Metadata.Annotations[valuesfile.Annotation]; has {
		return digest(query(set.Spec.Template), files)
	}
	return query(set.Spec.Template)
}

func query(template v1alpha1.Template) string {
	return digest(
		chartContentOf(template.Spec.Chart),
		template.Spec.ChartRef,
		template.Metadata.Annotations[names.SourceRevisionAnnotation],
	)
}

// Resolved says whether the set's last poll was for the chart that its template now asks for.
func Resolved(set *v1alpha1.HelmReleaseSet) bool { return set.Status.Poll.Query == Query(set) }
