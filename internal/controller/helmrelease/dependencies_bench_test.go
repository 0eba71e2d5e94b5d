package helmrelease_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const (
	// startTarget is the longest that a release may take to start once its dependency is ready.
	startTarget = 2 * time.Second
	// chainTarget is how many times the requests of a chain of 10 a chain of 100 may cost.
	chainTarget = 11
)

func benchmarkRig(b *testing.B) *rig {
	server := testenv.Shared(b)
	r := releasetest.New(b, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
	setPolicy(r, trustAll)
	return r
}

// BenchmarkDependencyStart times from the write that makes an object ready to the creation of the release's ReleaseRun.
func BenchmarkDependencyStart(b *testing.B) {
	for _, load := range []struct {
		name, entry, object string
		ready               func(r *rig, name string)
	}{
		{"Job", onJob("%s"), releasetest.Job("%s"), (*rig).CompleteJob},
		{
			"custom resource", "apiVersion: $NS.test/v1, kind: Database, name: %s",
			"{apiVersion: $NS.test/v1, kind: Database, metadata: {name: %s}}",
			func(r *rig, name string) { r.SetReady("$NS.test/v1/Database/"+name, true) },
		},
	} {
		b.Run(load.name, func(b *testing.B) {
			r := benchmarkRig(b)
			r.Apply(releasetest.DatabaseCRD)
			start(r)
			var times []time.Duration
			for b.Loop() {
				name := fmt.Sprint("web-", len(times))
				r.CreateWith(name, dependingOn(fmt.Sprintf(load.entry, name)))
				r.Await(name, awaitsDependency, "does not exist")
				r.Apply(fmt.Sprintf(load.object, name))
				r.Await(name, awaitsDependency, name+" has no")
				runs, err := r.Client.Watch(b.Context(), &v1alpha1.ReleaseRunList{}, client.InNamespace(r.Namespace),
					client.MatchingLabels{names.RunNameLabel: name},
					&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
				r.Must(err)
				began := time.Now()
				load.ready(r, name)
				<-runs.ResultChan()
				times = append(times, time.Since(began))
				runs.Stop()
				r.AwaitRevision(name, 1)
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(times[len(times)/2].Milliseconds()), "median-ms")
			b.ReportMetric(float64(slices.Max(times).Milliseconds()), "worst-ms")
			if slices.Max(times) > startTarget {
				b.Errorf("a release took %s to start, and the target is %s", slices.Max(times), startTarget)
			}
		})
	}
}

// BenchmarkDependencyChain counts the controller's requests to install and then upgrade a chain of releases,
// each of which depends on the one before. All take their values from one ConfigMap.
func BenchmarkDependencyChain(b *testing.B) {
	count := func(length int) (install, upgrade float64) {
		r := benchmarkRig(b)
		log := startLoggingRequests(r)
		deploy := func(revision int) float64 {
			before := len(log.matching(""))
			r.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, "+
				"data: {values.yaml: 'message: v%d'}}", revision))
			for i := range length {
				dependsOn := fmt.Sprintf("dependsOn: [{name: link-%d}]", i-1)
				if i == 0 {
					dependsOn = ""
				}
				if revision == 1 {
					r.Create(fmt.Sprint("link-", i), dependsOn, "valuesFrom: [{kind: ConfigMap, name: values}]")
				}
			}
			for i := range length {
				r.AwaitRevision(fmt.Sprint("link-", i), revision)
			}
			r.Await(fmt.Sprint("link-", length-1), "Healthy=True", fmt.Sprintf("Revision %d:", revision))
			return float64(len(log.matching("")) - before)
		}
		// What the controller asks when it starts is no part of a chain's cost.
		r.Create("first")
		r.Await("first", "Healthy=True")
		return deploy(1), deploy(2)
	}
	for b.Loop() {
		shortInstall, shortUpgrade := count(10)
		longInstall, longUpgrade := count(100)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(shortInstall, "install-10")
		b.ReportMetric(longInstall, "install-100")
		b.ReportMetric(shortUpgrade, "upgrade-10")
		b.ReportMetric(longUpgrade, "upgrade-100")
		if ratio := max(longInstall/shortInstall, longUpgrade/shortUpgrade); ratio > chainTarget {
			b.Errorf("a chain of 100 costs %.1f times the requests of one of 10, and the target is %d",
				ratio, chainTarget)
		}
	}
}
