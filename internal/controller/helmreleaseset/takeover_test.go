package helmreleaseset_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// storedSet is a set in testdata/COMMIT, as that commit's controller left it. Its name is also its namespace's.
type storedSet struct {
	commit, name string
	// arrange takes the set on from its first revision. helmrun runs the command of that commit.
	arrange func(r rig, helmrun func(line string))
	// ready is the condition that it has then.
	ready string
}

var storedSets = []storedSet{
	{"dffee3b", "awaiting-approval", func(r rig, _ func(string)) {
		r.Apply(storedSpec("1.1.0", "", "requireApproval: true"))
	}, "Ready=Unknown/AwaitingApproval"},
	{"dffee3b", "soaking", soakWithApproval, "Ready=Unknown/Soaking"},
	{"dffee3b", "failed", func(r rig, _ func(string)) {
		r.Apply(storedSpec("1.2.0", "", ""))
		r.Await("web-canary", "Stalled=True")
	}, "Ready=False/RolloutFailed"},
	{"dffee3b", "held", func(r rig, helmrun func(string)) {
		r.Apply(storedSpec("1.1.0", "", ""))
		r.awaitComplete()
		helmrun("rollback web")
	}, "Ready=False/Held"},
	// This commit has snapshots of values, and still keeps each HelmRelease's record in an annotation.
	{"88c96b2", "soaking-with-snapshots", soakWithApproval, "Ready=Unknown/Soaking"},
}

func soakWithApproval(r rig, helmrun func(string)) {
	r.Apply(storedSpec("1.1.0", "soak: 99999h", "requireApproval: true"))
	r.await("Ready=Unknown/Soaking")
	helmrun("approve web --yes --wave prod")
}

func storedSpec(version, canary, prod string) string {
	template := strings.Replace(fromRepository, "chart: app", "chart: app, version: "+version, 1) + valuesFrom
	return setYAML(template, wave("canary", "requireClusters: true", canary), wave("prod", prod))
}

func (s storedSet) path() string { return filepath.Join("testdata", s.commit, s.name+".json") }

// rig has the set's namespace, clusters and charts. Each chart has a ConfigMap, and 1.2.0 also an invalid Service.
// The stored pins are digests of these very archives, which another version of Go would compress differently.
func (s storedSet) rig(t *testing.T, server *testenv.Server) rig {
	cluster := releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig}
	r := rig{releasetest.Connect(t, cluster).In(s.name)}
	r.Must(r.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}))
	r.Repo = testserver.NewHelmRepository(t, testserver.Options{})
	for _, version := range []string{"1.0.0", "1.1.0", "1.2.0"} {
		archive, err := os.ReadFile(filepath.Join("testdata", "charts", "app-"+version+".tgz"))
		r.Must(err)
		r.Repo.AddArchive("app", version, archive)
	}
	r.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, " +
		"spec: {interval: 10m, url: '" + r.Repo.URL + "'}}")
	r.policy("{}")
	r.join("canary")
	r.join("prod")
	return r
}

// TestWriteStoredSets rewrites a commit's fixtures, given its programs in a folder such as $HELMRUN_DFFEE3B_BIN.
func TestWriteStoredSets(t *testing.T) {
	for _, stored := range storedSets {
		t.Run(stored.name, func(t *testing.T) {
			variable := "HELMRUN_" + strings.ToUpper(stored.commit) + "_BIN"
			bin := os.Getenv(variable)
			if bin == "" {
				t.Skip(variable + " is not set")
			}
			t.Parallel()
			r := stored.rig(t, testenv.Shared(t))
			command := func(program, line string) *exec.Cmd {
				cmd := exec.CommandContext(t.Context(), filepath.Join(bin, program), strings.Fields(r.Expand(line))...)
				cmd.Env = append(os.Environ(), "KUBECONFIG="+r.Kubeconfig)
				return cmd
			}
			controller := command("helmrun-controller",
				"--namespace $NS --watch-namespace $NS --engines=local "+
					"--health-addr=0 --metrics-addr=0 --health-poll=2s")
			r.Must(controller.Start())
			// The end of the test's context kills it.
			t.Cleanup(func() { _ = controller.Wait() })
			r.setMessage("settings", "first")
			r.setPassword("first-password")
			r.Apply(storedSpec("1.0.0", "", ""))
			r.awaitComplete()
			stored.arrange(r, func(line string) { r.Must(command("helmrun", line+" -n $NS").Run()) })
			r.await(stored.ready)

			var objects []*unstructured.Unstructured
			const kinds = "configmaps,secrets,helmreleasesets,controllerrevisions,helmreleases"
			for _, object := range decodeList(r, []byte(r.CLI(toolbox.Kubectl, "get", kinds, "-o", "json"))) {
				// The kubeconfigs are of this server alone.
				if object.GetName() != "helmrun-policy" && object.GetLabels()["wave"] == "" {
					objects = append(objects, object)
				}
			}
			list := map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}
			data, err := json.MarshalIndent(list, "", " ")
			r.Must(err)
			r.Must(os.WriteFile(stored.path(), append(data, '\n'), 0o600))
		})
	}
}

