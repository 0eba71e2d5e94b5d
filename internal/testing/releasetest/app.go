package releasetest

import (
	"cmp"
	"embed"
	"io/fs"
	"maps"
	"strings"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

//go:embed all:app
var app embed.FS

// App returns a chart whose values decide what it makes and whether that works: see app/values.yaml.
// Further files are added to it, expanded.
func (r *Rig) App(version string, further ...map[string]string) testserver.Chart {
	r.T.Helper()
	files := map[string]string{}
	r.Must(fs.WalkDir(app, "app", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := app.ReadFile(path)
		files[strings.TrimPrefix(path, "app/")] = strings.ReplaceAll(
			string(data), "$IMAGE", cmp.Or(r.Image, "registry.invalid/none"),
		)
		return err
	}))
	for _, more := range further {
		maps.Copy(files, more)
	}
	for name, text := range files {
		files[name] = r.Expand(text)
	}
	return testserver.Chart{Name: "app", Version: version, Files: files}
}
