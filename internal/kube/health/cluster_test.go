package health_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// patience bounds waits that should end by themselves.
const patience = 30 * time.Second

const (
	podSpec   = "{restartPolicy: Never, containers: [{name: app, image: web}]}"
	configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: config}}"
	pod       = "{apiVersion: v1, kind: Pod, metadata: {name: web-1, labels: {app: web}}, spec: " + podSpec + "}"
	job       = "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, " +
		"spec: {ttlSecondsAfterFinished: 0, template: {spec: " + podSpec + "}}}"
	claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}"
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  spec: {replicas: 2, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: web}]}}}}`

	available = `{observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2,
  conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}`
	jobComplete = `{startTime: "2026-01-01T00:00:00Z", completionTime: "2026-01-01T00:00:01Z", succeeded: 1,
  conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}`
	jobFailed = `{startTime: "2026-01-01T00:00:00Z", failed: 1,
  conditions: [{type: FailureTarget, status: "True", reason: BackoffLimitExceeded},
    {type: Failed, status: "True", reason: BackoffLimitExceeded}]}`
)

// cluster is a namespace on a real API server. No controller runs there, so tests write each status themselves.
type cluster struct {
	*health.Checker

	t         *testing.T
	config    *rest.Config
	namespace string
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	config := rest.CopyConfig(testenv.Shared(t).Config)
	config.QPS = -1
	c := &cluster{t: t, config: config, namespace: testenv.Namespace(t, config), Checker: checker(config)}
	c.create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")
	return c
}

func checker(config *rest.Config) *health.Checker {
	core := kubernetes.NewForConfigOrDie(config)
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(core.Discovery()))
	return &health.Checker{Dynamic: dynamic.NewForConfigOrDie(config), Core: core, Mapper: mapper}
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) parse(text string) (*unstructured.Unstructured, health.Ref) {
	c.t.Helper()
	objects, err := manifest.Objects(text)
	c.must(err)
	return objects[0], health.Ref{
		APIVersion: objects[0].GetAPIVersion(),
		Kind:       objects[0].GetKind(),
		Namespace:  c.namespace,
		Name:       objects[0].GetName(),
	}
}

func (c *cluster) ref(text string) health.Ref {
	_, ref := c.parse(text)
	return ref
}

func (c *cluster) resource(ref health.Ref) dynamic.ResourceInterface {
	c.t.Helper()
	object := metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}
	mapping, err := c.Mapper.RESTMapping(object.GroupVersionKind().GroupKind())
	c.must(err)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return c.Dynamic.Resource(mapping.Resource)
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(c.namespace)
}

func (c *cluster) create(text string) (health.Ref, types.UID) {
	c.t.Helper()
	object, ref := c.parse(text)
	created, err := c.resource(ref).Create(c.t.Context(), object, metav1.CreateOptions{})
	c.must(err)
	return ref, created.GetUID()
}

// add creates an object, with a status if one is given.
func (c *cluster) add(text, status string) health.Ref {
	c.t.Helper()
	ref, _ := c.create(text)
	if status != "" {
		c.status(ref, status)
	}
	return ref
}

func (c *cluster) patch(ref health.Ref, patch string, subresources ...string) {
	c.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	c.must(err)
	_, err = c.resource(ref).
		Patch(c.t.Context(), ref.Name, types.MergePatchType, data, metav1.PatchOptions{}, subresources...)
	c.must(err)
}

func (c *cluster) status(ref health.Ref, status string) {
	c.t.Helper()
	c.patch(ref, "{status: "+status+"}", "status")
}

func (c *cluster) remove(ref health.Ref) {
	c.t.Helper()
	c.must(
		c.resource(ref).
			Delete(c.t.Context(), ref.Name,
				metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}),
	)
}

func (c *cluster) event(about health.Ref, fields string) {
	c.t.Helper()
	object, err := c.resource(about).Get(c.t.Context(), about.Name, metav1.GetOptions{})
	c.must(err)
	c.create("{apiVersion: v1, kind: Event, metadata: {generateName: e-}, type: Warning, " + fields +
		", involvedObject: {fieldPath: 'spec.containers{app}', namespace: " + c.namespace + ", uid: " +
		string(object.GetUID()) + "}}")
}

// as returns a Checker that has the given verbs on workloads in this namespace, and no other right.
func (c *cluster) as(verbs string) *health.Checker {
	c.t.Helper()
	c.create(
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant}, " +
			"rules: [{apiGroups: [apps, batch], resources: ['*'], verbs: [" + verbs + "]}]}",
	)
	c.create(
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant}, " +
			"roleRef: {kind: Role, name: tenant}, subjects: [{kind: User, name: tenant}]}",
	)
	config := rest.CopyConfig(c.config)
	config.Impersonate.UserName = "tenant"
	tenant := checker(config)
	testenv.Eventually(c.t, patience, func() error {
		review, err := tenant.Core.AuthorizationV1().
			SelfSubjectAccessReviews().
			Create(c.t.Context(), &authorizationv1.SelfSubjectAccessReview{
				Spec: authorizationv1.SelfSubjectAccessReviewSpec{
					ResourceAttributes: &authorizationv1.ResourceAttributes{
						Namespace: c.namespace, Verb: "get", Group: "apps", Resource: "deployments",
					},
				},
			}, metav1.CreateOptions{})
		if err == nil && !review.Status.Allowed {
			return errors.New("the binding is not in force yet")
		}
		return err
	})
	return tenant
}

type interceptor func(next http.RoundTripper, request *http.Request) (*http.Response, error)

type intercepted struct {
	next http.RoundTripper
	by   interceptor
}

func (i intercepted) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.Contains(request.URL.Path, "/namespaces/") { // discovery
		return i.next.RoundTrip(request)
	}
	return i.by(i.next, request)
}

// through returns a Checker whose requests for objects pass through by.
func (c *cluster) through(by interceptor) *health.Checker {
	config := rest.CopyConfig(c.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return intercepted{next, by} })
	return checker(config)
}

func isWatch(request *http.Request) bool { return request.URL.Query().Get("watch") == "true" }

func (c *cluster) context() context.Context {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	c.t.Cleanup(cancel)
	return ctx
}

// steps returns a Progress function that takes the next step each time that it is called. Its test fails if a wait
// ends before the last step.
func (c *cluster) steps(steps ...func(unready []health.State)) func([]health.State) {
	c.t.Cleanup(func() {
		if len(steps) > 0 {
			c.t.Errorf("the wait ended %d steps early", len(steps))
		}
	})
	return func(unready []health.State) {
		if len(steps) > 0 {
			step := steps[0]
			steps = steps[1:]
			step(unready)
		}
	}
}

// expect checks for an error with the given text, or for none if that is empty.
func (c *cluster) expect(err error, want string) {
	c.t.Helper()
	want = strings.ReplaceAll(want, "NS", c.namespace)
	if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
		c.t.Errorf("got %v, want %q", err, want)
	}
}
