package fetch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/run/workspace"
)

// valueParams are the parameters that give values.
type valueParams struct {
	text, files, set, setString string
	secret                      workspace.Dir
	limit                       int64
}

func (p *valueParams) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&p.files, "values-files", "", "`paths` of values files, one to a line")
	fs.StringVar(&p.text, "values", "", "values, as `YAML`")
	fs.StringVar(&p.set, "set", "", "`lists` as helm takes them, one to a line")
	fs.StringVar(&p.setString, "set-string", "", "`lists` whose values are all strings, one to a line")
	bytesize.Var(fs, &p.limit, "max-values-size", values.DefaultLimit, "the most that a release's values may take up")
}

// layers are the paths and lists that make up the values, in the order in which Helm applies them.
type layers struct {
	files                                     []string
	setJSON, set, setString, setFile, literal []string
}

func (p *valueParams) layers() layers {
	return layers{files: lines(p.files), set: lines(p.set), setString: lines(p.setString)}
}

func lines(text string) []string {
	var found []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			found = append(found, line)
		}
	}
	return found
}

// compose reads values files from dir.
func (p *valueParams) compose(l layers, dir workspace.Dir) (values.Composed, error) {
	all := values.Layers{Limit: p.limit}
	read := func(name string) ([]byte, error) { return dir.Read(name, p.limit) }
	for _, name := range l.files {
		data, err := read(name)
		if err == nil {
			err = all.Merge(string(data), false)
		}
		if err != nil {
			return values.Composed{}, fmt.Errorf("the values file %s: %w", name, err)
		}
	}
	if err := all.Merge(p.text, false); err != nil {
		return values.Composed{}, fmt.Errorf("the parameter values: %w", err)
	}
	secrets, err := p.secret.Files()
	if err != nil {
		return values.Composed{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		if err := all.Merge(string(secrets[name]), true); err != nil {
			return values.Composed{}, fmt.Errorf("%q in %s must be a values file: %w", name, p.secret, err)
		}
	}
	for _, kind := range []struct {
		name  string
		lists []string
		set   values.Setter
	}{
		{"set-json", l.setJSON, values.SetJSON},
		{"set", l.set, values.Set},
		{"set-string", l.setString, values.SetString},
		{"set-file", l.setFile, values.SetFile(read)},
		{"set-literal", l.literal, values.SetLiteral},
	} {
		for _, list := range kind.lists {
			if err := all.Set(kind.set, list); err != nil {
				return values.Composed{}, fmt.Errorf("%s %q: %w", kind.name, list, err)
			}
		}
	}
	return all.Composed(), nil
}
