package releasetest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// Get reads a HelmRelease.
func (r *Rig) Get(name string) *helmv2.HelmRelease {
	r.T.Helper()
	hr := r.stub(name)
	r.Must(r.Client.Get(r.T.Context(), client.ObjectKeyFromObject(hr), hr))
	return hr
}

// Until waits for a HelmRelease to pass a check, and returns it.
func (r *Rig) Until(name, what string, check func(*helmv2.HelmRelease) bool) *helmv2.HelmRelease {
	r.T.Helper()
	var hr *helmv2.HelmRelease
	testenv.Eventually(r.T, Patience, func() error {
		if hr = r.Get(name); check(hr) {
			return nil
		}
		text, _ := yaml.Marshal(hr.Status)
		return fmt.Errorf("waiting for %s of HelmRelease %s, generation %d:\n%s", what, name, hr.Generation, text)
	})
	return hr
}

// Await waits for a condition of the present generation, given as Type=Status or Type=Status/Reason,
// whose message holds each of the texts.
func (r *Rig) Await(name, condition string, texts ...string) *helmv2.HelmRelease {
	r.T.Helper()
	return r.Until(name, fmt.Sprintf("%s %q", condition, texts), func(hr *helmv2.HelmRelease) bool {
		return r.Has(hr, condition, texts...)
	})
}

// Has is the check of Await.
func (r *Rig) Has(hr *helmv2.HelmRelease, condition string, texts ...string) bool {
	conditionType, rest, _ := strings.Cut(condition, "=")
	state, reason, _ := strings.Cut(rest, "/")
	found := meta.FindStatusCondition(hr.Status.Conditions, conditionType)
	return found != nil && found.ObservedGeneration == hr.Generation && string(found.Status) == state &&
		cmp.Or(reason, found.Reason) == found.Reason &&
		!slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(found.Message, r.Expand(text)) })
}

// Expect is Await with no waiting.
func (r *Rig) Expect(hr *helmv2.HelmRelease, condition string, texts ...string) {
	r.T.Helper()
	if !r.Has(hr, condition, texts...) {
		r.T.Errorf("HelmRelease %s lacks %s %q: %+v", hr.Name, condition, texts, hr.Status.Conditions)
	}
}

// ExpectPlain checks that no condition is left over from a failure or a hold. Healthy comes in its own time.
func (r *Rig) ExpectPlain(hr *helmv2.HelmRelease) {
	r.T.Helper()
	var types []string
	for _, condition := range hr.Status.Conditions {
		if condition.Type != status.HealthyCondition {
			types = append(types, condition.Type)
		}
	}
	r.Equal("conditions", slices.Sorted(slices.Values(types)), "[LastRun Ready Released]")
}

// AwaitRevision waits until a HelmRelease is Ready on that revision.
func (r *Rig) AwaitRevision(name string, revision int) *helmv2.HelmRelease {
	r.T.Helper()
	return r.Await(name, "Ready=True", fmt.Sprintf(".v%d ", revision))
}

// AwaitObserved waits until the status is for the present generation.
func (r *Rig) AwaitObserved(name string) {
	r.T.Helper()
	r.Until(name, "the generation", func(hr *helmv2.HelmRelease) bool {
		return hr.Status.ObservedGeneration == hr.Generation
	})
}

// AwaitCRD waits until a CustomResourceDefinition is established. `kubectl wait` fails on one with no conditions yet.
func (r *Rig) AwaitCRD(name string) {
	r.T.Helper()
	testenv.Eventually(r.T, Patience, func() error {
		var crd apiextensionsv1.CustomResourceDefinition
		r.Must(yaml.Unmarshal([]byte(r.CLI(toolbox.Kubectl, "get", "crd", r.Expand(name), "--output=json")), &crd))
		if !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			return fmt.Errorf("CRD %s is not established: %+v", crd.Name, crd.Status.Conditions)
		}
		return nil
	})
}

// Runs returns how many runs the controller has started for a HelmRelease, once it has had another look at it.
func (r *Rig) Runs(name string) int {
	r.T.Helper()
	r.Request(name)
	return LastRun(r.Get(name)).Attempt
}

// Equal fails the test unless got prints as want does.
func (r *Rig) Equal(what string, got, want any) {
	r.T.Helper()
	if g, w := fmt.Sprint(got), r.Expand(fmt.Sprint(want)); g != w {
		r.T.Errorf("%s: got %q, want %q", what, g, w)
	}
}

