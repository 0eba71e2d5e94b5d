package helmrelease_test

import (
	"fmt"
	"runtime"
	"slices"
	"syscall"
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
	// chainTarget is how many times the requests and the CPU of a chain of 10 a chain of 100 may cost.
	chainTarget = 12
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

// cost is what a controller with the local engine has spent.
type cost struct {
	requests float64
	cpu      time.Duration
}

// addShare makes c the mean of count costs, once each has been added.
func (c *cost) addShare(other cost, count int) {
	c.requests += other.requests / float64(count)
	c.cpu += other.cpu / time.Duration(count)
}

// measure returns the cost of what work sets off. The CPU time is this process's, of which work must use little.
func measure(r *rig, log *requestLog, work func()) cost {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		r.Must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	requests := len(log.awaitQuiet(r))
	runtime.GC()
	began := cpu()
	work()
	return cost{float64(len(log.awaitQuiet(r)) - requests), cpu() - began}
}

// warmController returns the log of a controller that has done what it does only once.
func warmController(r *rig) *requestLog {
	log := startLoggingRequests(r)
	r.Create("first")
	r.Await("first", "Healthy=True")
	return log
}

// compare reports the costs of a load and of one ten times its size, and fails if they grow by more than target.
func compare(b *testing.B, what string, size int, small, large cost, target float64) {
	b.ReportMetric(0, "ns/op")
	for size, spent := range map[int]cost{size: small, 10 * size: large} {
		b.ReportMetric(spent.requests, fmt.Sprintf("%s-%d-requests", what, size))
		b.ReportMetric(spent.cpu.Seconds(), fmt.Sprintf("%s-%d-cpu-s", what, size))
	}
	requests, cpu := large.requests/small.requests, float64(large.cpu)/float64(small.cpu)
	if max(requests, cpu) > target {
		b.Errorf("ten times the %s costs %.1f times the requests (%v) and %.1f times the CPU (%s). The target is %v",
			what, requests, large.requests, cpu, large.cpu, target)
	}
}

// BenchmarkDependencyChain measures the install and then the upgrade of a chain of releases, each of which depends on
// the one before. All take values from one ConfigMap, whose edit upgrades them, and each from one of its own.
func BenchmarkDependencyChain(b *testing.B) {
	chain := func(length int) (install, upgrade cost) {
		r := benchmarkRig(b)
		log := warmController(r)
		defer log.stop()
		r.Apply(fmt.Sprintf(valuesConfigMap, "shared", "message: one"))
		for i := range length {
			r.Apply(fmt.Sprintf(valuesConfigMap, fmt.Sprint("own-", i), fmt.Sprint("link: ", i)))
		}
		await := func(revision int) {
			for i := range length {
				r.AwaitRevision(fmt.Sprint("link-", i), revision)
			}
		}
		install = measure(r, log, func() {
			dependsOn := ""
			for i := range length {
				r.Create(fmt.Sprint("link-", i), dependsOn,
					fmt.Sprintf("valuesFrom: [{kind: ConfigMap, name: shared}, {kind: ConfigMap, name: own-%d}]", i))
				dependsOn = fmt.Sprintf("dependsOn: [{name: link-%d}]", i)
			}
			await(1)
		})
		upgrade = measure(r, log, func() {
			r.Apply(fmt.Sprintf(valuesConfigMap, "shared", "message: two"))
			await(2)
		})
		for i := range length {
			r.Equal("the runs of a link", r.Runs(fmt.Sprint("link-", i)), 2)
		}
		return install, upgrade
	}
	for b.Loop() {
		// One short chain is over too soon to even out the machine's speed, so ten surround the long one.
		const shortChains = 10
		var shortInstall, shortUpgrade, longInstall, longUpgrade cost
		for i := range shortChains {
			if i == shortChains/2 {
				longInstall, longUpgrade = chain(100)
			}
			install, upgrade := chain(10)
			shortInstall.addShare(install, shortChains)
			shortUpgrade.addShare(upgrade, shortChains)
		}
		compare(b, "install", 10, shortInstall, longInstall, chainTarget)
		compare(b, "upgrade", 10, shortUpgrade, longUpgrade, chainTarget)
	}
}
