package manual_test

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/hack/gen/docs/reference"
)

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

var (
	loneFlag   = regexp.MustCompile(`^--[a-z][a-z-]*[a-z]($|[ =])`)
	chartValue = regexp.MustCompile(`^(controller|runner|policy|cleanup|limits|monitoring|proxy|crds|rbac)\.[a-zA-Z.]+($|:)`)
	// aboutOtherFlags are the pages that quote the flags of Flux or Helm.
	aboutOtherFlags = []string{"docs/flux.md", "docs/guides/tasks.md", "docs/reference/performance.md"}
)

func TestFlagsAndValuesInSentencesAreInTheReference(t *testing.T) {
	var listed string
	for _, name := range reference.Pages() {
		listed += read(path.Join(reference.Dir, name+".md"))
	}
	for _, page := range pages() {
		for _, code := range page.Code {
			name := chartValue.FindString(code)
			if name == "" && isWrittenDoc(page.Path) && !slices.Contains(aboutOtherFlags, page.Path) {
				name = loneFlag.FindString(code)
			}
			name = strings.TrimRight(name, " =:")
			if name != "" && path.Ext(name) != ".yaml" && !strings.Contains(listed, name+"`") && !strings.Contains(listed, name+" ") {
				t.Errorf("%s names %s, which is not in %s. Correct it, or run `make generate-docs`", page.Path, name, reference.Dir)
			}
		}
	}
}
