package preview

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube/diff"
)

// Format is how a Report is written, and the value of a flag.
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	JSON     Format = "json"
	YAML     Format = "yaml"
)

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help.
func (f *Format) Type() string { return "format" }

// Set reads the flag.
func (f *Format) Set(text string) error {
	if *f = Format(text); *f != Text && *f != Markdown && *f != JSON && *f != YAML {
		return errors.New("it must be text, markdown, json or yaml")
	}
	return nil
}

// Report is the outcome of a comparison.
type Report struct {
	Releases []*Difference `json:"releases"`
	Diagnostics
}

// Failed is the Report of a comparison that could not be made.
func Failed(err error) Report {
	return Report{Diagnostics: Diagnostics{Errors: []string{err.Error()}, Warnings: []string{}}}
}

// Summary says in a line what changes.
func (r Report) Summary() string {
	var all []diff.Change
	for _, release := range r.Releases {
		all = append(all, release.Objects...)
	}
	summary := "No changes"
	if len(r.Releases) > 0 {
		summary = fmt.Sprintf("Changes in %s. Objects: %s", count(len(r.Releases), "HelmRelease"), diff.Summary(all))
	} else if len(r.Errors) > 0 {
		summary = "No changes in what could be compared"
	}
	if touched := slices.DeleteFunc(slices.Clone(r.Releases), (*Difference).sparesData); len(touched) > 0 {
		summary += ". Data is dropped or left behind by " + count(len(touched), "HelmRelease")
	}
	if refused := r.Refused(); refused > 0 {
		summary += ". The pre-flight refuses " + count(refused, "HelmRelease")
	}
	if len(r.Errors) > 0 {
		summary += ". Incomplete, because of " + count(len(r.Errors), "error")
	}
	return summary + "."
}

// Refused counts the releases that would stop before their first write.
func (r Report) Refused() int {
	return len(slices.DeleteFunc(slices.Clone(r.Releases), func(d *Difference) bool { return !d.Refused }))
}

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}

// Write prints the report. As text, it leaves the diagnostics for the caller to print.
func (r Report) Write(w io.Writer, format Format, color bool) error {
	var out strings.Builder
	switch format {
	case JSON:
		r.Releases = append([]*Difference{}, r.Releases...)
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	case YAML:
		r.Releases = append([]*Difference{}, r.Releases...)
		text, err := yaml.Marshal(r)
		if err != nil {
			return err
		}
		out.Write(text)
	case Markdown:
		r.markdown(&out)
	case Text:
		for _, release := range r.Releases {
			heading := diff.Printable(release.heading())
			if color {
				heading = "\x1b[1m" + heading + "\x1b[0m"
			}
			out.WriteString(heading + "\n" + release.body(diff.Options{Color: color}) + "\n")
		}
		out.WriteString(r.Summary() + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (d *Difference) heading() string {
	chart := d.ChartAfter
	if d.ChartAfter == "" {
		chart = d.ChartBefore
	} else if d.ChartBefore != "" && d.ChartBefore != d.ChartAfter {
		chart = d.ChartBefore + " -> " + d.ChartAfter
	}
	heading := fmt.Sprintf("HelmRelease %s/%s %s", d.Namespace, d.Name, d.Action)
	if chart == "" {
		return heading
	}
	return heading + " (" + chart + ")"
}

func (d *Difference) body(opts diff.Options) string {
	var out strings.Builder
	for _, note := range d.Notes {
		out.WriteString("~ " + diff.Printable(note) + "\n")
	}
	_ = diff.Write(&out, d.Objects, opts) // A builder takes any write.
	return out.String()
}
