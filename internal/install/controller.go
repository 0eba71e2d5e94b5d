package install

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Controller is the Deployment of helmrun's controller, or of Flux's.
type Controller struct {
	*appsv1.Deployment
	Flux  bool
	Scope Scope
	// Image is that of the container which is the controller.
	Image   string
	Engines []string
	// Placement is JSON with the fields that choose the node of a run's pod, or empty.
	Placement string
	// SourceStatus says that it is helmrun's, and writes the status of sources.
	SourceStatus bool
}

// Scope is the HelmReleases that a controller serves. The zero Scope is all.
type Scope struct{ Namespace, Selector string }

// Has counts a selector that can't be read as matching all, so that no competing controller is overlooked.
func (s Scope) Has(object metav1.Object) bool {
	selector, err := labels.Parse(s.Selector)
	return (s.Namespace == "" || s.Namespace == object.GetNamespace()) &&
		(err != nil || selector.Matches(labels.Set(object.GetLabels())))
}

func (s Scope) String() string {
	text := "every HelmRelease"
	if s.Selector != "" {
		text += fmt.Sprintf(" that matches %q", s.Selector)
	}
	if s.Namespace != "" {
		text += " in namespace " + s.Namespace
	}
	return text
}

func (c Controller) String() string {
	if c.Flux {
		return fmt.Sprintf("Flux (Deployment %s/%s)", c.Namespace, c.Name)
	}
	return "the helmrun in namespace " + c.Namespace
}

// Version is that of the chart which made the Deployment.
func (c Controller) Version() string { return c.Labels[VersionLabel] }

// Stopped says that it is scaled to zero.
func (c Controller) Stopped() bool { return ptr.Deref(c.Spec.Replicas, 1) == 0 }

// Doing is like "serves every HelmRelease".
func (c Controller) Doing() string {
	if c.Stopped() {
		return "is scaled to zero"
	}
	return "serves " + c.Scope.String()
}

// fluxImage also matches the images of mirrors and vendors. k3s has a program of that name, which serves another API.
var (
	fluxImage = regexp.MustCompile(`(^|[/-])helm-controller([:@]|$)`)
	k3sImage  = regexp.MustCompile(`(^|/)(rancher|k3s-io)/helm-controller`)
)

func controllersIn(deployments []appsv1.Deployment) []Controller {
	var found []Controller
	for i := range deployments {
		deployment := &deployments[i]
		containers := deployment.Spec.Template.Spec.Containers
		ours := deployment.Name == ControllerName && Ours(deployment)
		main := slices.IndexFunc(containers, func(c corev1.Container) bool {
			return ours && c.Name == "controller" || fluxImage.MatchString(c.Image) && !k3sImage.MatchString(c.Image)
		})
		if main < 0 && !ours && deployment.Labels[componentLabel] != "helm-controller" {
			continue
		}
		container := containers[max(main, 0)]
		controller := Controller{Deployment: deployment, Flux: !ours, Image: container.Image}
		controller.Scope.Selector, _ = flagOf(container, "watch-label-selector")
		if ours {
			engines, _ := flagOf(container, "engines")
			controller.Engines = strings.FieldsFunc(engines, func(r rune) bool { return r == ',' })
			controller.Placement, _ = flagOf(container, "run-placement")
			controller.Scope.Namespace, _ = flagOf(container, "watch-namespace")
			sourceStatus, _ := flagOf(container, "source-status")
			controller.SourceStatus = sourceStatus == "true"
		} else if all, _ := flagOf(container, "watch-all-namespaces"); strings.EqualFold(all, "false") {
			controller.Scope.Namespace = deployment.Namespace
		}
		found = append(found, controller)
	}
	return found
}

// flagOf returns the last value that a container gives a flag.
func flagOf(container corev1.Container, name string) (value string, given bool) {
	words := slices.Concat(container.Command, container.Args)
	for i, word := range words {
		if rest, ok := strings.CutPrefix(word, "--"+name+"="); ok {
			value, given = rest, true
		} else if word == "--"+name {
			if value, given = "", true; i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
				value = words[i+1]
			}
		}
	}
	return value, given
}

// Contested returns the HelmReleases in scope that another controller serves too, if it is running.
func (s *ClusterState) Contested(scope Scope, other Controller) []string {
	var both []string
	for i := range s.Releases {
		if hr := &s.Releases[i]; !other.Stopped() && scope.Has(hr) && other.Scope.Has(hr) {
			both = append(both, hr.Namespace+"/"+hr.Name)
		}
	}
	return both
}

// SplitAdvice says how to keep another controller from the HelmReleases in scope.
func SplitAdvice(scope Scope, other Controller) string {
	key, value, ok := strings.Cut(scope.Selector, "=")
	if ok && other.Flux && !strings.ContainsAny(key+value, "=!,()") {
		return fmt.Sprintf(
			"Add '--watch-label-selector=%s notin (%s)' to the arguments of Deployment %s/%s",
			key, value, other.Namespace, other.Name,
		)
	}
	return fmt.Sprintf(
		"Give Deployment %s/%s and helmrun install opposite values of --watch-label-selector, "+
			"such as 'deployer notin (helmrun)' and %s",
		other.Namespace, other.Name, besideFlux,
	)
}

// Unready says why a Deployment has not rolled out, or returns "" if it has.
func (s *ClusterState) Unready(ctx context.Context, deployment *appsv1.Deployment) string {
	want, got := ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status
	if got.ObservedGeneration >= deployment.Generation && got.Replicas == want && got.UpdatedReplicas == want &&
		got.AvailableReplicas == want {
		return ""
	}
	for _, condition := range got.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			return condition.Message
		}
	}
	pods, err := s.podsOf(ctx, deployment)
	if err != nil {
		return err.Error()
	}
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			if waiting := container.State.Waiting; waiting != nil {
				why := fmt.Sprintf("pod %s is in %s", pod.Name, waiting.Reason)
				if waiting.Message != "" {
					why += ": " + waiting.Message
				}
				return why
			}
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Status == corev1.ConditionFalse && condition.Message != "" {
				return fmt.Sprintf("pod %s: %s", pod.Name, condition.Message)
			}
		}
	}
	return "its rollout has not finished"
}

// podsOf leaves out the pods that have ended.
func (s *ClusterState) podsOf(ctx context.Context, deployment *appsv1.Deployment) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(deployment.Spec.Selector)
	var pods corev1.PodList
	if err == nil {
		err = s.Client.List(
			ctx,
			&pods,
			client.InNamespace(deployment.Namespace),
			client.MatchingLabelsSelector{Selector: selector},
		)
	}
	if err != nil {
		return nil, fmt.Errorf("listing the pods of Deployment %s/%s: %w", deployment.Namespace, deployment.Name, err)
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	}), nil
}

// Installed returns helmrun's controller, or nil. Unlike Look, it needs only the right to read that Deployment,
// if that is in the given namespace or the usual one.
func Installed(ctx context.Context, cluster *kube.Cluster, namespace string) (*Controller, error) {
	c, err := newClient(cluster)
	if err != nil {
		return nil, err
	}
	found := appsv1.DeploymentList{Items: make([]appsv1.Deployment, 1)}
	key := client.ObjectKey{Namespace: cmp.Or(namespace, names.Namespace), Name: ControllerName}
	if err = c.Get(ctx, key, &found.Items[0]); apierrors.IsNotFound(err) && namespace == "" {
		err = c.List(ctx, &found, client.MatchingFields{"metadata.name": ControllerName})
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if controllers := controllersIn(found.Items); len(controllers) > 0 {
		return &controllers[0], nil
	}
	return nil, nil
}
