package manual_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testenv"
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

var (
	testName        = regexp.MustCompile(`\bTest[A-Z]\w+`)
	asksForExamples = regexp.MustCompile(`\bmanual\.(All)?Examples\(`)
)

func TestEveryBlockIsRunOrSaysWhyNot(t *testing.T) {
	for _, block := range blocks() {
		readsIt := func(file string) bool {
			return asksForExamples.MatchString(read(file)) || strings.Contains(read(file), block.Page+`"`)
		}
		switch {
		case block.Language == "":
			t.Errorf("%s has no language. Use sh, console, yaml, go or text", block)
		case block.RunBy == "" && block.NotRun == "":
			t.Errorf(
				"%s needs <!-- run by: TestName --> or <!-- not run: reason --> above it: see CONTRIBUTING.md",
				block,
			)
		case block.RunBy != "" && !slices.ContainsFunc(testFiles()[block.RunBy], readsIt):
			t.Errorf(
				"%s says that %s runs it, but no test of that name reads the page. Use manual.Examples in it",
				block,
				block.RunBy,
			)
		}
		for _, name := range testName.FindAllString(block.NotRun, -1) {
			if testFiles()[name] == nil {
				t.Errorf("the reason above %s names %s, which does not exist", block, name)
			}
		}
	}
}
