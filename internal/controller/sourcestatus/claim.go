package sourcestatus

import (
	"context"
	"io"
	"slices"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/policy"
)

const (
	// fluxNamespace is where Flux is installed by default.
	fluxNamespace = "flux-system"
	// finalizersIndex finds the sources that have a finalizer.
	finalizersIndex = "finalizers"

	// headStart lets a source-controller of which there is no sign put its finalizer on a new source.
	headStart = 2 * time.Second
	// longHeadStart is for one that has taken other sources of the namespace, and may be busy or restarting.
	longHeadStart = time.Minute
	// recheckInterval is how often the other sources' finalizers are looked at meanwhile. That reads only the cache.
	recheckInterval = 5 * time.Second
)

func sourceControllers() labels.Selector {
	return labels.SelectorFromSet(labels.Set{"app.kubernetes.io/component": "source-controller"})
}

func finalizersOf(object client.Object) []string { return object.GetFinalizers() }

// evidence is what the cluster shows of a source-controller, for one source.
type evidence struct {
	// finalizer says that the source has Flux's. source-controller adds it before it reports on a source.
	finalizer bool
	// deployed says that there is a Deployment of source-controller, and inScope that one of them watches the source.
	deployed, inScope bool
	// neighbours says that another source of the namespace has Flux's finalizer.
	neighbours bool
}

// claim says whether helmrun may write the status of a source that it first saw so long ago.
// If not, wait is when to ask again, or zero if only a change to the source or to a Deployment can alter the answer.
func (e evidence) claim(s *sourceObject, seenFor time.Duration) (ours bool, wait time.Duration) {
	// Its Deployment lacks the usual label, or it runs outside the cluster. So what it watches is unknown.
	isUnseen := e.neighbours && !e.deployed
	switch {
	case e.finalizer, e.inScope:
		return false, 0
	case !s.Status.isEmpty():
		return true, 0
	case isUnseen && (s.isStatic() || seenFor < longHeadStart):
		return false, recheckInterval
	case seenFor < headStart:
		return false, headStart - seenFor
	}
	return true, 0
}

func (c *Controller) gather(ctx context.Context, s *sourceObject, rules policy.Policy) (e evidence, err error) {
	e.finalizer = slices.Contains(s.Finalizers, sourcev1.SourceFinalizer)
	var deployments appsv1.DeploymentList
	if err := c.deployments.List(ctx, &deployments, client.UnsafeDisableDeepCopy); err != nil {
		return e, err
	}
	for i := range deployments.Items {
		deployment := &deployments.Items[i]
		// A tenant's Deployment must not silence the sources of other namespaces.
		at := deployment.Namespace
		counts := at == fluxNamespace || at == s.Namespace || rules.Trusts(at)
		if counts && ptr.Deref(deployment.Spec.Replicas, 1) > 0 {
			e.deployed = true
			e.inScope = e.inScope || watches(deployment, s)
		}
	}
	if e.finalizer || e.deployed || !s.Status.isEmpty() {
		return e, nil
	}
	for _, k := range c.kinds {
		list := k.newList()
		taken := client.MatchingFields{finalizersIndex: sourcev1.SourceFinalizer}
		if err := c.cache.List(ctx, list, client.InNamespace(s.Namespace), taken, client.Limit(1)); err != nil {
			return e, err
		}
		e.neighbours = e.neighbours || meta.LenList(list) > 0
	}
	return e, nil
}

// watches reads the flags of a source-controller. One that can't be read leaves no source out.
func watches(deployment *appsv1.Deployment, s *sourceObject) bool {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	allNamespaces := flags.Bool("watch-all-namespaces", true, "")
	selector := flags.String("watch-label-selector", "", "")
	for _, container := range deployment.Spec.Template.Spec.Containers {
		if flags.Parse(slices.Concat(container.Command, container.Args)) != nil {
			return true
		}
	}
	if !*allNamespaces && deployment.Namespace != s.Namespace {
		return false
	}
	parsed, err := labels.Parse(*selector)
	return err != nil || parsed.Matches(labels.Set(s.Labels))
}
