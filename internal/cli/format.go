package cli

import (
	"errors"

	"github.com/spf13/pflag"
)

// format is the value of --output.
type format string

const (
	textFormat format = "text"
	jsonFormat format = "json"
)

func (f *format) addFlag(fs *pflag.FlagSet) {
	*f = textFormat
	fs.VarP(f, "output", "o", "text or json")
}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(text string) error {
	if *f = format(text); *f != textFormat && *f != jsonFormat {
		return errors.New("it must be text or json")
	}
	return nil
}

// releaseList is the JSON of every command that has a row for each release.
type releaseList[T any] struct {
	Releases []T `json:"releases"`
}
