package dependson_test

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/dependson"
)

func annotated(text string) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "web", Annotations: map[string]string{dependson.Annotation: text},
	}}
}

func TestTheAnnotationAsPeopleWriteIt(t *testing.T) {
	const job, migrate = "{apiVersion: batch/v1, kind: Job, name: migrate}", "[batch/v1 Job shop/migrate ]"
	for text, want := range map[string]string{
		"- " + job:       migrate,
		"[" + job + "]":  migrate,
		"\ufeff- " + job: migrate,
		"---\n# first\n- " + job + "  # then\n\n":                        migrate,
		"  - apiVersion: batch/v1\r\n    kind: Job\r\n    name: migrate": migrate,
		`[{"apiVersion":"batch/v1","kind":"Job","name":"migrate"}]`:      migrate,
		"[]": "[]",
		"- {apiVersion: v1, kind: Secret, name: 007, namespace: no, readyExpr: true}": "[v1 Secret no/007 true]",

		"- &a " + job + "\n- {<<: *a, name: seed}": "[batch/v1 Job shop/migrate  batch/v1 Job shop/seed ]",
	} {
		objects, err := dependson.Objects(annotated(text))
		got := []string{}
		for _, o := range objects {
			got = append(got, fmt.Sprint(o.APIVersion, " ", o.Ref, " ", o.ReadyExpr))
		}
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q gives %q (%v), want %s", text, got, err, want)
		}
	}
}

func TestAMistakeInTheAnnotationStalls(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, name: migrate}"
	const undeclared = "the readyExpr of entry 1 is not valid CEL: at 1:1: undeclared reference"
	with := func(old, replacement string) string { return "- " + strings.Replace(job, old, replacement, 1) }
	for text, want := range map[string]string{
		"":                                              "it is empty",
		"# nothing\n":                                   "it is empty",
		"Job/migrate":                                   "it is not a list",
		job:                                             "it is not a list. Begin each entry with a dash",
		"- Job/migrate":                                 "entry 1 is not like {apiVersion",
		"- " + job + "\n-":                              "entry 2 has no apiVersion",
		"- " + job + "\n---\n- " + job:                  "it goes on after the end of its list",
		"[" + job + "]\n[" + job + "]":                  "it goes on after the end of its list",
		"- {kind: Job":                                  "it is not valid YAML",
		strings.Repeat("- "+job+"\n", 51):               "it has 51 entries, and may have 50 at most",
		with("name", "Name"):                            `entry 1 has the unknown field "Name"`,
		with("kind: ", "kind:"):                         `entry 1 has the unknown field "kind:Job"`,
		with("}", ", name: seed}"):                      "Give each field once",
		with(", name: migrate", ""):                     "entry 1 has no name",
		with("batch/v1", "batch"):                       `has the apiVersion "batch"`,
		with("batch/v1", "../v1"):                       `has the apiVersion "../v1"`,
		with("Job", "jobs.batch"):                       `has the kind "jobs.batch"`,
		with("migrate", "db/migrate"):                   `has the name "db/migrate"`,
		with("}", ", namespace: Shop}"):                 `has the namespace "Shop"`,
		with("}", ", readyExpr: 'a.b'}"):                undeclared,
		with("}", ", readyExpr: '1+1'}"):                "must give true or false",
		with("}", ", readyExpr: dep.a.exists(c, c.b)}"): "a value with a comma needs quotes",
	} {
		_, err := dependson.Objects(annotated(text))
		f := failure.Of(err, "")
		if f == nil || !f.Stalled || !strings.Contains(f.Message, want) ||
			!strings.HasPrefix(f.Message, "annotation helmrun.dev/depends-on: ") {
			t.Errorf("%q gives %v, want a stall with %q", text, err, want)
		}
	}
}

func TestWhichReleasesADependencyMayBe(t *testing.T) {
	hr := annotated(`
- {apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, name: cache, namespace: infra}
- {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: queue}
- {apiVersion: batch/v1, kind: Job, name: migrate}`)
	hr.Spec.DependsOn = []helmv2.DependencyReference{{Name: "db"}}
	if got := fmt.Sprint(dependson.Dependencies(hr)); got != "[shop/db shop/queue]" {
		t.Errorf("a plain HelmRelease may depend on %s", got)
	}
	hr.Name, hr.Labels = "web-eu-1", map[string]string{v1alpha1.SetLabel: "web", v1alpha1.ClusterLabel: "eu-1"}
	if got := fmt.Sprint(dependson.Dependencies(hr)); got != "[shop/db shop/db-eu-1 infra/cache-eu-1 shop/queue]" {
		t.Errorf("a set's HelmRelease may depend on %s", got)
	}
}
