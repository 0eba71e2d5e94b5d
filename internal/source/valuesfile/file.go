package valuesfile

import (
	"encoding/json"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// MaxSize is the size of the largest file, in bytes. The controller keeps each one in memory.
const MaxSize = 10 << 20

// File is a file as a source had it. Its JSON is a stored format.
type File struct {
	v1alpha1.ValuesFile
	// Text is shared, and must not be changed.
	Text []byte `json:"text,omitempty"`
	// Decrypted says that Text is a secret. Key then keys its digests: it is the UID of the Secret of keys.
	Decrypted bool   `json:"decrypted,omitempty"`
	Key       string `json:"key,omitempty"`
	// URL holds no credentials. Verified says who signed the source's revision, if that was checked.
	URL      string `json:"url,omitempty"`
	Verified string `json:"verified,omitempty"`
	// VerifiedUntil is as for a chart.
	VerifiedUntil int64 `json:"verifiedUntil,omitempty"`
	// Query is a digest of the source's spec and of the checks that the file has passed. Only a fetch sets it.
	Query string `json:"query,omitempty"`
}

// Absent returns the file of an entry whose source has none.
func Absent(ref Ref) File { return File{ValuesFile: v1alpha1.ValuesFile{Name: ref.String()}} }

// IsAbsent says that the source has no such file, or that there is no such source.
func (f File) IsAbsent() bool { return f.Digest == "" }

// Expired says that the source's signature must be checked again before the file is used.
func (f File) Expired() bool { return artifact.Chart{VerifiedUntil: f.VerifiedUntil}.Expired() }

// CheckPresent fails for a file that is absent, unless its entry allows that.
func (r Ref) CheckPresent(file File) error {
	if !file.IsAbsent() || r.Optional {
		return nil
	}
	return failure.New(failure.ValuesError, "the source has no such file, or ignores it: "+
		"add it, correct the path, or set optional: true")
}

// Find returns the file that an entry names, decrypted if the entry asks for that.
func Find(files []File, ref Ref) (File, bool) {
	name := ref.String()
	for _, file := range files {
		if file.Name == name && (file.Decrypted == ref.IsSecret() || file.IsAbsent()) {
			return file, true
		}
	}
	return File{}, false
}

// Pins hold files at one content.
type Pins []v1alpha1.ValuesFile

// PinsOf returns the pins that yield these files again.
func PinsOf(files []File) Pins {
	var pins Pins
	for _, file := range files {
		pins = append(pins, file.ValuesFile)
	}
	return pins
}

// PinnedBySet returns the pins that a HelmReleaseSet has put on hr.
func PinnedBySet(hr *helmv2.HelmRelease) (Pins, error) {
	pins, err := ParsePins(hr.Annotations[v1alpha1.ValuesFilesAnnotation])
	if err != nil {
		return nil, failure.Stall(failure.ValuesError,
			"annotation %s is not as a HelmReleaseSet writes it. Remove it", v1alpha1.ValuesFilesAnnotation)
	}
	return pins, nil
}

// ParsePins reads what String returns.
func ParsePins(text string) (pins Pins, err error) {
	if text != "" {
		err = json.Unmarshal([]byte(text), &pins)
	}
	return pins, err
}

// String is JSON, or empty if there are no pins.
func (p Pins) String() string {
	if len(p) == 0 {
		return ""
	}
	data, _ := json.Marshal(p) // It has only strings.
	return string(data)
}

// Of returns the first pin for an entry, or nil.
func (p Pins) Of(ref Ref) *v1alpha1.ValuesFile {
	name := ref.String()
	if i := slices.IndexFunc(p, func(pin v1alpha1.ValuesFile) bool { return pin.Name == name }); i >= 0 {
		return &p[i]
	}
	return nil
}
