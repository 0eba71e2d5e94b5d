package helmreleaseset_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestARollbackFromASetsManifestIsCarriedOutOnce(t *testing.T) {
	testenv.Slow(t)
	for name, flags := range map[string][]string{
		"kubectl": nil,
		"Flux":    {"--server-side", "--force-conflicts", "--field-manager=kustomize-controller"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.start()
			apply := func(message, annotations string) {
				set := setYAML(fromRepository+", values: {message: "+message+"}", "{name: here, local: true}")
				set = strings.Replace(set, "name: web", "name: web, annotations: {"+annotations+"}", 1)
				file := filepath.Join(t.TempDir(), "web.yaml")
				r.Must(os.WriteFile(file, []byte("#\n"+set), 0o600))
				r.CLI(toolbox.Kubectl, append([]string{"apply", "--validate=false", "--filename", file}, flags...)...)
			}
			const request = "helmrun.dev/rollback: previous"
			for _, message := range []string{"first", "second", "bad"} {
				apply(message, "")
				r.awaitComplete()
			}
			apply("bad", request)
			r.await("Ready=False/Held", "1 of 1")
			r.eventually("the message", func() string { return fmt.Sprint(r.Message("web")) }, "second")

			apply("bad", request)
			apply("fixed", request)
			r.awaitComplete()
			r.Equal("the message after the fix", r.Message("web"), "fixed")

			r.helmrun(0, "rollback web")
			r.Equal("the message after a rollback by hand", r.Message("web"), "second")
		})
	}
}
