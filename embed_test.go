package helmrun

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheWholeChartIsEmbeddedAndNoHiddenFile(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	source, err := os.ReadFile("embed.go")
	check(err)
	const hidden = "deploy/helmrun/templates/.DS_Store"
	root := t.TempDir()
	check(os.CopyFS(root, Files))
	for name, data := range map[string][]byte{
		"embed.go": source,
		"go.mod":   []byte("module copy\ngo 1.26\n"),
		hidden:     nil,
	} {
		check(os.WriteFile(filepath.Join(root, name), data, 0o600))
	}
	output, err := exec.CommandContext(t.Context(), "go", "-C", root, "list", "-json=EmbedFiles", ".").Output()
	check(err)
	var listed struct{ EmbedFiles []string }
	check(json.Unmarshal(output, &listed))
	if slices.Contains(listed.EmbedFiles, hidden) {
		t.Errorf("%s would be embedded", hidden)
	}
	check(fs.WalkDir(os.DirFS("."), "deploy/helmrun", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name()[0] != '.' && !slices.Contains(listed.EmbedFiles, name) {
			t.Errorf("%s is not embedded", name)
		}
		return err
	}))
}
