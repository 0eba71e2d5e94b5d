package releasetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// Source is a source object in a rig's namespace.
type Source struct {
	Kind, Name string

	rig *Rig
}

// SourceStatus has the fields that the statuses of all kinds have in common.
type SourceStatus struct {
	ObservedGeneration     int64              `json:"observedGeneration"`
	Conditions             []metav1.Condition `json:"conditions"`
	Artifact               fluxmeta.Artifact  `json:"artifact"`
	LastHandledReconcileAt string             `json:"lastHandledReconcileAt"`
}

// Source names a source, which need not exist.
func (r *Rig) Source(kind, name string) Source { return Source{kind, name, r} }

// ApplySource applies a source. spec is the format of the inside of a flow map, to which an interval is added.
func (r *Rig) ApplySource(kind, name, spec string, args ...any) Source {
	r.T.Helper()
	r.Apply(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {interval: 10m, %s}}",
		sourcev1.GroupVersion, kind, name, fmt.Sprintf(spec, args...)))
	return r.Source(kind, name)
}

// SourcesOfEachKind serves App 1.0.0 in each way, and returns sources for them. The last is a HelmRepository of type
// oci, and the first is charts.
func (r *Rig) SourcesOfEachKind() []Source {
	r.T.Helper()
	app := r.App("1.0.0")
	registry := testserver.NewRegistry(r.T, testserver.Options{Host: r.Host})
	registry.Push("charts", app)
	repos := testserver.NewGitRepos(r.T)
	repos.Init("platform").Commit(app.In("app"))
	git := testserver.GitHTTP(r.T, repos, testserver.GitOptions{Host: r.Host})
	s3 := testserver.NewS3(r.T, testserver.S3Options{Host: r.Host, AccessKey: "access", SecretKey: "secret"})
	s3.Put("charts", app.In("app"))
	r.Secret("bucket", map[string][]byte{"accesskey": []byte("access"), "secretkey": []byte("secret")})
	return []Source{
		r.Source(sourcev1.HelmRepositoryKind, "charts"),
		// Flux 2.9's source-controller needs the provider and the timeout, which later CRDs don't fill in.
		r.ApplySource(sourcev1.OCIRepositoryKind, "app", "provider: generic, timeout: 60s, "+
			"url: 'oci://%s/charts/app', insecure: true, ref: {semver: 1.x}", registry.Address),
		r.ApplySource(sourcev1.GitRepositoryKind, "platform", "url: '%s/platform', ref: {branch: main}", git),
		r.ApplySource(sourcev1.BucketKind, "files",
			"endpoint: %q, bucketName: charts, insecure: true, secretRef: {name: bucket}", s3.Endpoint),
		r.ApplySource(sourcev1.HelmChartKind, "app", "chart: app, sourceRef: {kind: HelmRepository, name: charts}"),
		r.ApplySource(sourcev1.HelmRepositoryKind, "registry",
			"type: oci, url: 'oci://%s/charts', insecure: true", registry.Address),
	}
}

// String is as kubectl takes it.
func (s Source) String() string { return s.Kind + "/" + s.Name }

// Ref is as Rig.Object takes it.
func (s Source) Ref() string { return sourcev1.GroupVersion.String() + "/" + s.String() }

// Object reads the source.
func (s Source) Object() *unstructured.Unstructured { return s.rig.Object(s.Ref()) }

// Status reads the source's status.
func (s Source) Status() SourceStatus { return s.statusOf(s.Object()) }

func (s Source) statusOf(object *unstructured.Unstructured) (status SourceStatus) {
	s.rig.T.Helper()
	data, err := json.Marshal(object.Object["status"])
	s.rig.Must(err)
	s.rig.Must(json.Unmarshal(data, &status))
	return status
}

// Patch applies a merge patch, given in YAML.
func (s Source) Patch(patch string) {
	r := s.rig
	r.T.Helper()
	r.Must(r.Client.Patch(r.T.Context(), s.Object(), client.RawPatch(types.MergePatchType, r.toJSON(patch))))
}

// Until waits until check accepts the source.
func (s Source) Until(what string, check func(*unstructured.Unstructured, SourceStatus) bool) (status SourceStatus) {
	s.rig.T.Helper()
	testenv.Eventually(s.rig.T, Patience, func() error {
		object := s.Object()
		if status = s.statusOf(object); !check(object, status) {
			return fmt.Errorf("%s lacks %s: %+v", s, what, status)
		}
		return nil
	})
	return status
}

// Await is Rig.Await for a source.
func (s Source) Await(condition string, texts ...string) SourceStatus {
	s.rig.T.Helper()
	conditionType, rest, _ := strings.Cut(condition, "=")
	state, reason, _ := strings.Cut(rest, "/")
	return s.Until(fmt.Sprint(condition, texts), func(object *unstructured.Unstructured, status SourceStatus) bool {
		found := meta.FindStatusCondition(status.Conditions, conditionType)
		lacks := func(text string) bool { return !strings.Contains(found.Message, s.rig.Expand(text)) }
		return found != nil && found.ObservedGeneration == object.GetGeneration() && string(found.Status) == state &&
			cmp.Or(reason, found.Reason) == found.Reason && !slices.ContainsFunc(texts, lacks)
	})
}

// Request asks for a reconcile, as the flux command does, and returns the first status that says it was handled.
func (s Source) Request() SourceStatus {
	s.rig.T.Helper()
	token := time.Now().Format(time.RFC3339Nano)
	s.Patch(fmt.Sprintf("metadata: {annotations: {%s: %q}}", fluxmeta.ReconcileRequestAnnotation, token))
	return s.Until("its answer to a request", func(_ *unstructured.Unstructured, status SourceStatus) bool {
		return status.LastHandledReconcileAt == token
	})
}

// Events lists the source's events as "reporter type reason", oldest first.
func (s Source) Events() (events []string) {
	r := s.rig
	r.T.Helper()
	var list corev1.EventList
	r.Must(r.Client.List(r.T.Context(), &list, client.InNamespace(r.Namespace),
		client.MatchingFields{"involvedObject.kind": s.Kind, "involvedObject.name": s.Name}))
	for _, event := range list.Items {
		events = append(events, event.Source.Component+" "+event.Type+" "+event.Reason)
	}
	return events
}