func decodeList(r rig, data []byte) []*unstructured.Unstructured {
	var list unstructured.UnstructuredList
	r.Must(list.UnmarshalJSON(data))
	objects := make([]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
	}
	return objects
}

// load creates the stored objects, and returns the set as it was stored.
// For an upgrade in place, their generations, statuses and references to each other are made what they were.
// For a restore they have none of that: the references are to UIDs that are no more, or are dropped.
func (s storedSet) load(r rig, inPlace bool) *v1alpha1.HelmReleaseSet {
	data, err := os.ReadFile(s.path())
	r.Must(err)
	objects := decodeList(r, data)
	// Owners come first, and Helm's records have the UID of their HelmRelease.
	order := []string{"HelmReleaseSet", "ControllerRevision", "HelmRelease", "ConfigMap", "Secret"}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
		return slices.Index(order, a.GetKind()) - slices.Index(order, b.GetKind())
	})
	set := &v1alpha1.HelmReleaseSet{}
	r.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(objects[0].Object, set))
	var newUIDs []string
	for _, stored := range objects {
		text, err := stored.MarshalJSON()
		r.Must(err)
		object := &unstructured.Unstructured{}
		r.Must(object.UnmarshalJSON([]byte(strings.NewReplacer(newUIDs...).Replace(string(text)))))
		object.SetUID("")
		object.SetResourceVersion("")
		delete(object.Object, "status")
		if !inPlace && object.GetName() != "web-prod" {
			object.SetOwnerReferences(nil)
		}
		if !inPlace || stored.Object["status"] == nil {
			r.Must(r.Client.Create(r.T.Context(), object))
			continue
		}
		createAtGeneration(r, object, stored.GetGeneration())
		object.Object["status"] = stored.Object["status"]
		r.Must(r.Client.Status().Update(r.T.Context(), object))
		newUIDs = append(newUIDs, string(stored.GetUID()), string(object.GetUID()))
	}
	return set
}

// createAtGeneration turns spec.suspend on and off, so that it ends up off in the given generation.
func createAtGeneration(r rig, object *unstructured.Unstructured, generation int64) {
	for next := int64(1); next <= generation; next++ {
		unstructured.RemoveNestedField(object.Object, "spec", "suspend")
		if (generation-next)%2 == 1 {
			r.Must(unstructured.SetNestedField(object.Object, true, "spec", "suspend"))
		}
		if next == 1 {
			r.Must(r.Client.Create(r.T.Context(), object))
		} else {
			r.Must(r.Client.Update(r.T.Context(), object))
		}
	}
}

func TestASetOfAnEarlierVersionIsTakenOver(t *testing.T) {
	t.Parallel()
	for _, stored := range storedSets {
		t.Run(stored.name, func(t *testing.T) {
			t.Parallel()
			stored.takeOver(stored.rig(t, testenv.Shared(t)), true)
		})
	}
}

