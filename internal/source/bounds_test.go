package source

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestABrokenLinkMattersOnlyWhereHelmWouldReadIt(t *testing.T) {
	ownTempDir(t)
	g := newGitWorld(t, onMain)
	for _, link := range []string{"ignoring/result", "ignoring/docs/result", "reading/result", "shared/result",
		"prod.yaml"} {
		g.repo.Symlink(link, "nowhere")
	}
	g.repo.Symlink("ignoring/docs/outside", "../../../outside")
	g.repo.Symlink("borrowing/files", "../shared")
	g.repo.Commit(
		together(webChart("1.0.0").In("ignoring"), webChart("2.0.0").In("reading"), webChart("3.0.0").In("borrowing"),
			map[string]string{"ignoring/.helmignore": "/result\ndocs/\n"}),
	)
	check := func(folder string) {
		g.gets(release(gitKind, "chart: "+folder+"ignoring"), "", "web@1.0.0")
		g.refuses(
			release(gitKind, "chart: "+folder+"reading"),
			"",
			failure.ArtifactFailed,
			"reading/result",
			"symbolic link",
			".helmignore",
		)
		g.refuses(
			release(gitKind, "chart: "+folder+"borrowing"),
			"",
			failure.ArtifactFailed,
			"borrowing/files/result",
			"symbolic link",
		)
		g.refuses(
			release(
				gitKind,
				"chart: "+folder+"ignoring, ignoreMissingValuesFiles: true, valuesFiles: ["+folder+"prod.yaml]",
			),
			"",
			failure.ArtifactFailed,
			"prod.yaml",
			"symbolic link",
		)
	}
	check("")
	g.object(gitKind, "other", "spec: {url: '"+g.server+"/main', "+onMain+"}")
	g.source(gitKind, g.server+"/main", onMain+"include: [{repository: {name: other}}]")
	check("other/")
}

func TestSubchartsCountHoweverTheyBegin(t *testing.T) {
	large := string(
		Chart{Name: "db", Version: "1.0.0", Files: map[string]string{"data": strings.Repeat("0", 2<<20)}}.Archive(t),
	)
	for _, start := range []string{"", "\ufeff"} {
		w, repo := helmWorld(t, serving{}, "")
		repo.Add(Chart{Name: "web", Version: "9.0.0", Files: map[string]string{"charts/db.tgz": start + large}})
		w.gets(release(helmKind, "chart: web"), "", "web@9.0.0")
		w.opts.Limits.Chart = 1 << 20
		w.refuses(release(helmKind, "chart: web"), "", failure.ArtifactFailed, "--max-chart-size")
	}
}

func TestHelmsOwnLimitIsNamedAsHelms(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "")
	repo.Add(Chart{Name: "web", Version: "9.0.0", Files: map[string]string{"data": strings.Repeat("0", 6<<20)}})
	w.refuses(release(helmKind, "chart: web"), "", failure.ArtifactFailed, "web/data", "Helm's own")
}

func TestEndlessListingsAreCutShort(t *testing.T) {
	filler := strings.Repeat("a", 1<<20)
	registry := testserver.NewRegistry(
		t,
		serving{Wrap: intercept("/tags/list", func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Link", "<"+r.URL.Path+`?last=a>; rel="next"`)
			fmt.Fprintf(w, `{"tags": ["%s"]}`, filler)
			return true
		})},
	)
	s3 := testserver.NewS3(
		t,
		testserver.S3Options{Wrap: intercept("", func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.RawQuery == "" {
				return false
			}
			for _, err := fmt.Fprint(w, "<ListBucketResult><Name>"); err == nil; {
				_, err = fmt.Fprint(w, filler)
			}
			return true
		})},
	)
	s3.Put("charts", nil)
	w := newWorld(t)
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {semver: '*'}")
	w.refuses(release(ociKind, ""), "", failure.SourceNotReady, "larger than 32 MiB")
	w.object(bucketKind, "main", bucketAt(s3.Endpoint)+"}")
	w.refuses(release(bucketKind, "chart: web"), "", failure.SourceNotReady, "larger than 16 MiB")
}

// tripping panics where a job reads a Secret, which is outside any exchange with the source.
type tripping struct{ *world }

func (r tripping) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if _, isSecret := into.(*corev1.Secret); isSecret {
		panic("tripped")
	}
	return r.world.Get(ctx, key, into)
}

func TestAPanicFailsOneSourceAlone(t *testing.T) {
	w, _ := helmWorld(t, serving{}, "secretRef: {name: login}")
	_, _, err := Fetch(t.Context(), tripping{w}, release(helmKind, "chart: web"), "", w.opts)
	checkFailure(t, err, failure.SourceNotReady, "HelmRepository shop/main", "tripped")
}
