// Package verify checks who signed a chart: cosign and notation signatures in a registry, Helm's provenance files,
// and signatures on Git commits and tags.
//
// Each check returns a sentence that says who signed what, or a failure with the reason VerificationError.
package verify

import (
	"cmp"
	"maps"
	"slices"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Secret is named files of keys, certificates or credentials: a Kubernetes Secret's data, or a Task's workspace.
type Secret struct {
	// Name is the Secret's namespace and name, such as "shop/signing-keys".
	Name string
	// Label takes the place of Name for files that are in no Secret, as in "the workspace keys".
	Label string `json:",omitempty"`
	Data  map[string][]byte
}

// String is how messages call the files.
func (s Secret) String() string { return cmp.Or(s.Label, "Secret "+s.Name) }

// entries returns the keys of the Secret's data that are wanted, in a stable order.
func (s Secret) entries(wanted func(key string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Data)), func(key string) bool { return !wanted(key) })
}

func refuse(format string, args ...any) error {
	return failure.New(failure.VerificationError, format, args...)
}