// Records returns the states of a Helm release's revisions, oldest first, as in "1:superseded 2:deployed".
func (r *Rig) Records(release string) string {
	r.T.Helper()
	var list corev1.SecretList
	r.Must(r.Client.List(r.T.Context(), &list, client.InNamespace(r.Namespace), client.MatchingLabels{
		"owner": "helm",
		"name":  release,
	}))
	number := func(s corev1.Secret) int { n, _ := strconv.Atoi(s.Labels["version"]); return n }
	slices.SortFunc(list.Items, func(a, b corev1.Secret) int { return number(a) - number(b) })
	states := make([]string, len(list.Items))
	for i, record := range list.Items {
		states[i] = record.Labels["version"] + ":" + record.Labels["status"]
	}
	return strings.Join(states, " ")
}

// AwaitRecords waits until Records gives want.
func (r *Rig) AwaitRecords(release, want string) {
	r.T.Helper()
	testenv.Eventually(r.T, Patience, func() error {
		if got := r.Records(release); got != want {
			return fmt.Errorf("the records of %s are %q, not %q", release, got, want)
		}
		return nil
	})
}

// Object reads an object given as apiVersion/Kind/name, such as apps/v1/Deployment/web. It is nil if there is none.
func (r *Rig) Object(ref string) *unstructured.Unstructured {
	r.T.Helper()
	parts := strings.Split(r.Expand(ref), "/")
	last := len(parts) - 1
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(strings.Join(parts[:last-1], "/"))
	object.SetKind(parts[last-1])
	err := r.Client.Get(r.T.Context(), client.ObjectKey{Namespace: r.Namespace, Name: parts[last]}, object)
	if kube.Missing(err) {
		return nil
	}
	r.Must(err)
	return object
}

// Field reads a field of an object that must exist. It is nil if the object lacks the field.
func (r *Rig) Field(ref string, path ...string) any {
	r.T.Helper()
	object := r.Object(ref)
	if object == nil {
		r.T.Fatalf("there is no %s in namespace %s", ref, r.Namespace)
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value
}

// Message returns the value message as the chart App has applied it for a release.
func (r *Rig) Message(release string) any {
	r.T.Helper()
	return r.Field("v1/ConfigMap/"+release, "data", "message")
}

// Remove deletes an object that must exist.
func (r *Rig) Remove(ref string) {
	r.T.Helper()
	r.Field(ref)
	r.Must(r.Client.Delete(r.T.Context(), r.Object(ref)))
}

// AwaitObject waits until an object exists.
func (r *Rig) AwaitObject(ref string) {
	r.T.Helper()
	testenv.Eventually(r.T, Patience, func() error {
		if r.Object(ref) == nil {
			return fmt.Errorf("there is no %s", ref)
		}
		return nil
	})
}

// AwaitGone waits until an object does not exist.
func (r *Rig) AwaitGone(ref string) {
	r.T.Helper()
	testenv.Eventually(r.T, Patience, func() error {
		if object := r.Object(ref); object != nil {
			return fmt.Errorf("%s is still there: %v", ref, object.Object["status"])
		}
		return nil
	})
}

// Events returns a HelmRelease's events, in order, a line each: type, reason and message.
func (r *Rig) Events(name string) string {
	r.T.Helper()
	var list corev1.EventList
	r.Must(r.Client.List(r.T.Context(), &list, client.InNamespace(r.Namespace),
		client.MatchingFields{"involvedObject.kind": helmv2.HelmReleaseKind, "involvedObject.name": name}))
	var lines strings.Builder
	for _, event := range list.Items {
		fmt.Fprintln(&lines, event.Type, event.Reason, event.Message)
	}
	return lines.String()
}

// AwaitEvent waits for text to appear in Events.
func (r *Rig) AwaitEvent(name, text string) {
	r.T.Helper()
	testenv.Eventually(r.T, Patience, func() error {
		if events := r.Events(name); !strings.Contains(events, r.Expand(text)) {
			return fmt.Errorf("no event of %s has %q:\n%s", name, text, events)
		}
		return nil
	})
}

// CLI runs the real Helm or kubectl in the rig's namespace, and returns what it printed.
func (r *Rig) CLI(program toolbox.Program, args ...string) string {
	r.T.Helper()
	command := exec.CommandContext(
		r.T.Context(),
		testenv.Program(r.T, program),
		append([]string{"--namespace", r.Namespace}, args...)...)
	command.Env = append(os.Environ(), "KUBECONFIG="+r.Kubeconfig, "HOME="+r.T.TempDir())
	output, err := command.CombinedOutput()
	if err != nil {
		r.T.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}
