package cli

import (
	"errors"
	"io"

	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/ui/console"
)

// format is the value of --output.
type format string

const (
	textFormat format = "text"
	jsonFormat format = "json"
	yamlFormat format = "yaml"
)

func (f *format) addFlag(fs *pflag.FlagSet) {
	*f = textFormat
	fs.VarP(f, "output", "o", "text, json or yaml")
}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(text string) error {
	if *f = format(text); *f != textFormat && !f.structured() {
		return errors.New("it must be text, json or yaml")
	}
	return nil
}

// structured says whether standard output is one document, for a program to read.
func (f *format) structured() bool { return *f == jsonFormat || *f == yamlFormat }

// write prints the document of a structured format.
func (f *format) write(w io.Writer, document any) error {
	if *f == jsonFormat {
		return console.JSON(w, document)
	}
	text, err := yaml.Marshal(document)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// releaseList is the JSON of every command that has a row for each release.
type releaseList[T any] struct {
	Releases []T `json:"releases"`
}

// narrator is where a command says what it is doing: beside a document, that is standard error.
func (a *app) narrator(f format) *console.Console {
	if f.structured() {
		return console.New(a.Err)
	}
	return console.New(a.Out)
}

// document prints a command's result if a structured format is asked for. As text, the narration has said it all.
func (a *app) document(f format, result any) error {
	if !f.structured() {
		return nil
	}
	return f.write(a.Out, result)
}
