package helmrelease_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// editedChart returns a chart and its dependency, each part of which shows edit.
func editedChart(version, edit string) map[string]string {
	files := testserver.Chart{
		Name: "app", Version: version,
		Metadata: "appVersion: " + edit +
			"\ndependencies: [{name: common, version: 0.x, repository: 'file://../common'}]",
		Files: map[string]string{
			"values.yaml": "message: hello\nfallback: " + edit,
			"note.txt":    edit,
			"templates/configmap.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  message: {{ .Values.message }}
  own: ` + edit + ` {{ .Values.fallback }} {{ .Files.Get "note.txt" }} {{ .Chart.AppVersion }}
  subchart: {{ include "common.edit" . }}`,
		},
	}.In("app")
	maps.Copy(files, testserver.Chart{Name: "common", Version: "0.1.0", Files: map[string]string{
		"templates/_edit.tpl": `{{ define "common.edit" }}` + edit + `{{ end }}`,
	}}.In("common"))
	return files
}

// treeSource is a GitRepository or Bucket named main.
type treeSource struct {
	*rig
	kind, spec string
	git        *testserver.GitRepo
	put        func(files map[string]string)
}

func gitSource(r *rig) treeSource {
	repos := testserver.NewGitRepos(r.T)
	s := treeSource{rig: r, kind: "GitRepository", git: repos.Init("charts")}
	s.put = func(files map[string]string) { s.git.Commit(files) }
	s.spec = "ref: {branch: main}, url: '" + testserver.GitHTTP(r.T, repos, testserver.GitOptions{}) + "/charts'"
	s.define(s.spec)
	return s
}

func bucketSource(r *rig) treeSource {
	store := testserver.NewS3(r.T, testserver.S3Options{})
	s := treeSource{rig: r, kind: "Bucket", put: func(files map[string]string) { store.Put("charts", files) }}
	s.define("bucketName: charts, insecure: true, endpoint: '" + store.Endpoint + "'")
	return s
}

func (s treeSource) define(spec string) {
	s.Apply(fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: main}, "+
		"spec: {interval: 1h, %s}}", s.kind, spec))
}

// install makes the release web of the first edit of version 1.0.0.
func (s treeSource) install(spec ...string) {
	s.T.Helper()
	s.put(editedChart("1.0.0", "first"))
	s.Create("web", append(spec, "chart: {spec: {sourceRef: {name: main, kind: "+s.kind+"}}}")...)
	s.expect(1, "hello", "first")
}

// publish returns once the controller has seen the files.
func (s treeSource) publish(files map[string]string) {
	s.T.Helper()
	s.put(files)
	s.Request("web")
}

func (s treeSource) expect(revision int, message, edit string) {
	s.T.Helper()
	s.expectParts("web", revision, message, edit, edit)
}

func (s treeSource) expectParts(release string, revision int, message, own, subchart string) {
	s.T.Helper()
	s.AwaitRevision("web", revision)
	own = strings.TrimSpace(strings.Repeat(own+" ", 4))
	want := map[string]string{"message": message, "own": own, "subchart": subchart}
	s.Equal(fmt.Sprint("revision ", revision), s.Field("v1/ConfigMap/"+release, "data"), want)
}

func (s treeSource) chartCopies() []corev1.Secret {
	var list corev1.SecretList
	labelled := client.HasLabels{"helmrun.dev/chart-of"}
	s.Must(s.Client.List(s.T.Context(), &list, client.InNamespace(s.Namespace), labelled))
	return list.Items
}

// forgetCopies leaves the records as an earlier helmrun wrote them, and then removes further labels.
func (s treeSource) forgetCopies(labelPrefixes ...string) {
	var list corev1.SecretList
	s.Must(s.Client.List(s.T.Context(), &list, client.InNamespace(s.Namespace), client.MatchingLabels{"owner": "helm"}))
	for _, record := range list.Items {
		for _, prefix := range append(labelPrefixes, "helmrun.dev/chart-copy", "helmrun.dev/chart-location") {
			maps.DeleteFunc(record.Labels, func(label, _ string) bool { return strings.HasPrefix(label, prefix) })
		}
		s.Must(s.Client.Update(s.T.Context(), &record))
	}
	for _, secret := range s.chartCopies() {
		s.Must(s.Client.Delete(s.T.Context(), &secret))
	}
}

func (s treeSource) loseStatus() {
	// A controller that has just stopped may have a last write under way.
	s.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		hr := s.Get("web")
		hr.Status = helmv2.HelmReleaseStatus{}
		return s.Client.Status().Update(s.T.Context(), hr)
	}))
}

func TestAChartChangesOnlyWithItsVersion(t *testing.T) {
	for kind, serve := range map[string]func(*rig) treeSource{"Git": gitSource, "Bucket": bucketSource} {
		t.Run(kind, func(t *testing.T) {
			s := serve(newRig(t))
			stop := start(s.rig)
			s.install("maxHistory: 2")
			s.publish(editedChart("1.0.0", "unreleased"))
			s.Edit("web", "values: {message: two}")
			s.expect(2, "two", "first")

			stop()
			s.loseStatus()
			if s.git != nil {
				// As after a forced push, the released commit is no longer to be had.
				s.git.Git("reset", "--hard", s.git.Git("commit-tree", "HEAD^{tree}", "-m", "Begin again"))
			}
			s.Edit("web", "values: {message: three}")
			start(s.rig)
			s.expect(3, "three", "first")
			s.Request("web", "force")
			s.expect(4, "three", "first")

			s.publish(editedChart("1.1.0", "second"))
			s.expect(5, "three", "second")
			s.Equal("copies while both versions have a record", len(s.chartCopies()), 2)
			s.publish(editedChart("1.1.0", "unreleased"))
			s.Edit("web", "values: {message: six}")
			s.expect(6, "six", "second")
			copies := s.chartCopies()
			if len(copies) != 1 {
				t.Fatalf("there are %d copies", len(copies))
			}
			s.Equal("the records that own the copy", len(copies[0].OwnerReferences), 2)

			s.Edit("web", "releaseName: renamed")
			s.expectParts("renamed", 1, "six", "second", "second")
			s.Delete("web")
			s.Equal("copies after the uninstall", len(s.chartCopies()), 0)
		})
	}
}

func TestARollbackKeepsTheReleasedChart(t *testing.T) {
	s := gitSource(newRig(t))
	start(s.rig)
	s.install()
	s.publish(editedChart("1.1.0", "second"))
	s.expect(2, "hello", "second")
	s.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: previous}}")
	s.AwaitRecords("web", "1:superseded 2:superseded 3:deployed")

	s.put(editedChart("1.0.0", "unreleased"))
	s.Patch("web", "{metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}, spec: {values: {message: four}}}")
	s.expect(4, "four", "first")
}

func TestAnotherPathOrAPinnedCommitIsTakenAsItIs(t *testing.T) {
	s := gitSource(newRig(t))
	start(s.rig)
	s.install()
	fork := map[string]string{}
	for name, text := range editedChart("1.0.0", "fork") {
		fork["fork/"+name] = text
	}
	s.publish(fork)
	s.Edit("web", "chart: {spec: {chart: fork/app}}", "values: {message: two}")
	s.expect(2, "two", "fork")

	commit := s.git.Commit(map[string]string{
		"fork/common/templates/_edit.tpl": `{{ define "common.edit" }}pinned{{ end }}`,
	})
	s.Patch("web", "{metadata: {annotations: {helmrun.dev/source-revision: '"+commit+"'}}, "+
		"spec: {values: {message: three}}}")
	s.expectParts("web", 3, "three", "fork", "pinned")
}

func TestAReleasedChartLargerThanASecret(t *testing.T) {
	s := gitSource(newRig(t))
	start(s.rig)
	noise := make([]byte, 3<<19)
	_, _ = rand.Read(noise)
	s.put(map[string]string{"common/noise.bin": string(noise)})
	s.install()
	s.publish(editedChart("1.0.0", "unreleased"))
	s.Edit("web", "values: {message: two}")
	s.expect(2, "two", "first")
	s.Equal("Secrets", len(s.chartCopies()), 2)
}

// Helm's record holds all of a chart but its subcharts.
func TestWithNoCopyTheReleasedChartComesFromHelmsRecord(t *testing.T) {
	for name, damage := range map[string]func(treeSource){
		"an earlier helmrun": func(s treeSource) { s.forgetCopies() },
		"Flux": func(s treeSource) {
			s.forgetCopies("helmrun.dev/")
			s.loseStatus()
		},
		"a damaged copy": func(s treeSource) {
			secret := s.chartCopies()[0]
			secret.Data["chart"] = testserver.Tarball(s.T, editedChart("1.0.0", "damaged"))
			s.Must(s.Client.Update(s.T.Context(), &secret))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := gitSource(newRig(t))
			stop := start(s.rig)
			s.install()
			stop()
			damage(s)
			s.put(editedChart("1.0.0", "unreleased"))
			start(s.rig)
			s.Request("web")
			s.expect(1, "hello", "first")
			s.Edit("web", "values: {message: two}")
			s.expectParts("web", 2, "two", "first", "unreleased")

			s.publish(editedChart("1.0.0", "later"))
			s.Edit("web", "values: {message: three}")
			s.expectParts("web", 3, "three", "first", "unreleased")
		})
	}
}

func TestWithNoCopyAChangeOfDependenciesNeedsANewVersion(t *testing.T) {
	s := gitSource(newRig(t))
	start(s.rig)
	s.install()
	s.forgetCopies()
	files := editedChart("1.0.0", "unreleased")
	files["app/Chart.yaml"] = strings.Replace(files["app/Chart.yaml"], "0.x", "0.1.x", 1)
	s.publish(files)
	s.Edit("web", "values: {message: two}")
	s.Await("web", "Ready=False/ArtifactFailed", "dependencies", "Raise the version in Chart.yaml")
	s.Equal("records", s.Records("web"), "1:deployed")
	s.publish(editedChart("1.0.1", "second"))
	s.expect(2, "two", "second")
}

func TestOnlyAVerifiedChartStandsInForAVerifiedOne(t *testing.T) {
	s, key := gitSource(newRig(t)), signtest.NewSSHKey(t)
	start(s.rig)
	s.install()
	s.git.Env = key.GitEnv()
	s.put = func(files map[string]string) { s.git.Commit(files, "--gpg-sign") }
	s.put(editedChart("1.0.0", "unreleased"))
	s.Secret("keys", map[string][]byte{"team.sshpub": key.Public})
	s.define(s.spec + ", verify: {secretRef: {name: keys}}")
	s.Await("web", "SourceVerified=True")
	s.Edit("web", "values: {message: two}")
	s.Await("web", "Ready=False/VerificationError", "revision 1", "Raise the version in Chart.yaml")
	s.Equal("records", s.Records("web"), "1:deployed")

	s.publish(editedChart("1.1.0", "second"))
	s.expect(2, "two", "second")
	s.publish(editedChart("1.1.0", "unreleased"))
	s.Edit("web", "values: {message: three}")
	s.expect(3, "three", "second")
}
