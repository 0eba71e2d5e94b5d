package helmrelease_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// Each case puts the release web in doubt. The orphan zz, which is looked at after it, shows that clean-up was at work.
func TestAnyDoubtDeletesNothing(t *testing.T) {
	t.Parallel()
	const inShard = "--watch-label-selector=!other"
	forceDelete := func(r *rig) { orphan(r, "web") }
	takeOver := func(values, records string) func(*rig) {
		return func(r *rig) {
			orphan(r, "web")
			path := filepath.Join(r.T.TempDir(), "web.yaml")
			r.Must(os.WriteFile(path, []byte(`#
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: {url: "`+r.Repo.URL+`"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease,
  metadata: {name: web}, spec: {interval: 1m, values: `+values+`,
  chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}}}`), 0o600))
			typed(r, "apply -f "+path, 0)
			r.Equal("records", r.Records("web"), records)
		}
	}
	for name, test := range map[string]struct {
		metadata, spec string
		// shard is the selector of the controller that deploys web, if that is another.
		shard string
		// running is done while that controller runs, and stopped once it has stopped.
		running, stopped func(*rig)
		// says is in the row of helmrun cleanup. With none, web must not be listed.
		says string
	}{
		"deleted while suspended": {says: "left on purpose", running: func(r *rig) {
			r.Edit("web", "suspend: true")
			r.Delete("web")
		}},
		"deleted with keep-resources": {says: "left on purpose",
			metadata: "annotations: {helmrun.dev/keep-resources: 'true'}", running: func(r *rig) {
				r.Delete("web")
				r.AwaitEvent("web",
					"Normal UninstallSkipped Helm release $NS/web was left as it is, "+
						"because the HelmRelease has the annotation")
			}},
		"another shard deployed it": {says: "deployed by another shard", metadata: "labels: {other: x}", shard: "other",
			stopped: forceDelete},
		"another shard's HelmRelease names it": {stopped: func(r *rig) {
			orphan(r, "web")
			r.NewNamespace().CreateWith("heir", "labels: {other: x}",
				"{releaseName: web, storageNamespace: "+r.Namespace+"}")
		}},
		"its HelmRelease has moved to another shard": {says: "moved to another shard", stopped: func(r *rig) {
			r.Patch("web", "{metadata: {labels: {other: x}}, spec: {releaseName: new}}")
			r.PatchStatus("web", "history: null")
		}},
		"its HelmRelease is suspended": {says: "is suspended", stopped: func(r *rig) {
			r.Edit("web", "{suspend: true, releaseName: new}")
			r.PatchStatus("web", "history: null")
		}},
		"only its storage has moved": {says: "still in use", stopped: func(r *rig) {
			r.Edit("web", "{storageNamespace: elsewhere, dependsOn: [{name: never}]}")
			r.PatchStatus("web", "history: null")
		}},
		"restored from another cluster's backup": {says: "another management cluster", stopped: func(r *rig) {
			orphan(r, "web")
			relabelRecord(r, "web", `{"helmrun.dev/cluster": "another"}`)
		}},
		"stamped by an earlier helmrun": {says: "does not say that its HelmRelease was in this cluster",
			stopped: forceDelete, running: func(r *rig) {
				relabelRecord(r, "web", `{"helmrun.dev/cluster": null, "helmrun.dev/shard": null}`)
				before := traces(r, "web")
				r.Equal("runs for an older stamp", r.Runs("web"), 1)
				r.Equal("the release", traces(r, "web"), before)
			}},
		"upgraded with the Helm CLI": {says: "revision 2 was made by someone else", stopped: func(r *rig) {
			orphan(r, "web")
			r.CLI(toolbox.Helm4, "upgrade", "web", "app", "--repo", r.Repo.URL, "--set=message=mine")
		}},
		"taken over by helmrun apply":          {stopped: takeOver("{message: mine}", "1:superseded 2:deployed")},
		"taken over as it is by helmrun apply": {stopped: takeOver("{}", "1:deployed")},
		"another HelmRelease has its object too": {says: "is also an object of HelmRelease $NS/heir",
			stopped: func(r *rig) {
				orphan(r, "web")
				r.Create("heir", "suspend: true")
				r.PatchStatus("heir", "inventory: {entries: [{id: $NS_web__ConfigMap, v: v1}]}")
			}},
		"it has a Namespace": {says: "may hold the objects of others", stopped: forceDelete,
			spec: "values: {objects: {a: '{apiVersion: v1, kind: Namespace, metadata: {name: $NS-more}}'}}"},
		"a run holds its lock": {says: "run by-hand holds its lock", stopped: func(r *rig) {
			orphan(r, "web")
			liveHolder(r, "helmrun.web", leaseSeconds, slowClock)
		}},
		"an object is another release's by now": {says: "ConfigMap web is not marked as its own",
			stopped: func(r *rig) {
				orphan(r, "web")
				r.Apply("{apiVersion: v1, kind: ConfigMap, " +
					"metadata: {name: web, labels: {helm.toolkit.fluxcd.io/name: heir}}}")
			}},
		"it is helmrun": {says: "it is helmrun itself", stopped: forceDelete,
			spec: `{install: {disableWait: true}, values: {objects: {self: "
{apiVersion: apps/v1, kind: Deployment, metadata: {name: helmrun-controller}, spec: {selector: {matchLabels: {a: b} },
  template: {metadata: {labels: {a: b} }, spec: {containers: [{name: a, image: registry.invalid/a}] } } } }"}}}`},
		"a record is damaged": {says: "is not a revision's number", stopped: func(r *rig) {
			orphan(r, "web")
			r.Apply("{apiVersion: v1, kind: Secret, " +
				"metadata: {name: damaged, labels: {owner: helm, name: web, version: two}}}")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			grant(r, "helmrun-runner")
			stop := start(r, inShard)
			stopOther := func() {}
			if test.shard != "" {
				stopOther = start(r, "--watch-label-selector="+test.shard)
			}
			r.CreateWith("web", test.metadata, test.spec)
			r.Create("zz")
			r.AwaitRevision("web", 1)
			r.AwaitRevision("zz", 1)
			if test.running != nil {
				test.running(r)
			}
			stop()
			stopOther()
			if test.stopped != nil {
				test.stopped(r)
			}
			orphan(r, "zz")
			before := traces(r, "web")

			stop = start(r, append(deletingOrphans, inShard)...)
			r.AwaitEvent("zz", "OrphanRemoved")
			stop()
			for _, line := range []string{"cleanup ", "cleanup --delete "} {
				if test.says == "" {
					typed(r, line+inShard, 0, "Found no orphaned releases")
				} else {
					typed(r, line+inShard, 0, "$NS/web skipped", test.says)
				}
			}
			r.Equal("the release", traces(r, "web"), before)
		})
	}
}

