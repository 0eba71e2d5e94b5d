package index

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

type yamlFormat struct{}

func (yamlFormat) charts(r io.Reader) (map[string]span, error) {
	o := outline{charts: map[string]span{}, rootColumn: -1, chartColumn: -1}
	end, err := skim(r, o.add)
	if err != nil {
		return nil, err
	}
	o.closeChart(end)
	if !o.versioned {
		return nil, errNoAPIVersion
	}
	return o.charts, nil
}

// outline follows the top two levels of an index.
type outline struct {
	charts                  map[string]span
	rootColumn, chartColumn int
	versioned, inEntries    bool
	// The chart whose entries are being passed.
	open  bool
	name  string
	start int64
}

func (o *outline) add(n *node) error {
	if o.rootColumn < 0 {
		if o.rootColumn = n.column; !n.isKey() {
			return errIrregular
		}
	}
	switch {
	case n.column < o.rootColumn:
		return errIrregular
	case n.column == o.rootColumn && !n.item:
		return o.rootKey(n)
	case !o.inEntries:
		return nil
	case o.chartColumn < 0, n.column == o.chartColumn && !n.item:
		o.closeChart(n.offset)
		name, err := keyOf(n)
		o.chartColumn, o.open, o.name, o.start = n.column, true, name, n.offset
		if len(o.charts) == maxCharts {
			return errTooMany
		}
		return err
	case n.column < o.chartColumn:
		return errIrregular
	}
	return nil
}

func (o *outline) rootKey(n *node) error {
	o.closeChart(n.offset)
	key, err := keyOf(n)
	if err != nil {
		return err
	}
	o.inEntries = strings.EqualFold(key, "entries")
	if o.inEntries && (o.chartColumn >= 0 || !isEmpty(n.value)) {
		return errIrregular
	}
	if strings.EqualFold(key, "apiVersion") {
		if o.versioned = simpleAPIVersion.Match(n.value); !o.versioned {
			return errIrregular
		}
	}
	return nil
}

func (o *outline) closeChart(end int64) {
	if o.open {
		o.charts[o.name], o.open = span{o.start, end}, false
	}
}

var (
	simpleAPIVersion = regexp.MustCompile(`^["']?v\d`)
	simpleVersion    = regexp.MustCompile(`^["']?(v?\d+\.\d+\.\d+[-+.0-9A-Za-z]*)["']?[ \t]*$`)
	emptyValue       = regexp.MustCompile(`^(#.*|(\[\]|\{\}|null|~)[ \t]*)?$`)
)

func isEmpty(value []byte) bool { return emptyValue.Match(value) }

// keyOf asks the parser what a key means, since it may be quoted, or look like a number.
func keyOf(n *node) (string, error) {
	if !n.isKey() {
		return "", errIrregular
	}
	var parsed map[string]int
	if err := yaml.Unmarshal([]byte(string(n.key)+": 0"), &parsed); err == nil {
		for key := range parsed {
			return key, nil
		}
	}
	return "", errIrregular
}

func (yamlFormat) entries(r io.Reader) (*listing, error) {
	list := &listing{}
	named, itemColumn, fieldColumn, versionKeys := false, -1, -1, 0
	end, err := skim(r, func(n *node) error {
		if !named {
			if named = true; !isEmpty(n.value) {
				return errIrregular
			}
			return nil
		}
		if itemColumn < 0 {
			itemColumn = n.column
		}
		if n.column < itemColumn || n.column == itemColumn && !n.item {
			return errIrregular
		}
		if n.column == itemColumn {
			list.add("", span{start: n.offset})
			fieldColumn, versionKeys = -1, 0
		}
		if fieldColumn < 0 && n.key != nil {
			fieldColumn = n.keyColumn
		}
		if n.key == nil || n.keyColumn != fieldColumn || !mayNameVersion(n) {
			return nil
		}
		last := &list.versions[len(list.versions)-1]
		*last = ""
		if versionKeys++; versionKeys == 1 && string(n.key) == "version" {
			if match := simpleVersion.FindSubmatch(n.value); match != nil {
				*last = string(match[1])
			}
		}
		return nil
	})
	for i := len(list.spans) - 1; i >= 0; i-- {
		list.spans[i].end, end = end, list.spans[i].start
	}
	return list, err
}

// mayNameVersion includes quoted keys, aliases and merges, which only a parser can read.
func mayNameVersion(n *node) bool {
	return bytes.EqualFold(n.key, []byte("version")) || strings.IndexByte(`"'*<&!`, n.key[0]) >= 0
}

// isUnknownAnchor reads the YAML parser's text, as it has no type for this error.
func isUnknownAnchor(err error) bool { return strings.Contains(err.Error(), "unknown anchor") }

func (yamlFormat) parse(entry []byte) (*record, error) {
	var records []*record
	if err := yaml.Unmarshal(entry, &records); err != nil {
		if isUnknownAnchor(err) {
			return nil, errIrregular
		}
		return nil, err
	}
	if len(records) != 1 {
		return nil, errors.New("it is not one entry")
	}
	return records[0], nil
}
