package manual_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/helmrun/helmrun/internal/manual"
	"github.com/helmrun/helmrun/internal/testenv"
)

var (
	checkout = sync.OnceValue(func() fs.FS { return os.DirFS(testenv.Root()) })
	files    = sync.OnceValue(func() []string { return must(manual.Files(checkout())) })
	pages    = sync.OnceValue(func() []manual.Page { return must(manual.Read(checkout())) })
)

func read(name string) string { return string(must(fs.ReadFile(checkout(), name))) }

func blocks() (all []manual.Block) {
	for _, page := range pages() {
		all = append(all, page.Blocks...)
	}
	return all
}

var testFunc = regexp.MustCompile(`(?m)^func ((?:Test|Benchmark|Fuzz)\w+)\(`)

// testFiles has, for each test, benchmark and fuzz target of both modules, the files that declare one of its name.
var testFiles = sync.OnceValue(func() map[string][]string {
	found := map[string][]string{}
	for _, name := range files() {
		if strings.HasSuffix(name, "_test.go") {
			for _, match := range testFunc.FindAllStringSubmatch(read(name), -1) {
				found[match[1]] = append(found[match[1]], name)
			}
		}
	}
	return found
})

var testName = regexp.MustCompile(`\bTest[A-Z]\w+`)

func TestEveryBlockIsRunOrSaysWhyNot(t *testing.T) {
	for _, block := range blocks() {
		readsIt := func(file string) bool {
			return strings.Contains(read(file), block.Page+`"`) || strings.Contains(read(file), "manual.AllExamples(")
		}
		switch {
		case block.Language == "":
			t.Errorf("%s has no language. Use sh, console, yaml, go or text", block)
		case block.RunBy == "" && block.NotRun == "":
			t.Errorf("%s needs <!-- run by: TestName --> or <!-- not run: reason --> above it: see CONTRIBUTING.md", block)
		case block.RunBy != "" && !slices.ContainsFunc(testFiles()[block.RunBy], readsIt):
			t.Errorf("%s says that %s runs it, but no test of that name reads the page. Use manual.Examples in it", block, block.RunBy)
		}
		for _, name := range testName.FindAllString(block.NotRun, -1) {
			if testFiles()[name] == nil {
				t.Errorf("the reason above %s names %s, which does not exist", block, name)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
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
			linked[target] = linked[target] || page.Path == "README.md"
		}
	}
	for _, page := range pages() {
		if strings.HasPrefix(page.Path, "docs/") && !linked[page.Path] {
			t.Errorf("README.md does not link to %s. Add it to the table of pages", page.Path)
		}
	}
}

// isCatalogProse is true of the sources of the catalog's READMEs, whose links are checked in those.
func isCatalogProse(page string) bool {
	return path.Dir(page) == "tasks" || path.Dir(page) == "pipelines"
}

var promised = regexp.MustCompile(`\bhelmrun\.dev/[a-z][a-z-]*[a-z]|\bhelmrun_[a-z_]+|\bHelmrun[A-Z]\w+`)

func TestAnnotationsMetricsAndAlertsExist(t *testing.T) {
	var product strings.Builder
	for _, name := range files() {
		if ext := path.Ext(name); (ext == ".go" || ext == ".yaml") && !strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(name, "test/") {
			product.WriteString(read(name))
		}
	}
	for _, page := range pages() {
		for _, name := range promised.FindAllString(strings.Join(page.Code, " "), -1) {
			// The code puts most of them together from a prefix and the rest.
			rest := strings.TrimPrefix(strings.TrimPrefix(name, "helmrun.dev/"), "helmrun_")
			if !strings.Contains(product.String(), name) && !strings.Contains(product.String(), rest+`"`) {
				t.Errorf("%s names %s, which is nowhere in the code", page.Path, name)
			}
		}
	}
}