// noAccountVouches has a controller that watches every namespace, and so sees records outside a HelmRelease's.
func noAccountVouches(r *rig) {
	scope := []string{"--watch-namespace=", "--watch-label-selector=vouched"}
	store := r.NewNamespace()
	grant(r, "deployer")
	stop := start(r, scope...)
	r.CreateWith("web", "labels: {vouched: x}", "serviceAccountName: deployer")
	r.CreateWith("far", "labels: {vouched: x}", "{releaseName: far, storageNamespace: "+store.Namespace+"}")
	r.AwaitRevision("web", 1)
	r.AwaitRevision("far", 1)
	stop()
	orphan(r, "web", "far")
	r.Remove("v1/ServiceAccount/deployer")

	stop = start(r, append(scope, deletingOrphans...)...)
	r.AwaitEvent("far", "it is stored outside its HelmRelease's namespace")
	r.AwaitEvent(
		"web",
		"OrphanNotRemoved The orphaned Helm release $NS/web was not removed: "+
			"ServiceAccount $NS/deployer, which it was deployed as, is gone",
	)
	stop()
	r.Equal("records", r.Records("web")+" "+store.Records("far"), "1:deployed 1:deployed")
	typed(r, "cleanup --delete --watch-label-selector=vouched", 0, "$NS/web removed")
	typed(store, "cleanup --delete --watch-label-selector=vouched", 0, "/far removed")
	r.Equal("records", r.Records("web")+store.Records("far"), "")
}

func TestAFailedLookupDeletesNothing(t *testing.T) {
	r := newRig(t)
	grant(r, "helmrun-runner")
	stop := start(r)
	r.Create("web")
	r.AwaitRevision("web", 1)
	stop()
	orphan(r, "web")
	before := traces(r, "web")

	// A user who has every right in the namespace still can't see who else names the release.
	config, err := clientcmd.LoadFromFile(r.Kubeconfig)
	r.Must(err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = r.Expand(
		"system:serviceaccount:$NS:helmrun-runner",
	)
	user := *r
	user.Kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	r.Must(clientcmd.WriteToFile(*config, user.Kubeconfig))
	typed(&user, "cleanup --delete", 1, "nothing was removed", "forbidden")

	var (
		broken   atomic.Bool
		failures atomic.Int32
	)
	broken.Store(true)
	cutOff := through(r, func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if broken.Load() && request.URL.Path == "/apis/helm.toolkit.fluxcd.io/v2/helmreleases" {
				failures.Add(1)
				return nil, os.ErrDeadlineExceeded
			}
			return next.RoundTrip(request)
		})
	})
	start(cutOff, deletingOrphans...)
	testenv.Eventually(t, releasetest.Patience, func() error {
		if n := failures.Load(); n < 3 {
			return fmt.Errorf("%d lookups have failed", n)
		}
		return nil
	})
	r.Equal("the release", traces(r, "web"), before)
	broken.Store(false)
	r.AwaitRecords("web", "")
}

