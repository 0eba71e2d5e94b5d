package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
)

const pullFix = "See that the nodes reach the registry under that name. If it wants credentials, " +
	"name their Secret in the value imagePullSecrets"

var pullFailures = []string{
	"ErrImagePull",
	"ImagePullBackOff",
	"InvalidImageName",
	"ErrImageNeverPull",
	"RegistryUnavailable",
}

func (c *checker) images(ctx context.Context) error {
	if err := c.pullSecrets(ctx); err != nil {
		return err
	}
	steps, err := c.stepsImage(ctx)
	if err != nil {
		return err
	}
	var pods corev1.PodList
	if err := c.Client.List(ctx, &pods, client.InNamespace(c.Namespace)); err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	for _, image := range []struct{ whose, ref string }{{"the controller's", c.Own.Image}, {"the steps'", steps}} {
		pulled, problem := pullsOf(image.ref, pods.Items...)
		switch {
		case image.ref == "":
		case problem != "":
			c.fail(pullFix, "%s image can't be pulled: %s", image.whose, problem)
		case image.ref == steps && c.opts.Pull:
			return c.pull(ctx, steps)
		case pulled:
			c.add(OK, "", "a node has pulled %s image", image.whose)
		case image.ref == steps:
			return c.failedTaskRuns(ctx, steps)
		default:
			c.warn("See the check of the controller", "no node has pulled %s", image.ref)
		}
	}
	return nil
}

func (c *checker) pullSecrets(ctx context.Context) error {
	for _, name := range []string{install.ControllerName, names.RunnerAccount} {
		var account corev1.ServiceAccount
		key := client.ObjectKey{Namespace: c.Namespace, Name: name}
		if err := c.Client.Get(ctx, key, &account); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the account %s: %w", name, err)
		}
		for _, ref := range account.ImagePullSecrets {
			if secret, err := c.Metadata(
				ctx,
				corev1.SchemeGroupVersion.WithKind("Secret"),
				c.Namespace,
				ref.Name,
			); err != nil {
				return err
			} else if secret == nil {
				c.fail(fmt.Sprintf("kubectl create secret docker-registry %s -n %s ...", ref.Name, c.Namespace),
					"the account %s pulls with Secret %s, which does not exist", name, ref.Name)
			}
		}
	}
	return nil
}

// stepsImage returns "" if no engine needs it, or the catalog has none.
func (c *checker) stepsImage(ctx context.Context) (string, error) {
	if !slices.ContainsFunc(c.Own.Engines, func(name string) bool { return c.Engine(name) != nil }) {
		return "", nil
	}
	image, err := c.StepsImage(ctx)
	if image == catalog.PlaceholderImage {
		c.fail(
			c.install()+" --registry HOST[:PORT][/PREFIX]",
			"the catalog was applied with its placeholder, %s, for the steps' image",
			image,
		)
		return "", nil
	}
	return image, err
}

// pullsOf says whether any of the pods has got the image, and why one that is waiting for it has not.
func pullsOf(image string, pods ...corev1.Pod) (pulled bool, problem string) {
	for _, pod := range pods {
		for _, state := range pod.Status.ContainerStatuses {
			if !slices.ContainsFunc(
				pod.Spec.Containers,
				func(c corev1.Container) bool { return c.Name == state.Name && c.Image == image },
			) {
				continue
			}
			if waiting := state.State.Waiting; waiting != nil && slices.Contains(pullFailures, waiting.Reason) {
				problem = fmt.Sprintf("pod %s is in %s: %s", pod.Name, waiting.Reason, waiting.Message)
			}
			pulled = pulled || state.ImageID != ""
		}
	}
	return pulled, problem
}

// failedTaskRuns looks where Tekton notes a failed pull, since it deletes the pod.
func (c *checker) failedTaskRuns(ctx context.Context, image string) error {
	runs, err := c.List(
		ctx,
		c.Engine(names.TektonEngine).Run.GroupVersion().WithKind("TaskRun"),
		client.InNamespace(c.Namespace),
	)
	if err != nil {
		return err
	}
	for _, run := range runs {
		status, _ := run.Object["status"].(map[string]any)
		conditions, _ := status["conditions"].([]any)
		for _, item := range conditions {
			condition, _ := item.(map[string]any)
			if failedToPull(condition, image) {
				c.fail(
					pullFix+". To try it again: helmrun check --pull",
					"the steps' image can't be pulled: TaskRun %s: %s",
					run.GetName(), condition["message"],
				)
				return nil
			}
		}
	}
	c.add(OK, "", "no pod has needed the steps' image yet. To try it: helmrun check --pull")
	return nil
}

// pull starts a pod that only prints a step's help, with the runner's pull secrets and none of its rights.
func (c *checker) pull(ctx context.Context, image string) error {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, GenerateName: "helmrun-check-"},
		Spec: corev1.PodSpec{
			ServiceAccountName:           names.RunnerAccount,
			AutomountServiceAccountToken: new(false),
			EnableServiceLinks:           new(false),
			RestartPolicy:                corev1.RestartPolicyNever,
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:   new(true),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{
				{
					Name:            "pull",
					Image:           image,
					ImagePullPolicy: corev1.PullAlways,
					Command:         []string{"/usr/local/bin/status", "--help"},
					SecurityContext: &corev1.SecurityContext{
						AllowPrivilegeEscalation: new(false),
						Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					},
				},
			},
		},
	}
	// It goes where runs go, and asks for resources in case a quota demands that.
	var place engine.Placement
	if err := yaml.Unmarshal([]byte(c.Own.Placement), &place); err != nil {
		return fmt.Errorf("reading the controller's --run-placement: %w", err)
	}
	pod.Labels, pod.Annotations = place.PodLabels(), place.PodAnnotations()
	pod.Spec.NodeSelector, pod.Spec.Tolerations = place.PodNodeSelector(), place.Tolerations
	pod.Spec.Affinity, pod.Spec.PriorityClassName = place.Affinity, place.PriorityClassName
	size := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("100m"),
		corev1.ResourceMemory: resource.MustParse("128Mi"),
	}
	pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: size, Limits: size}
	if err := c.Client.Create(ctx, pod); err != nil {
		return fmt.Errorf("starting a pod to pull the steps' image: %w", err)
	}
	var problem string
	err := wait.PollUntilContextTimeout(
		ctx,
		200*time.Millisecond,
		c.opts.PullTimeout,
		true,
		func(context.Context) (bool, error) {
			err := c.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)
			_, problem = pullsOf(image, *pod)
			return problem != "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed, err
		},
	)
	switch {
	case problem != "":
		c.fail(pullFix, "the steps' image can't be pulled: %s", problem)
	case err != nil:
		c.fail(
			fmt.Sprintf("See why: kubectl events -n %s --for pod/%s", c.Namespace, pod.Name),
			"a pod with the steps' image did not run within %s: %v",
			c.opts.PullTimeout, err,
		)
	case pod.Status.Phase == corev1.PodFailed:
		c.fail(
			"Install images that are built for the nodes' architecture",
			"the steps' image was pulled, but does not run on node %s",
			pod.Spec.NodeName,
		)
	default:
		c.add(OK, "", "node %s has pulled and run the steps' image", pod.Spec.NodeName)
	}
	return client.IgnoreNotFound(c.Client.Delete(context.WithoutCancel(ctx), pod))
}
