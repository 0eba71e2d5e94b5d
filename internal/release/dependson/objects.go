package dependson

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// ObjectError says that an object of Annotation is not ready.
type ObjectError struct {
	// Ref has no namespace if its kind is known to have none.
	Ref kube.Ref
	// Why goes on from the object's name.
	Why string
	// Failed says that the object has given up, as a Job does.
	Failed bool
	// Unserved says that the cluster lacks the object's kind.
	Unserved bool
	// Unreadable says that the cluster has refused the request, or not answered it.
	Unreadable bool

	// cluster is the connection that it was read through.
	cluster  *kube.Cluster
	resource schema.GroupVersionResource
	// version is the resourceVersion that was judged, or "" if there is no such object.
	version string
}

func (e *ObjectError) Error() string { return fmt.Sprintf("dependency %s %s", e.Ref, e.Why) }

func (e *ObjectError) because(format string, args ...any) error {
	e.Why = fmt.Sprintf(format, args...)
	return failure.New(failure.DependencyNotReady, "%w", e)
}

// CheckObjects returns an error for the first object of hr's annotation that is not ready.
// connect is called only if there is one to read, and must return hr's cluster as hr's identity.
func CheckObjects(ctx context.Context, hr *helmv2.HelmRelease, connect func() (*kube.Cluster, error)) error {
	objects, err := Objects(hr)
	objects = slices.DeleteFunc(objects, func(o Object) bool { return o.isByCluster(hr) })
	if err != nil || len(objects) == 0 {
		return err
	}
	cluster, err := connect()
	if err != nil {
		return err
	}
	for _, o := range objects {
		if err := o.Check(ctx, cluster, hr); err != nil {
			return err
		}
	}
	return nil
}

// Check reads the object, and returns nil if it is ready. An error that time may mend holds an ObjectError.
func (o Object) Check(ctx context.Context, cluster *kube.Cluster, hr *helmv2.HelmRelease) error {
	state := &ObjectError{Ref: o.Ref, cluster: cluster}
	live, served, err := state.read(ctx)
	switch {
	case err != nil:
		state.Unreadable = true
		return state.because("can't be read as the release's identity: %v", err)
	case served.misspelt != "":
		return failure.Stall(failure.ReconcileError, "annotation %s: %s has no kind %s. Write %s",
			Annotation, o.APIVersion, o.Kind, served.misspelt)
	case served.resource == nil:
		state.Unserved = true
		return state.because("is of a kind that the cluster does not serve as %s yet. "+
			"Install its CRD, or correct %s", o.APIVersion, Annotation)
	case live == nil:
		return state.because("does not exist. Create it, or correct %s", Annotation)
	}
	state.version = live.GetResourceVersion()
	if o.rule == nil && served.hasStatus && live.Object["status"] == nil {
		// kstatus would call it ready in the moment before its controller first looks at it.
		return state.because("has no status yet. If nothing writes one, give its entry in %s a readyExpr", Annotation)
	}
	return o.judge(ctx, hr, live, state)
}

// CheckAgainst is Check for an object that is in no cluster.
func (o Object) CheckAgainst(ctx context.Context, hr *helmv2.HelmRelease, object *unstructured.Unstructured) error {
	return o.judge(ctx, hr, object, &ObjectError{Ref: o.Ref})
}

func (o Object) judge(
	ctx context.Context, hr *helmv2.HelmRelease, live *unstructured.Unstructured, state *ObjectError,
) error {
	if o.rule == nil {
		verdict := health.OfDependency(live)
		if verdict.Ready {
			return nil
		}
		state.Failed = verdict.Failed()
		return state.because("%s", verdict.Message)
	}
	ready, err := evaluate(ctx, o.rule, hr, live)
	if err != nil && o.ID().GroupKind == secretKind {
		return state.because("is not ready: its readyExpr gives an error, " +
			"which is not shown as it may quote the Secret")
	}
	if why := objection(ready, err); why != "" {
		return state.because("%s", why)
	}
	return nil
}

// read returns a nil object if there is none. It notes where the object is to be watched.
func (e *ObjectError) read(ctx context.Context) (*unstructured.Unstructured, servedKind, error) {
	kind := e.Ref.GroupVersionKind()
	served, err := discover(ctx, e.cluster, kind)
	if err != nil || served.resource == nil {
		return nil, served, err
	}
	e.resource = kind.GroupVersion().WithResource(served.resource.Name)
	if !served.resource.Namespaced {
		e.Ref.Namespace = ""
	}
	objects, err := dynamic.NewForConfigAndClient(e.cluster.Config, e.cluster.HTTP)
	if err != nil {
		return nil, served, err
	}
	live, err := objects.Resource(e.resource).Namespace(e.Ref.Namespace).Get(ctx, e.Ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, served, nil
	}
	return live, served, err
}

// servedKind is what a cluster says of a kind.
type servedKind struct {
	// resource is nil if the cluster does not serve the kind.
	resource  *metav1.APIResource
	hasStatus bool
	// misspelt is the kind that was meant by a plural, or by a name in the wrong case.
	misspelt string
}

// discover asks the cluster each time. A RESTMapper knows no subresources, and remembers a CRD that has been deleted.
func discover(ctx context.Context, cluster *kube.Cluster, kind schema.GroupVersionKind) (servedKind, error) {
	var served servedKind
	server, err := cluster.Discovery()
	if err != nil {
		return served, err
	}
	root := "/apis"
	if kind.Group == "" {
		root = "/api"
	}
	var list metav1.APIResourceList
	err = server.RESTClient().Get().AbsPath(root, kind.Group, kind.Version).Do(ctx).Into(&list)
	if err != nil && !apierrors.IsNotFound(err) {
		return served, err
	}
	for _, resource := range list.APIResources {
		switch {
		case strings.Contains(resource.Name, "/"):
		case resource.Kind == kind.Kind:
			isStatus := func(other metav1.APIResource) bool { return other.Name == resource.Name+"/status" }
			return servedKind{resource: &resource, hasStatus: slices.ContainsFunc(list.APIResources, isStatus)}, nil
		case strings.EqualFold(resource.Kind, kind.Kind) || strings.EqualFold(resource.Name, kind.Kind):
			served.misspelt = resource.Kind
		}
	}
	return served, nil
}
