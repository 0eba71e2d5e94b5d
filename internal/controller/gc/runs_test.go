package gc_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/controller/gc"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
)

func TestSurplus(t *testing.T) {
	now := time.Now()
	shardA, everything := labels.SelectorFromSet(labels.Set{"shard": "a"}), labels.Everything()
	usual := gc.Retention{Succeeded: 3, Failed: 2, Selector: everything}
	sharded := gc.Retention{Succeeded: 1, Failed: 1, Selector: shardA}
	deleted := func(*helmv2.HelmRelease) *helmv2.HelmRelease { return nil }
	edited := func(edit func(*helmv2.HelmRelease)) func(*helmv2.HelmRelease) *helmv2.HelmRelease {
		return func(hr *helmv2.HelmRelease) *helmv2.HelmRelease { edit(hr); return hr }
	}
	for name, test := range map[string]struct {
		keep gc.Retention
		// runs has a letter for each attempt: S succeeded, F failed. In left, a dot is one that was pruned.
		runs, left string
		release    func(*helmv2.HelmRelease) *helmv2.HelmRelease
		run        func(*engine.Finished)
	}{
		"few runs":                   {keep: usual, runs: "SFSFS", left: "SFSFS"},
		"each outcome has its count": {keep: usual, runs: "FFFSSSSSSSSS", left: ".FF......SSS"},
		"the newest always stays":    {keep: gc.Retention{Selector: everything}, runs: "SFSF", left: "...F"},
		"all failures are kept": {keep: gc.Retention{Succeeded: 1, Failed: -1, Selector: everything},
			runs: "FSFSF", left: "F.FSF"},
		"asked to keep them": {keep: usual, runs: "FFFF", left: "FFFF", release: edited(func(hr *helmv2.HelmRelease) {
			hr.Annotations = map[string]string{names.KeepRunsAnnotation: "true"}
		})},
		"deleted": {keep: usual, runs: "SFS", left: "...", release: deleted},
		"deleted a moment ago": {keep: usual, runs: "SF", left: "SF", release: deleted,
			run: func(run *engine.Finished) { run.Ended = now.Add(-time.Second) }},
		"deleted and made again": {keep: usual, runs: "SFS", left: "...",
			release: edited(func(hr *helmv2.HelmRelease) { hr.UID = "another" })},
		"copies started by hand": {keep: usual, runs: "SFS", left: "SFS", release: deleted,
			run: func(run *engine.Finished) { run.Name += "-24567" }},
		"another shard's": {keep: sharded, runs: "SSS", left: "SSS"},
		"moved to this shard": {keep: sharded, runs: "SSS", left: "..S",
			release: edited(func(hr *helmv2.HelmRelease) { hr.Labels = map[string]string{"shard": "a"} })},
		"deleted in this shard": {keep: sharded, runs: "SS", left: "..", release: deleted,
			run: func(run *engine.Finished) { run.Shard = gc.Shard(shardA) }},
		"deleted in another": {keep: sharded, runs: "SS", left: "SS", release: deleted,
			run: func(run *engine.Finished) { run.Shard = "another" }},
	} {
		t.Run(name, func(t *testing.T) {
			hr := &helmv2.HelmRelease{
				ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "a.name-that-is-too-long-for-a-run", UID: "uid"},
			}
			var runs []engine.Finished
			for i, letter := range test.runs {
				runs = append(runs, engine.Finished{
					Name: engine.RunName(
						hr,
						i+1,
					),
					Release:   types.NamespacedName{Namespace: hr.Namespace, Name: hr.Name},
					Succeeded: letter == 'S',
					Ended:     now.Add(-time.Hour),
				})
				if test.run != nil {
					test.run(&runs[i])
				}
			}
			if test.release != nil {
				hr = test.release(hr)
			}
			left := strings.Split(test.runs, "")
			for _, run := range test.keep.Surplus(hr, runs, now) {
				left[slices.Index(runs, run)] = "."
			}
			if got := strings.Join(left, ""); got != test.left {
				t.Errorf("of %s, %s is left; want %s", test.runs, got, test.left)
			}
		})
	}
}
