package gitops_test

import (
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/gitops"
)

// fleet is a repository in one of two common shapes: a single overlay, or a Kustomization for each release.
func fleet(releases int, nested bool) layout {
	const substitute = "postBuild: {substitute: {domain: example.com}}"
	files := layout{
		"cluster/apps.yaml": kustomization(
			"apps",
			"apps",
			substitute,
			"patches:\n- target: {kind: HelmRelease}\n  patch: |\n"+
				"    {kind: HelmRelease, metadata: {name: any}, spec: {timeout: 9m}}",
		),
	}
	if nested {
		files["cluster/apps.yaml"] = kustomization("apps", "apps", giveTeam)
	}
	list := []string{"resources:"}
	for i := range releases {
		name := fmt.Sprintf("app-%04d", i)
		files["apps/"+name+"/release.yaml"] = release(
			name,
			"\n    replicaCount: 2\n    ingress:\n      enabled: true\n"+
				"      hosts:\n      - host: "+name+".${domain}\n"+
				"    resources:\n      requests: {cpu: 10m, memory: 64Mi}",
			"valuesFrom: [{kind: ConfigMap, name: "+name+"}]",
		)
		files["apps/"+name+"/kustomization.yaml"] = "resources: [release.yaml]\n" +
			"namespace: apps\nconfigurations: [../references.yaml]\n" +
			"configMapGenerator: [{name: " + name + ", literals: ['values.yaml=logLevel: info']}]\n"
		if nested {
			files["apps/"+name+"/ks.yaml"], name = kustomization(name, "apps/"+name, substitute), name+"/ks.yaml"
		}
		list = append(list, name)
	}
	files["apps/kustomization.yaml"] = strings.Join(list, "\n- ")
	files["apps/references.yaml"] = "nameReference: [{kind: ConfigMap, " +
		"fieldSpecs: [{path: spec/valuesFrom/name, kind: HelmRelease}]}]\n"
	return files
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkWalk walks the work tree as render does, and that and a revision as diff does.
// Nothing is cached between rounds.
func BenchmarkWalk(b *testing.B) {
	for _, shape := range []string{"overlay", "nested"} {
		for _, releases := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/%d", shape, releases), func(b *testing.B) {
				root := fleet(releases, shape == "nested").write(b, b.TempDir())
				git(b, root, "init")
				git(b, root, "add", ".")
				git(b, root, "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-m", "first")
				b.Run("render", func(b *testing.B) { measure(b, root, releases, "") })
				b.Run("diff", func(b *testing.B) { measure(b, root, releases, "", "HEAD") })
			})
		}
	}
}

func measure(b *testing.B, root string, releases int, revisions ...string) {
	before := processorTime()
	for b.Loop() {
		var sides sync.WaitGroup
		opts := gitops.Options{Cache: &gitops.Cache{}}
		for _, revision := range revisions {
			side := open(b, root)
			if revision != "" {
				var err error
				if side, err = side.At(revision); err != nil {
					b.Fatal(err)
				}
			}
			sides.Go(func() {
				repo, err := gitops.Walk(b.Context(), side, "cluster", opts)
				if err != nil || len(repo.Releases) != releases || len(repo.Problems) > 0 {
					b.Errorf("the walk gives %v, %v", repo, err)
				}
			})
		}
		sides.Wait()
	}
	b.ReportMetric(float64((processorTime()-before).Milliseconds())/float64(b.N), "cpu-ms/op")
}
