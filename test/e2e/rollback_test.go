package e2e

import (
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// pasted creates the PipelineRun of docs/guides/rollback.md, for the rig's HelmRelease web.
func pasted(r *rig) pipelineRun {
	r.T.Helper()
	doc, err := os.ReadFile("../../docs/guides/rollback.md")
	r.Must(err)
	_, text, _ := strings.Cut(string(doc), "kubectl create -f - <<'EOF'\n")
	text, _, _ = strings.Cut(text, "\nEOF\n")
	path := r.T.TempDir() + "/run.yaml"
	r.Must(os.WriteFile(path, []byte(strings.ReplaceAll(text, "shop/web", r.Namespace+"/web")), 0o600))
	home := r.In(names.Namespace)
	return pipelineRun{home, home.CLI(toolbox.Kubectl, "create", "-f", path, "-o=jsonpath={.metadata.name}")}
}

func TestTheRollbackPipelineWorksWhileTheRepositoryIsDown(t *testing.T) {
	locally(t, func(r *rig) {
		var down atomic.Bool
		repo := testserver.NewHelmRepository(
			r.T,
			testserver.Options{Host: r.Host, Wrap: func(next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
					if down.Load() {
						http.NotFound(w, request)
						return
					}
					next.ServeHTTP(w, request)
				})
			}},
			r.App("1.0.0"),
		)
		repository(r, "charts", repo.URL)
		r.Create("web", "values: {message: sound}")
		r.AwaitRevision("web", 1)
		r.Edit("web", "values: {message: faulty}")
		r.AwaitRevision("web", 2)
		down.Store(true)
		r.Request("web")
		r.Await("web", "SourceReady=False")

		absent, run := byHand(r, "absent", names.RollbackPipeline, "web", "revision: 9"), pasted(r)
		absent.expect(false, "has no revision 9. It has: 1 (superseded), 2 (")
		results := run.expect(true, "data.message", "faulty", "sound", "1 of 1 objects are ready", "Ready=False (Held)")
		r.Equal("results", []any{results["action"], results["changed"], results["revision"]}, "[rollback true 3]")
		r.AwaitEvent("web", "Warning RunDeclined release $NS/web has no revision 9")
		r.Await("web", "Stalled=True/Held", "by run "+run.name, "helmrun resume web -n $NS")

		down.Store(false)
		r.Request("web")
		r.Expect(r.Get("web"), "Ready=False/Held")
		r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")
		r.Equal("message", r.Message("web"), "sound")
		helmrun(r, "resume", "web", "--wait").expect(0, "web.v4")
		r.Equal("message", r.Message("web"), "faulty")
	})
}
