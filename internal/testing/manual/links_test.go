package manual_test

import (
	"io/fs"
	"path"
	"strings"
	"testing"
)

func TestLinksLeadSomewhere(t *testing.T) {
	const index = "docs/README.md"
	anchors, linked := map[string]map[string]bool{}, map[string]bool{}
	for _, page := range pages() {
		anchors[page.Path] = page.Anchors
	}
	for _, page := range pages() {
		for _, link := range page.Links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := page.Path
			if file != "" {
				target = path.Join(path.Dir(page.Path), file)
			}
			if _, err := fs.Stat(checkout(), target); err != nil && !isCatalogProse(page.Path) {
				t.Errorf("%s links to %s, and there is no %s", page.Path, link, target)
			} else if err == nil && anchor != "" && !anchors[target][anchor] {
				t.Errorf("%s links to %s, and %s has no such heading", page.Path, link, target)
			}
			linked[target] = linked[target] || page.Path == index
		}
	}
	for _, page := range pages() {
		if strings.HasPrefix(page.Path, "docs/") && page.Path != index && !linked[page.Path] {
			t.Errorf("%s does not link to %s. Add it to the index", index, page.Path)
		}
	}
}

// isCatalogProse is true of the sources of the catalog's READMEs, whose links are checked in those.
func isCatalogProse(page string) bool {
	return path.Dir(page) == "tasks" || path.Dir(page) == "pipelines"
}
