// Package index finds a chart in a Helm repository's index without loading the index.
//
// One pass notes where each chart's entries lie. A look-up then skims that chart's entries for their versions,
// and gives only the best candidates to a real parser.
package index

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/semver"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// CorrectURL is the hint for a URL that has no index.
var CorrectURL = failure.Hint{
	Field:    failure.SourceURL,
	Text:     "spec.url must be the URL that `helm repo add` takes",
	TaskText: "the parameter repo must be the URL that `helm repo add` takes, or for Git begin with git+",
}

const (
	maxCharts    = 200_000
	maxEntrySize = 4 << 20
	sniffSize    = 1024
)

var (
	// errIrregular marks valid-looking text that can't be read in pieces, such as YAML with aliases.
	errIrregular    = errors.New("irregular layout")
	errNoAPIVersion = errors.New("it is not a Helm index: it has no apiVersion")
	errTooMany      = fmt.Errorf("it lists more than %d charts", maxCharts)
)

// Entry is one version of a chart.
type Entry struct {
	Version string
	// URL may be relative to the repository, or empty.
	URL     string
	Digest  string
	Created time.Time
}

// span is a range of bytes in the index.
type span struct{ start, end int64 }

// listing is what skimming found of one chart: the version and place of each entry.
type listing struct {
	versions []string
	spans    []span
}

func (l *listing) add(version string, at span) {
	l.versions, l.spans = append(l.versions, version), append(l.spans, at)
}

// format is YAML or JSON.
type format interface {
	// charts finds each chart's list of entries.
	charts(r io.Reader) (map[string]span, error)
	// entries skims one list. It leaves a version empty if only a parser can tell it.
	entries(r io.Reader) (*listing, error)
	parse(entry []byte) (*record, error)
}

// Index is an open index. It is not safe for concurrent use.
type Index struct {
	data     *io.SectionReader
	format   format
	charts   map[string]span
	listings map[string]*listing
	// whole replaces the fields above once the index has had to be parsed in one piece.
	whole map[string][]*record
}

// Open reads data, which is UTF-8, once. It must stay readable for as long as the index is used.
func Open(data io.ReaderAt, size int64) (*Index, error) {
	x := &Index{data: io.NewSectionReader(data, 0, size), format: yamlFormat{}, listings: map[string]*listing{}}
	start, err := io.ReadAll(io.NewSectionReader(data, 0, min(size, sniffSize)))
	switch {
	case err != nil:
		return nil, err
	case size == 0:
		return nil, errors.New("it is empty")
	case transport.IsPage(start):
		return nil, failure.Errorf("it is a web page, not a Helm index: %s", CorrectURL)
	case bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")):
		x.format = jsonFormat{}
	}
	if x.charts, err = x.format.charts(x.section(span{0, size})); errors.Is(err, errIrregular) {
		err = x.loadWhole()
	}
	if err != nil {
		return nil, err
	}
	return x, nil
}

func (x *Index) section(s span) io.Reader { return io.NewSectionReader(x.data, s.start, s.end-s.start) }

// Find returns the best entry of a chart within a range. Entries that Helm would skip are skipped.
func (x *Index) Find(name string, within semver.Range) (Entry, error) {
	if x.whole == nil {
		entry, err := x.findStreamed(name, within)
		if !errors.Is(err, errIrregular) {
			return entry, err
		}
		if err := x.loadWhole(); err != nil {
			return Entry{}, err
		}
	}
	records, ok := x.whole[name]
	if !ok {
		return Entry{}, noChart(name, slices.Sorted(maps.Keys(x.whole)))
	}
	versions := make([]string, len(records))
	for i, r := range records {
		versions[i] = r.version()
	}
	return choose(name, within, versions, func(i int) (*record, error) { return records[i], nil })
}

func (x *Index) findStreamed(name string, within semver.Range) (Entry, error) {
	at, ok := x.charts[name]
	if !ok {
		return Entry{}, noChart(name, slices.Sorted(maps.Keys(x.charts)))
	}
	list := x.listings[name]
	if list == nil {
		var err error
		if list, err = x.list(at); err != nil {
			return Entry{}, err
		}
		x.listings[name] = list
	}
	return choose(name, within, list.versions, func(i int) (*record, error) { return x.record(list.spans[i]) })
}

func (x *Index) list(chart span) (*listing, error) {
	list, err := x.format.entries(x.section(chart))
	if err != nil {
		return nil, err
	}
	for i, s := range list.spans {
		list.spans[i] = span{chart.start + s.start, chart.start + s.end}
		if list.versions[i] == "" {
			r, err := x.record(list.spans[i])
			if errors.Is(err, errIrregular) {
				return nil, err
			}
			list.versions[i] = r.version()
		}
	}
	return list, nil
}

func (x *Index) record(at span) (*record, error) {
	if at.end-at.start > maxEntrySize {
		return nil, errors.New("the entry is larger than 4Mi")
	}
	text, err := io.ReadAll(x.section(at))
	if err != nil {
		return nil, err
	}
	return x.format.parse(text)
}

// choose reads entries best first until one is valid. Among equals, the latest made wins.
func choose(name string, within semver.Range, versions []string, read func(int) (*record, error)) (Entry, error) {
	var skipped error
	for _, equals := range within.Rank(versions) {
		var best *Entry
		for _, i := range equals {
			r, err := read(i)
			if errors.Is(err, errIrregular) {
				return Entry{}, err
			}
			if err == nil {
				err = r.validate()
			}
			if err != nil {
				if skipped == nil {
					skipped = fmt.Errorf("chart %s: the entry for version %s is invalid: %w", name, versions[i], err)
				}
				continue
			}
			if entry := r.entry(); best == nil || entry.Created.After(best.Created) {
				best = &entry
			}
		}
		if best != nil {
			return *best, nil
		}
	}
	if skipped != nil {
		return Entry{}, skipped
	}
	return Entry{}, fmt.Errorf("chart %s: %w", name, within.Miss(versions))
}

// ErrNoChart is in the error for a chart that the index lacks.
var ErrNoChart = errors.New("there is no chart")

const namesShown = 5

func noChart(name string, names []string) error {
	if len(names) == 0 {
		return fmt.Errorf("%w %s: the index lists no charts", ErrNoChart, name)
	}
	slices.SortStableFunc(names, func(a, b string) int { return likeness(name, b) - likeness(name, a) })
	return fmt.Errorf("%w %s: the nearest names are %s",
		ErrNoChart, name, strings.Join(names[:min(len(names), namesShown)], ", "))
}

// likeness counts the pairs of letters that two names share.
func likeness(name, other string) (shared int) {
	name, other = strings.ToLower(name), strings.ToLower(other)
	for i := 0; i+2 <= len(name); i++ {
		if strings.Contains(other, name[i:i+2]) {
			shared++
		}
	}
	return shared
}
