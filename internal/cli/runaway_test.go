package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestRunawayChartsFailAloneInRenderAndApply(t *testing.T) {
	testenv.Slow(t)
	releasetest.LowerRenderLimits(t)
	r := newRig(t, testenv.Shared(t))
	r.charts.Add(testserver.Chart{Name: "app", Version: "2.0.0", Files: releasetest.RunawayFiles()})
	var documents []string
	for _, runaway := range releasetest.Runaways {
		documents = append(documents, release(runaway.Name))
	}
	documents = append(documents, release("bystander"))
	expectFailures := func(messages string) {
		t.Helper()
		for _, runaway := range releasetest.Runaways {
			reported := func(line string) bool {
				named := strings.Contains(line, "/"+runaway.Name) && strings.Contains(line, runaway.Says)
				return named && len(line) <= releasetest.MaxRunawayMessage
			}
			if !slices.ContainsFunc(strings.Split(messages, "\n"), reported) {
				t.Errorf("no short line says that %s failed with %q:\n%s", runaway.Name, runaway.Says, messages)
			}
		}
	}

	folder := t.TempDir()
	text := strings.ReplaceAll(join(append(documents, r.source())...), "metadata: {", "metadata: {namespace: shop, ")
	if err := os.WriteFile(filepath.Join(folder, "all.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	rendered := r.run(t.Context(), "", "render", folder, "--cache-dir", t.TempDir()).want(2, "name: bystander-app")
	expectFailures(rendered.err)

	expectFailures(r.apply(documents...).want(1, "/bystander installed", "5 of 6 releases").out)
	r.charts.Add(chart("2.0.1"))
	r.apply(documents...).want(0, "/cycle installed app@2.0.1", "/loops installed app@2.0.1")
}

func TestApplyDownloadsASchemaOnlyIfAsked(t *testing.T) {
	r := bareRig(t)
	strict := chart("2.0.0")
	strict.Files["values.schema.json"] = `{"$ref": "` + r.charts.URL + `/schema.json"}`
	r.charts.Add(strict)
	r.charts.Put("schema.json", []byte("{}"))
	r.apply(release("web")).
		want(1, r.charts.URL+"/schema.json", "pass --allow-remote-schemas", "disableSchemaValidation")
	if requests := r.charts.Requests("schema.json"); requests > 0 {
		t.Errorf("the schema was asked for %d times", requests)
	}
	r.run(t.Context(), join(release("web"), r.source()), "apply", "-f", "-", "--allow-remote-schemas").
		want(0, "/web installed")
}
