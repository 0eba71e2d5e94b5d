package values

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/strvals"
)

// Layers composes values as the Helm CLI does: each layer wins over those before it. Its zero value is empty.
type Layers struct {
	// Limit is in bytes of JSON. Zero means DefaultLimit.
	Limit int64

	composed Composed
}

// Setter applies one list to values, as one of helm's --set flags does.
type Setter func(list string, values map[string]any) error

// The Setters of helm's --set, --set-string, --set-json and --set-literal.
var (
	Set        Setter = strvals.ParseInto
	SetString  Setter = strvals.ParseIntoString
	SetJSON    Setter = strvals.ParseJSON
	SetLiteral Setter = strvals.ParseLiteralInto
)

// SetFile is helm's --set-file, with read to fetch each file.
func SetFile(read func(name string) ([]byte, error)) Setter {
	return func(list string, values map[string]any) error {
		return strvals.ParseIntoFile(list, values, func(name []rune) (any, error) {
			data, err := read(string(name))
			return string(data), err
		})
	}
}

// Merge adds a values file. Its errors quote no part of it.
func (l *Layers) Merge(data string, secret bool) error {
	parsed, err := parse(data, l.limit())
	if errors.Is(err, errNotMap) {
		return errNotMap
	} else if err != nil {
		return err
	}
	return l.MergeMap(parsed, secret)
}

// MergeMap adds values that are already parsed.
func (l *Layers) MergeMap(layer map[string]any, secret bool) error {
	if secret {
		l.composed.FromSecret = true
		l.composed.Secrets = scalars(l.composed.Secrets, layer)
		// A copy, since later layers are merged into the maps of this one.
		l.composed.SecretLayers = append(l.composed.SecretLayers, SecretLayer{Values: cloneMap(layer)})
	}
	mergeBeneath(l.values(), layer, nil)
	return l.checkSize()
}

// Set adds a list such as a=1,b=2.
func (l *Layers) Set(set Setter, list string) error {
	if padding(list, l.limit()) > l.limit() {
		return tooLarge(l.limit())
	}
	if err := set(list, l.values()); err != nil {
		return fmt.Errorf(`%w. Write key=value, with commas between pairs and \, for a comma in a value`, err)
	}
	return l.checkSize()
}

// Over adds values that were composed elsewhere, and keeps what they knew to be secret.
func (l *Layers) Over(top Composed) error {
	l.composed.FromSecret = l.composed.FromSecret || top.FromSecret
	l.composed.Secrets = append(l.composed.Secrets, top.Secrets...)
	l.composed.SecretLayers = append(l.composed.SecretLayers, top.SecretLayers...)
	return l.MergeMap(top.Values, false)
}

// Composed returns the layers as one.
func (l *Layers) Composed() Composed {
	l.composed.Digest = Digest(l.values())
	slices.Sort(l.composed.Secrets)
	l.composed.Secrets = slices.Compact(l.composed.Secrets)
	return l.composed
}

func (l *Layers) values() map[string]any {
	if l.composed.Values == nil {
		l.composed.Values = map[string]any{}
	}
	return l.composed.Values
}

func (l *Layers) limit() int64 { return cmp.Or(l.Limit, DefaultLimit) }

func (l *Layers) checkSize() error {
	if weigh(l.values(), l.limit()) > l.limit() {
		return tooLarge(l.limit())
	}
	return nil
}