func TestASetOfAnEarlierVersionIsRestoredFromABackup(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testenv.Shared(t)
	// The namespaces have the same names as in the takeover.
	server, err := testenv.Start(t.Context(), testenv.Options{CRDs: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	for _, stored := range storedSets {
		t.Run(stored.name, func(t *testing.T) {
			t.Parallel()
			stored.takeOver(stored.rig(t, server), false)
		})
	}
}

func (s storedSet) takeOver(r rig, inPlace bool) {
	was := s.load(r, inPlace)
	state := func() []string {
		revision := func(hr helmv2.HelmRelease) string {
			return fmt.Sprint(hr.Labels[v1alpha1.RevisionLabel], "/", hr.Generation)
		}
		hold := r.set().Annotations[v1alpha1.HoldAnnotation]
		canary := r.Records("canary")
		if s.name == "failed" && !inPlace {
			// A HelmRelease counts its failures in its status, so one that has lost that may try again.
			canary, _, _ = strings.Cut(canary, " 3:failed")
		}
		return []string{r.children(revision), canary, r.Records("prod"), r.storedRevisions(), hold}
	}
	before := state()
	r.start()
	for _, name := range []string{"web-canary", "web-prod"} {
		r.Until(name, "its snapshots, and no record", func(hr *helmv2.HelmRelease) bool {
			return hr.Annotations["helmrun.dev/values-snapshots"] != "" && metav1.IsControlledBy(hr, r.set()) &&
				hr.Annotations["helmrun.dev/set-record"] == ""
		})
		r.Request(name)
	}
	r.helmrun(0, "reconcile web")
	r.eventually("the set's answer", func() string {
		return fmt.Sprint(r.set().Status.LastHandledReconcileAt != "")
	}, "true")
	set := r.await(s.ready, was.Status.Revision)
	r.Equal("HelmReleases, records, revisions and the hold", state(), before)
	r.Equal("the latest revision", set.Status.LatestRevision, was.Status.LatestRevision)
	if inPlace {
		r.Equal("waves and history",
			asYAML(r, set.Status.Waves, set.Status.History), asYAML(r, was.Status.Waves, was.Status.History))
	}
	r.Equal("snapshots", r.snapshots(),
		"<ConfigMap map[values.yaml:message: first], Secret map[password:first-password]>")

	// From here on its values go through the waves too, and lift no hold.
	r.setMessage("settings", "second")
	r.eventually("a new revision", func() string {
		return fmt.Sprint(r.set().Status.LatestRevision != was.Status.LatestRevision)
	}, "true")
	r.await(s.ready)
	r.rerun("prod")
	r.Equal("prod", []any{r.Message("prod"), r.installed("prod")}, "[first 1.0.0]")
}

func asYAML(r rig, values ...any) string {
	text, err := yaml.Marshal(values)
	r.Must(err)
	return string(text)
}

func TestARestoredSetKeepsItsSnapshots(t *testing.T) {
	r := newRig(t)
	stop := r.start()
	r.join("canary")
	r.join("prod")
	r.setMessage("settings", "first")
	r.setPassword("first-password")
	r.Apply(setYAML(fromRepository+valuesFrom, wave("canary"), wave("prod")))
	first := r.await("Ready=True").Status.Revision
	r.Apply(setYAML(fromRepository+valuesFrom, wave("canary"), wave("prod", "requireApproval: true")))
	r.setPassword("second-password")
	second := r.awaitNewRevision(first, "Ready=Unknown/AwaitingApproval")
	stop()

	state := func() []string {
		return []string{r.snapshots(), r.Records("canary"), r.Records("prod"), r.applied("prod")}
	}
	before := state()
	const kinds = "configmaps,secrets,controllerrevisions,helmreleases,helmreleasesets"
	for _, object := range decodeList(r, []byte(r.CLI(toolbox.Kubectl, "get", kinds, "-o", "json"))) {
		if len(object.GetFinalizers()) > 0 {
			object.SetFinalizers(nil)
			r.Must(r.Client.Update(t.Context(), object))
		}
		r.Must(r.Client.Delete(t.Context(), object))
		object.SetOwnerReferences(nil)
		object.SetUID("")
		object.SetResourceVersion("")
		delete(object.Object, "status")
		r.Must(r.Client.Create(t.Context(), object))
	}
	r.start()
	r.await("Ready=Unknown/AwaitingApproval", second)
	r.Await("web-prod", "Ready=True")
	r.Equal("snapshots, records and prod's values", state(), before)

	r.Remove(theSet)
	r.AwaitGone(theSet)
	r.Equal("snapshots after the set is gone", r.snapshots(), "<>")
}