// anotherManagementCluster has a controller of the shared server deploy to r's.
func anotherManagementCluster(r *rig) {
	shared := testenv.Shared(r.T)
	manager := releasetest.New(r.T, releasetest.Cluster{Config: shared.Config})
	setPolicy(manager, "{}")
	kubeconfig, err := os.ReadFile(r.Kubeconfig)
	r.Must(err)
	manager.Secret("remote", map[string][]byte{"value": kubeconfig})
	grant(r, "helmrun-runner")
	stopManager, stop := start(manager), start(r)
	manager.Create(
		"web",
		"{kubeConfig: {secretRef: {name: remote}}, releaseName: web, targetNamespace: "+r.Namespace+
			", storageNamespace: "+r.Namespace+"}",
	)
	r.Create("zz")
	manager.AwaitRevision("web", 1)
	r.AwaitRevision("zz", 1)
	stopManager()
	stop()
	orphan(r, "zz")
	before := traces(r, "web")

	start(r, deletingOrphans...)
	r.AwaitEvent("zz", "OrphanRemoved")
	typed(r, "cleanup --delete", 0, "/web skipped", "Another management cluster")
	r.Equal("the release", traces(r, "web"), before)
}

func missingCRD(r *rig) {
	const crd = "apiextensions.k8s.io/v1/CustomResourceDefinition/"
	grant(r, "helmrun-runner")
	bareCRD(r, "example.test", "Widget")
	stop := start(r)
	r.Create("web")
	r.Create(
		"widget",
		`values: {objects: {widget: "{apiVersion: example.test/v1, kind: Widget, metadata: {name: a} }"}}`,
	)
	r.AwaitRevision("web", 1)
	r.AwaitRevision("widget", 1)
	stop()
	orphan(r, "widget")
	r.Remove(crd + "widgets.example.test")
	r.AwaitGone(crd + "widgets.example.test")
	awaitUnserved(r, "example.test")
	before := traces(r, "web") + traces(r, "widget")
	typed(r, "cleanup --delete", 0, "$NS/widget skipped", "its CRD may be missing")

	r.Patch("web", "metadata: {finalizers: null}")
	r.Remove(crd + "helmreleases.helm.toolkit.fluxcd.io")
	r.AwaitGone(crd + "helmreleases.helm.toolkit.fluxcd.io")
	typed(r, "cleanup --delete", 1, "nothing was removed", "does not serve HelmReleases")
	r.Equal("the releases", traces(r, "web")+traces(r, "widget"), before)
}

func awaitUnserved(r *rig, group string) {
	r.T.Helper()
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		if strings.Contains(r.CLI(toolbox.Kubectl, "api-versions"), group) {
			return fmt.Errorf("%s is still served", group)
		}
		return nil
	})
}

// bareCRD has the server store any object of a kind, with a status that anyone may write.
func bareCRD(r *rig, group, kind string) {
	r.T.Helper()
	plural := strings.ToLower(kind) + "s"
	r.Apply(
		fmt.Sprintf(
			`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s}, spec: {
  group: %[2]s, scope: Namespaced, names: {plural: %[1]s, kind: %[3]s},
  versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			plural,
			group,
			kind,
		),
	)
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		list := &metav1.PartialObjectMetadataList{
			TypeMeta: metav1.TypeMeta{APIVersion: group + "/v1", Kind: kind + "List"},
		}
		return r.Client.List(r.T.Context(), list)
	})
}

// These add and remove CRDs, and so share a server of their own, one after the other.
func TestCleanupInAClusterOfItsOwn(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testenv.Shared(t)
	server, err := testenv.Start(t.Context(), testenv.Options{CRDs: true})
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	for _, test := range []struct {
		name string
		run  func(*rig)
	}{
		{"runs are pruned", runsArePruned}, {"another management cluster", anotherManagementCluster},
		{"no account vouches for it", noAccountVouches}, {"a missing CRD", missingCRD},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
			setPolicy(r, trustAll)
			test.run(r)
		})
	}
}
