// Package verify checks who signed a chart: cosign signatures in a registry, Helm's provenance files,
// and signatures on Git commits and tags.
//
// Each check returns a sentence that says who signed what, or a failure with the reason VerificationError.
package verify

import (
	"maps"
	"slices"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Secret is the data of a Kubernetes Secret that holds public keys or a trusted root.
type Secret struct {
	// Name is how messages call the Secret, such as "shop/signing-keys".
	Name string
	Data map[string][]byte
}

// entries returns the keys of the Secret's data that are wanted, in a stable order.
func (s Secret) entries(wanted func(key string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Data)), func(key string) bool { return !wanted(key) })
}

func refuse(format string, args ...any) error {
	return failure.New(failure.VerificationError, format, args...)
}
