package flux

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	restclient "k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// startCounting runs helmrun for the rig's namespace, and counts its requests to change a source or its status.
func startCounting(r *rig) *atomic.Int32 {
	r.T.Helper()
	writes, counted := &atomic.Int32{}, *r
	counted.Config = restclient.CopyConfig(r.Config)
	counted.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeCounter{next, writes} })
	startInNamespace(&counted)
	return writes
}

func startInNamespace(r *rig) {
	r.T.Helper()
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: helmrun-policy}, data: {policy.yaml: '{}'}}")
	runController(r, "--engines=local", "--watch-namespace="+r.Namespace)
}

type writeCounter struct {
	next   http.RoundTripper
	writes *atomic.Int32
}

func (c writeCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && strings.Contains(request.URL.Path, "source.toolkit.fluxcd.io") {
		c.writes.Add(1)
	}
	return c.next.RoundTrip(request)
}

// awaitFlux waits until source-controller serves an artifact for each source, and has emptied the static one's status.
func awaitFlux(sources []releasetest.Source) {
	static := len(sources) - 1
	for _, s := range sources[:static] {
		s.Until("a URL", func(_ *unstructured.Unstructured, status releasetest.SourceStatus) bool {
			return status.Artifact.URL != ""
		})
		s.Await("Ready=True")
	}
	sources[static].Until("an empty status", func(_ *unstructured.Unstructured, status releasetest.SourceStatus) bool {
		return len(status.Conditions) == 0
	})
}

// stir has both controllers look at every source again, and outlasts the time for which helmrun leaves a new one.
func stir(r *rig, sources []releasetest.Source) {
	r.T.Helper()
	r.Create("web")
	r.AwaitRevision("web", 1)
	for _, s := range sources {
		s.Patch("spec: {interval: 1s}")
	}
	for _, s := range sources[:len(sources)-1] {
		s.Request()
	}
	// helmrun and source-controller each poll once a second.
	polls := r.Repo.Requests("index.yaml") + 10
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		if got := r.Repo.Requests("index.yaml"); got < polls {
			return fmt.Errorf("%d polls of %d", got, polls)
		}
		return nil
	})
	awaitFlux(sources)
}

// source-controller runs here with no Deployment and no Lease, which leaves helmrun the least to go by.
func TestEachStatusOfASourceHasOneWriter(t *testing.T) {
	binary := fluxBinaries(t).source

	t.Run("source-controller first", func(t *testing.T) {
		r := newRig(t)
		startSourceController(t, binary, r.Namespace)
		r.Source("HelmRepository", "charts").Await("Ready=True")
		writes := startCounting(r)
		sources := r.SourcesOfEachKind()
		awaitFlux(sources)
		stir(r, sources)
		r.Equal("helmrun's writes", writes.Load(), 0)
	})

	t.Run("helmrun first", func(t *testing.T) {
		r := newRig(t)
		writes := startCounting(r)
		sources := r.SourcesOfEachKind()
		dynamic := sources[:len(sources)-1]
		var revisions []string
		for _, s := range sources {
			revisions = append(revisions, s.Await("Ready=True").Artifact.Revision)
		}
		before := writes.Load()

		t.Run("beside source-controller", func(t *testing.T) {
			startSourceController(t, binary, r.Namespace)
			awaitFlux(sources)
			stir(r, sources)
			for i, s := range dynamic {
				r.Equal("the revision that Flux finds for "+s.String(), s.Status().Artifact.Revision, revisions[i])
			}
		})
		// It is down, and may come back.
		r.Repo.Add(r.App("1.1.0"))
		r.AwaitRevision("web", 2)
		r.Equal("helmrun's writes since source-controller came", writes.Load()-before, 0)

		// It has been removed, as docs/guides/move-from-flux.md says.
		for _, s := range sources {
			s.Patch("metadata: {finalizers: null}")
		}
		for _, s := range sources {
			s.Until("helmrun's status", func(_ *unstructured.Unstructured, status releasetest.SourceStatus) bool {
				return meta.IsStatusConditionTrue(status.Conditions, "Ready") && status.Artifact.URL == ""
			})
		}
	})
}

func TestTheFluxCommandOnSources(t *testing.T) {
	binary := os.Getenv("FLUX_CLI")
	if binary == "" {
		t.Skip("set FLUX_CLI to the path of the flux command")
	}
	r := newRig(t)
	flux := func(line string) string {
		t.Helper()
		args := append(strings.Fields(line), "--namespace="+r.Namespace, "--timeout="+releasetest.Patience.String())
		command := exec.CommandContext(t.Context(), binary, args...)
		command.Env = []string{"KUBECONFIG=" + r.Kubeconfig, "HOME=" + t.TempDir()}
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("flux %s: %v\n%s", line, err, output)
		}
		return strings.Join(strings.Fields(string(output)), " ")
	}
	expect := func(line, want string) {
		t.Helper()
		if got := flux(line); !strings.Contains(got, want) {
			t.Errorf("flux %s lacks %q: %s", line, want, got)
		}
	}
	startInNamespace(r)
	sources := r.SourcesOfEachKind()
	for i, kind := range []string{"helm", "oci", "git", "bucket", "chart"} {
		s := sources[i]
		revision := s.Await("Ready=True").Artifact.Revision
		// The command shows 8 digits of a hash.
		if before, hash, ok := strings.Cut(revision, ":"); ok {
			revision = before + ":" + hash[:8]
		}
		row := s.Name + " " + revision + " False True"
		expect("get sources "+kind, row)
		expect("get sources all", row)
		expect("reconcile source "+kind+" "+s.Name, revision)
		flux("suspend source " + kind + " " + s.Name)
		s.Await("Ready=True/Suspended")
		expect("resume source "+kind+" "+s.Name, revision)
	}
	expect("create source helm created --url="+r.Repo.URL, "fetched revision: sha256:")
	expect("events --for HelmRepository/created", "NewArtifact")
}
