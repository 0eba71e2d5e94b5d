package index

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type jsonFormat struct{}

func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (jsonFormat) charts(r io.Reader) (map[string]span, error) {
	d := newDecoder(r)
	charts, versioned := map[string]span{}, false
	err := members(d, func(key string) error {
		switch {
		case strings.EqualFold(key, "apiVersion") && d.PeekKind() == '"':
			value, err := d.ReadToken()
			versioned = err == nil && value.String() != ""
			return err
		case strings.EqualFold(key, "entries") && d.PeekKind() == '{':
			return members(d, func(name string) error {
				if len(charts) == maxCharts {
					return errTooMany
				}
				if d.PeekKind() != '[' {
					charts[name] = span{}
					return d.SkipValue()
				}
				if _, err := d.ReadToken(); err != nil {
					return err
				}
				start := d.InputOffset() - 1
				err := rest(d, d.SkipValue)
				charts[name] = span{start, d.InputOffset()}
				return err
			})
		}
		return d.SkipValue()
	})
	if errors.Is(err, errTooMany) {
		return nil, err
	}
	// What isn't JSON may still be YAML in flow style.
	if _, end := d.ReadToken(); err != nil || !errors.Is(end, io.EOF) {
		return nil, errIrregular
	}
	if !versioned {
		return nil, errNoAPIVersion
	}
	return charts, nil
}

func (jsonFormat) entries(r io.Reader) (*listing, error) {
	d, list := newDecoder(r), &listing{}
	if _, err := d.ReadToken(); errors.Is(err, io.EOF) {
		return list, nil
	} else if err != nil {
		return nil, err
	}
	return list, rest(d, func() error {
		if d.PeekKind() != '{' {
			return d.SkipValue()
		}
		if _, err := d.ReadToken(); err != nil {
			return err
		}
		start, version := d.InputOffset()-1, ""
		err := restOfObject(d, func(key string) error {
			if !strings.EqualFold(key, "version") || d.PeekKind() != '"' {
				return d.SkipValue()
			}
			value, err := d.ReadToken()
			if err == nil {
				version = value.String()
			}
			return err
		})
		list.add(version, span{start, d.InputOffset()})
		return err
	})
}

func (jsonFormat) parse(entry []byte) (*record, error) {
	var r record
	if err := json.Unmarshal(entry, &r); err != nil {
		return nil, err
	}
	return &r, nil
}

// members reads an object. each must consume the value of the key that it is given.
func members(d *jsontext.Decoder, each func(key string) error) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	return restOfObject(d, each)
}

func restOfObject(d *jsontext.Decoder, each func(key string) error) error {
	return rest(d, func() error {
		key, err := d.ReadToken()
		if err != nil {
			return err
		}
		return each(key.String())
	})
}

// rest calls next until the open array or object ends.
func rest(d *jsontext.Decoder, next func() error) error {
	for kind := d.PeekKind(); kind != ']' && kind != '}'; kind = d.PeekKind() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}
