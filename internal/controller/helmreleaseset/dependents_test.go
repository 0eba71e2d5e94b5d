package helmreleaseset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// otherSet has the waves canary and prod, with release names of its own.
func otherSet(name, metadata, spec, prod string) string {
	targets := wave("canary") + ", " + wave("prod", prod)
	return fmt.Sprintf("{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: %s}, spec: "+
		"{template: {metadata: {%s}, spec: {interval: 10m, %s, %s}}, targets: [%s]}}",
		name, metadata, fromRepository, spec, strings.ReplaceAll(targets, "releaseName: ", "releaseName: "+name+"-"))
}

func TestASetDependsOnAnotherClusterByCluster(t *testing.T) {
	testenv.Slow(t)
	const waits = "Ready=False/DependencyNotReady"
	for form, dependency := range map[string]struct{ metadata, spec string }{
		"spec": {spec: "dependsOn: [{name: db}], "},
		"annotation": {metadata: "annotations: {helmrun.dev/depends-on: " +
			"'[{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, name: db}]'}"},
	} {
		t.Run(form, func(t *testing.T) {
			r := newRig(t)
			r.start()
			r.join("canary")
			r.join("prod")
			db := func(message string) {
				r.Apply(otherSet("db", "", "values: {message: "+message+"}", "requireApproval: true"))
			}
			web := func(message string) {
				r.Apply(otherSet("web", dependency.metadata, dependency.spec+"values: {message: "+message+"}", ""))
			}
			messages := func() []any {
				return []any{r.Message("db-canary"), r.Message("web-canary"),
					r.Message("db-prod"), r.Message("web-prod")}
			}

			web("first")
			r.AwaitObject(child + "web-canary")
			r.Await("web-canary", waits, "'$NS/db'", "HelmRelease for cluster canary yet")
			db("first")
			r.AwaitObject(child + "web-prod")
			r.Await("web-prod", waits, "HelmRelease for cluster prod yet")
			r.helmrun(0, "approve db --yes --wave prod")
			r.await("Ready=True")
			r.Equal("messages", messages(), "[first first first first]")
			if form == "annotation" {
				return
			}

			// db-prod is Ready all along, but on what db is about to replace.
			db("second")
			web("second")
			r.Await("web-prod", waits, "'$NS/db-prod' has a change of its HelmReleaseSet to take up first")
			r.Equal("messages", messages(), "[second second first first]")
			r.helmrun(0, "approve db --yes --wave prod")
			r.await("Ready=True")
			r.Equal("messages", messages(), "[second second second second]")
		})
	}
}

func TestAMistakeInATemplatesDependenciesIsRefused(t *testing.T) {
	r := newRig(t)
	r.start()
	r.join("canary")
	r.Apply(otherSet("web", "annotations: {helmrun.dev/depends-on: db}", "values: {}", ""))
	r.await("Accepted=False", "spec.template.metadata.annotations", "helmrun.dev/depends-on: it is not a list")
}
