// Package compat says how far helmrun honours each field of Flux's API.
package compat

// Support is how far a field is honoured. No field is ignored.
type Support string

// The degrees of support.
const (
	// Honoured fields work for every value.
	Honoured Support = "honoured"
	// Partly honoured fields have values that stall a release as Unsupported.
	Partly Support = "partly"
	// Refused fields stall a release as Unsupported whenever they are set.
	Refused Support = "refused"
)

// Field is one leaf of a kind's spec.
type Field struct {
	Kind string
	// Path is the JSON path beneath spec, with no mark for lists, such as include.repository.name.
	// It covers what lies beneath it only for a foreign type, such as a duration.
	Path    string
	Support Support
	Note    string
}
