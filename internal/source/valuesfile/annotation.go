// Package valuesfile describes the files of values that a HelmRelease takes from sources, for code that must not link
// what fetches or decrypts one.
package valuesfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"
	strictjson "sigs.k8s.io/json"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Annotation lists the files, in YAML. Its name may not change.
const Annotation = "helmrun.dev/values-from"

const (
	// maxEntries bounds the polls of one release, and the labels on its records.
	maxEntries = 50
	// maxPath fits a file's name into messages and into a ReleaseRun.
	maxPath = 512
	example = "{sourceRef: {kind: GitRepository, name: config}, path: prod/web.yaml}"
)

var sourceKinds = []string{
	sourcev1.GitRepositoryKind, sourcev1.OCIRepositoryKind, sourcev1.BucketKind, sourcev1.ExternalArtifactKind,
}

// Ref is an entry of Annotation.
type Ref struct {
	Source SourceRef `json:"sourceRef"`
	// Path is clean, and relative to the source's root.
	Path string `json:"path"`
	// Optional lets the file, or the source object, be missing.
	Optional   bool        `json:"optional"`
	Decryption *Decryption `json:"decryption"`
}

// SourceRef names a source. Its namespace is empty for the HelmRelease's own.
type SourceRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// Decryption has the fields that it has in a Kustomization.
type Decryption struct {
	Provider  string `json:"provider"`
	SecretRef struct {
		Name string `json:"name"`
	} `json:"secretRef"`
}

// String is KIND/NAME:PATH, or KIND/NAMESPACE/NAME:PATH. It is a stored format, as pins and labels go by it.
func (r Ref) String() string {
	return path.Join(r.Source.Kind, r.Source.Namespace, r.Source.Name) + ":" + r.Path
}

// IsSecret says whether the file's values count as a Secret's.
func (r Ref) IsSecret() bool { return r.Decryption != nil }

// SourceNamespace returns the namespace of the source, for an entry of hr's.
func (r Ref) SourceNamespace(hr *helmv2.HelmRelease) string {
	return cmp.Or(r.Source.Namespace, hr.Namespace)
}

// Wrap names the file in an error, and keeps the error's reason.
func (r Ref) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return failure.Of(failure.Errorf("values file %s: %w", r, err), failure.ValuesError)
}

// Refs returns hr's files, in the order in which they are merged. A mistake in the annotation is a stall.
func Refs(hr *helmv2.HelmRelease) ([]Ref, error) {
	text, present := hr.Annotations[Annotation]
	if !present {
		return nil, nil
	}
	refs, err := parse(text)
	if err != nil {
		return nil, failure.Stall(failure.ValuesError, "annotation %s: %w", Annotation, err)
	}
	for i := range refs {
		if refs[i].Source.Namespace == hr.Namespace {
			refs[i].Source.Namespace = ""
		}
	}
	return refs, nil
}

// ValidRefs is Refs for code that only describes a release. An annotation with a mistake names no file.
func ValidRefs(hr *helmv2.HelmRelease) []Ref {
	refs, _ := Refs(hr)
	return refs
}

func parse(text string) ([]Ref, error) {
	var document any
	decoder := yaml.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		// A variable that was substituted with nothing must not deploy the release without its values.
		return nil, fmt.Errorf("it is empty. Remove it, or write a list such as [%s]", example)
	case err != nil:
		return nil, fmt.Errorf("it is not valid YAML (%.200s). Write a list such as [%s]",
			strings.Join(strings.Fields(err.Error()), " "), example)
	}
	if err := decoder.Decode(new(any)); !errors.Is(err, io.EOF) {
		return nil, errors.New("it goes on after the end of its list. Write one list, with no --- in it")
	}
	entries, isList := document.([]any)
	switch {
	case !isList:
		return nil, fmt.Errorf("it is not a list. Begin each entry with a dash, as in: - %s", example)
	case len(entries) > maxEntries:
		return nil, fmt.Errorf("it has %d entries, and may have %d at most", len(entries), maxEntries)
	}
	refs := make([]Ref, len(entries))
	for i, entry := range entries {
		if err := refs[i].decode(entry); err != nil {
			return nil, fmt.Errorf("entry %d %w", i+1, err)
		}
	}
	return refs, nil
}

// decode and the checks return errors that go on from "entry 1".
func (r *Ref) decode(entry any) error {
	var unknown []error
	data, err := json.Marshal(entry)
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(data, r)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return fmt.Errorf("has a %s in the field %s. Write it like %s, with optional as true or false, "+
			"and with quotes round a name that is a number", mistyped.Value, mistyped.Field, example)
	}
	switch {
	case err != nil:
		return fmt.Errorf("is not like %s", example)
	case len(unknown) > 0:
		return fmt.Errorf("has an %.100s. The fields are sourceRef (kind, name, namespace), path, optional "+
			"and decryption (provider, secretRef.name). Between braces, a colon needs a space after it", unknown[0])
	}
	return cmp.Or(r.Source.check(), r.cleanPath(), r.Decryption.check())
}

func (s SourceRef) check() error {
	switch {
	case s.Kind == "" || s.Name == "":
		return fmt.Errorf("lacks sourceRef.kind or sourceRef.name. Write it like %s", example)
	case !slices.Contains(sourceKinds, s.Kind):
		return fmt.Errorf("has the sourceRef.kind %.64q. Use one of %s. A ConfigMap or Secret goes in spec.valuesFrom",
			s.Kind, strings.Join(sourceKinds, ", "))
	case s.APIVersion != "" && !strings.HasPrefix(s.APIVersion, sourcev1.GroupVersion.Group+"/"):
		return fmt.Errorf("has the sourceRef.apiVersion %.64q. Remove it, or write %s",
			s.APIVersion, sourcev1.GroupVersion)
	case len(validation.IsDNS1123Subdomain(s.Name)) > 0:
		return fmt.Errorf("has the sourceRef.name %.64q. Write the name alone, "+
			"and its namespace in the field namespace", s.Name)
	case s.Namespace != "" && len(validation.IsDNS1123Label(s.Namespace)) > 0:
		return fmt.Errorf("has the sourceRef.namespace %.64q. Use lower-case letters, digits and dashes", s.Namespace)
	}
	return nil
}

// cleanPath takes a leading slash for the source's root, as the path of a chart does.
func (r *Ref) cleanPath() error {
	written := r.Path
	r.Path = path.Join(".", written)
	switch {
	case r.Path == ".":
		return fmt.Errorf("has no path to a file. Write it like %s", example)
	case r.Path == ".." || strings.HasPrefix(r.Path, "../"):
		return fmt.Errorf("has the path %.64q, which leads outside the source. Write it from the source's root",
			written)
	case len(written) > maxPath:
		return fmt.Errorf("has a path of more than %d bytes", maxPath)
	case strings.ContainsAny(written, "\\*\n") || strings.TrimSpace(written) != written:
		// An optional entry would pass over it in silence.
		return fmt.Errorf("has the path %.64q. Name one file, with forward slashes, no * and no space at either end",
			written)
	}
	return nil
}

func (d *Decryption) check() error {
	switch {
	case d == nil:
	case cmp.Or(d.Provider, "sops") != "sops":
		return fmt.Errorf("has the decryption.provider %.64q. Remove it, or write sops", d.Provider)
	case len(validation.IsDNS1123Subdomain(d.SecretRef.Name)) > 0:
		return errors.New("needs the name of a Secret of age or PGP keys, in the HelmRelease's namespace, " +
			"in decryption.secretRef.name")
	}
	return nil
}
