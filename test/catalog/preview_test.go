package catalog

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestAPullRequestIsPreviewedWithNoToken(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	fleet := func(message string) map[string]string {
		return map[string]string{"clusters/production/web.yaml": `
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository,
  metadata: {name: charts, namespace: shop}, spec: {interval: 1h, url: "` + s.Repo.URL + `"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: shop},
  spec: {interval: 1h, chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}},
    values: {message: ` + message + `}}}`}
	}
	repos := testserver.NewGitRepos(t)
	repo := repos.Init("team/fleet.git")
	base := repo.Commit(fleet("old"))
	repo.Git("checkout", "--detach")
	repo.Git("update-ref", "refs/pull/7/head", repo.Commit(fleet("new")))
	here := []string{"https://git.example.com", testserver.GitHTTP(t, repos, testserver.GitOptions{Host: s.Host})}

	// The Task has no token even where its run forgets to refuse one.
	task := s.sample(
		"task/helm-preview/pull-request",
		append(here, "automountServiceAccountToken: false", "automountServiceAccountToken: true")...)
	pipeline := s.sample("pipeline/helm-preview/pull-request", here...)
	want := "true " + base + " Changes in 1 HelmRelease. Objects: 0 added, 1 changed, 0 removed."
	s.Equal(
		"the Task's results",
		task.expect(true, "~ data.message: old -> new").of("changed", "base-commit", "summary"),
		want,
	)
	s.Equal("the Pipeline's results", pipeline.expect(true, "```diff").of("changed", "base-commit", "summary"), want)

	var pods corev1.PodList
	s.Must(s.Client.List(t.Context(), &pods, client.InNamespace(s.Namespace)))
	s.Equal("pods", len(pods.Items), 2)
	for _, pod := range pods.Items {
		for _, volume := range pod.Spec.Volumes {
			mounted := slices.ContainsFunc(
				pod.Spec.Containers[0].VolumeMounts,
				func(m corev1.VolumeMount) bool { return m.Name == volume.Name },
			)
			if mounted && (volume.Projected != nil || volume.Secret != nil) {
				t.Errorf("the step of pod %s mounts %s", pod.Name, volume.Name)
			}
		}
	}
}
