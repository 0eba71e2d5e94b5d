package helmrelease_test

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// runsArePruned writes PipelineRuns as Tekton leaves them. The end-to-end tests have Tekton itself.
func runsArePruned(r *rig) {
	bareCRD(r, "tekton.dev", "PipelineRun")
	flags := []string{
		"--engines=tekton",
		"--watch-label-selector=!other",
		"--cleanup-interval=100ms",
		"--events-addr=http://127.0.0.1:1/",
	}
	stop := start(r, flags...)
	r.Create("live")
	live := releasetest.LastRun(r.Await("live", "LastRun=Unknown")).Name
	r.AwaitObject("tekton.dev/v1/PipelineRun/" + live)
	stop()
	shard := r.Field("tekton.dev/v1/PipelineRun/"+live, "metadata", "labels", "helmrun.dev/shard")
	r.Equal(
		"a run's variables",
		r.Field("tekton.dev/v1/PipelineRun/"+live, "spec", "taskRunTemplate", "podTemplate", "env"),
		fmt.Sprintf(
			"[map[name:HELMRUN_RUN value:%s] map[name:HELMRUN_SHARD value:%s] "+
				"map[name:HELMRUN_EVENTS_ADDR value:http://127.0.0.1:1/]]",
			live,
			shard,
		),
	)

	want := []string{live}
	put := func(name, release string, shard any, outcome string, stays bool) {
		r.Apply(
			fmt.Sprintf(
				`{apiVersion: tekton.dev/v1, kind: PipelineRun, spec: {params: [{name: helmrelease, value: $NS/%s}]},
  metadata: {name: %s, labels: {helmrun.dev/namespace: $NS, helmrun.dev/name: %[1]s, helmrun.dev/shard: "%[3]s"}},
  status: {conditions: [{type: Succeeded, status: "%s", lastTransitionTime: "2020-01-01T00:00:00Z"}]}}`,
				release,
				name,
				shard,
				outcome,
			),
		)
		if stays {
			want = append(want, name)
		}
	}
	r.Create("web", "suspend: true")
	r.CreateWith("theirs", "labels: {other: x}")
	web, theirs := r.Get("web"), r.Get("theirs")
	// In lower case are those that must go.
	for i, letter := range "sfsFFsSSS" {
		outcome := map[string]string{"S": "True", "F": "False"}[strings.ToUpper(string(letter))]
		put(engine.RunName(web, i+1), "web", shard, outcome, letter < 'a')
		put(engine.RunName(theirs, i+1), "theirs", shard, outcome, true)
	}
	put(engine.RunName(web, 1)+"-x7k2p", "web", shard, "True", true)
	put("gone-0123abcd-1", "gone", shard, "True", false)
	put("gone-0123abcd-2", "gone", shard, "Unknown", true)
	put("lost-0123abcd-1", "lost", "another", "True", true)
	slices.Sort(want)

	served := metricsAddress(r)
	stop = start(r, append(flags, "--metrics-addr="+served)...)
	check := func() error {
		list := &metav1.PartialObjectMetadataList{
			TypeMeta: metav1.TypeMeta{APIVersion: "tekton.dev/v1", Kind: "PipelineRunList"},
		}
		r.Must(r.Client.List(r.T.Context(), list, client.InNamespace(r.Namespace)))
		var left []string
		for _, run := range list.Items {
			left = append(left, run.Name)
		}
		if !slices.Equal(left, want) {
			return fmt.Errorf("the runs are\n%q, want\n%q", left, want)
		}
		return nil
	}
	testenv.Eventually(r.T, releasetest.Patience, check)
	awaitMetrics(r, served, `helmrun_cleanup_errors_total{kind="run"} 0`, "helmrun_runs_live 1")
	stop()
	r.Must(check())
	orphan(r, "web", "theirs", "live")
}
