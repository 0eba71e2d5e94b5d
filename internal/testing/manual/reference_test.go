package manual_test

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/hack/gen/docs/reference"
	"github.com/helmrun/helmrun/internal/testing/flagtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// isWrittenDoc is true of the manual's pages, except for those that say that they are generated.
func isWrittenDoc(page string) bool {
	return strings.HasPrefix(page, "docs/") && !strings.HasPrefix(read(page), "<!-- Generated")
}

func TestTheReferenceIsNotStale(t *testing.T) {
	t.Parallel()
	flagtest.DependOn(t, "cmd", "steps", "internal")
	generated := slices.DeleteFunc(must(fs.Glob(checkout(), reference.Dir+"/*.md")), isWrittenDoc)
	if len(generated) != len(reference.Pages()) {
		t.Errorf("%q say that they are generated, and only %q are", generated, reference.Pages())
	}
	for _, name := range reference.Pages() {
		t.Run(name, func(t *testing.T) {
			want, err := reference.Generate(t.Context(), testenv.Root(), name)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(read(path.Join(reference.Dir, name+".md")), want); diff != "" {
				t.Errorf("it is stale: run `make generate-docs PAGES=%s`\n%s", name, diff)
			}
		})
	}
}
