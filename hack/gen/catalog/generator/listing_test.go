package generator

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/install/catalog"
)

// What `catlin validate --versioning git` calls an error, a warning or a recommendation, and what Artifact Hub needs to
// list a package. TestEntriesAreDescribed and TestTektonAcceptsEverything check the rest.
func TestCatlinAndArtifactHubRules(t *testing.T) {
	annotations := map[string]*regexp.Regexp{
		"tekton.dev/pipelines.minVersion": regexp.MustCompile(`^\d+\.\d+\.\d+$`),
		"tekton.dev/categories":           regexp.MustCompile(`^(Deployment|Kubernetes|Security)$`),
		"tekton.dev/displayName":          regexp.MustCompile(`\S`),
		"tekton.dev/tags":                 regexp.MustCompile(`^[\w-]+(, ?[\w-]+)*$`),
		"tekton.dev/platforms":            regexp.MustCompile(`^[a-z0-9]+/[a-z0-9]+(,[a-z0-9]+/[a-z0-9]+)*$`),
		"artifacthub.io/category":         regexp.MustCompile(`^(integration-delivery|security)$`),
		"artifacthub.io/license":          regexp.MustCompile(`^Apache-2\.0$`),
	}
	for _, file := range must(catalog.Manifests(checkout)) {
		o := decode(t, must(fs.ReadFile(checkout, file)))
		dir := path.Dir(file)
		if path.Base(dir) != o.GetName() || path.Base(file) != o.GetName()+".yaml" {
			t.Errorf("%s holds %s", file, o.GetName())
		}
		for _, beside := range []string{"README.md", "../" + hubFile} {
			if _, err := fs.Stat(checkout, path.Join(dir, beside)); err != nil {
				t.Error(err)
			}
		}
		if _, err := semver.StrictNewVersion(o.GetLabels()["app.kubernetes.io/version"]); err != nil {
			t.Errorf("%s: the version label: %v", file, err)
		}
		for key, want := range annotations {
			if got := o.GetAnnotations()[key]; !want.MatchString(got) {
				t.Errorf("%s: %s is %q, want %s", file, key, got, want)
			}
		}
		for _, step := range stepsOf(t, o) {
			tag, err := name.NewTag(step.Image, name.StrictValidation)
			if err != nil || strings.EqualFold(tag.TagStr(), "latest") {
				t.Errorf("%s: step %s needs an image with a registry and a specific tag: %v", file, step.Name, err)
			}
			if slices.ContainsFunc(
				step.Env,
				func(e corev1.EnvVar) bool { return e.ValueFrom != nil && e.ValueFrom.SecretKeyRef != nil },
			) ||
				slices.ContainsFunc(step.EnvFrom, func(e corev1.EnvFromSource) bool { return e.SecretRef != nil }) {
				t.Errorf("%s: step %s has a Secret in its environment", file, step.Name)
			}
		}
	}
}
