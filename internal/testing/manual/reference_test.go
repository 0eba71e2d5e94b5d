package manual_test

import (
	"io/fs"
	"path"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/hack/gen/docs/reference"
	"github.com/helmrun/helmrun/internal/testing/flagtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestTheReferenceIsNotStale(t *testing.T) {
	t.Parallel()
	flagtest.DependOn(t, "cmd", "steps", "internal")
	committed := must(fs.ReadDir(checkout(), reference.Dir))
	if len(committed) != len(reference.Pages()) {
		t.Errorf("%s has %d files, and should have only %q", reference.Dir, len(committed), reference.Pages())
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
