package health

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// outputReasons are those of the events in which the kubelet quotes what a container answered or printed.
var outputReasons = []string{"Unhealthy", "ProbeWarning", "FailedPostStartHook", "FailedPreStopHook"}

// secretRef is a Secret whose data a pod's containers can see.
type secretRef struct {
	name     string
	optional bool
}

func secretsOf(pod *corev1.Pod) []secretRef {
	var refs []secretRef
	add := func(name string, optional *bool) {
		if ref := (secretRef{name, optional != nil && *optional}); !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, env := range container.Env {
			if env.ValueFrom != nil && env.ValueFrom.SecretKeyRef != nil {
				add(env.ValueFrom.SecretKeyRef.Name, env.ValueFrom.SecretKeyRef.Optional)
			}
		}
		for _, from := range container.EnvFrom {
			if from.SecretRef != nil {
				add(from.SecretRef.Name, from.SecretRef.Optional)
			}
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Secret != nil {
			add(volume.Secret.SecretName, volume.Secret.Optional)
		}
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				add(source.Secret.Name, source.Secret.Optional)
			}
		}
	}
	return refs
}

// redactSecretsOf passes the data of a pod's Secrets to Redact. After an error, its output must not be quoted.
func (c *Checker) redactSecretsOf(ctx context.Context, pod *corev1.Pod) error {
	var problem error
	for _, ref := range secretsOf(pod) {
		if err := c.redactSecret(ctx, pod, ref); err != nil && problem == nil {
			problem = fmt.Errorf("it may hold values of Secret %s, which %w", ref.name, err)
		}
	}
	return problem
}

func (c *Checker) redactSecret(ctx context.Context, pod *corev1.Pod, ref secretRef) error {
	if c.Redact == nil {
		return errors.New("is not masked here")
	}
	secret, err := c.Core.CoreV1().Secrets(pod.Namespace).Get(ctx, ref.name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && ref.optional:
		return nil
	case err != nil:
		return fmt.Errorf("can't be read (%w)", err)
	}
	for _, value := range secret.Data {
		c.Redact(string(value))
	}
	if dataChangedAfter(secret, firstStart(pod)) {
		return errors.New("has changed since the pod started")
	}
	return nil
}

// firstStart returns when the earliest of the containers in a pod's status started, or zero if none has.
func firstStart(pod *corev1.Pod) time.Time {
	var starts []time.Time
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, state := range []corev1.ContainerState{container.State, container.LastTerminationState} {
			if state.Running != nil {
				starts = append(starts, state.Running.StartedAt.Time)
			}
			// A container that could not start has the Unix epoch here.
			if state.Terminated != nil && state.Terminated.StartedAt.Unix() > 0 {
				starts = append(starts, state.Terminated.StartedAt.Time)
			}
		}
	}
	if len(starts) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(starts, time.Time.Compare)
}

// dataChangedAfter says whether a container that started then may have values that the Secret no longer has.
func dataChangedAfter(secret *corev1.Secret, start time.Time) bool {
	return !start.IsZero() && slices.ContainsFunc(secret.ManagedFields, func(write metav1.ManagedFieldsEntry) bool {
		if write.Time == nil || write.FieldsV1 == nil || !write.Time.After(start) {
			return false
		}
		fields, _ := write.FieldsV1.MarshalJSON() // It is JSON already.
		return bytes.Contains(fields, []byte(`"f:data"`)) || bytes.Contains(fields, []byte(`"f:stringData"`))
	})
}

// podEvents returns a pod's events, without the output of probes and lifecycle hooks if that can't be masked.
func (c *Checker) podEvents(ctx context.Context, pod *corev1.Pod) []corev1.Event {
	events := c.events(ctx, pod)
	if !slices.ContainsFunc(events, warning) {
		return events
	}
	if err := c.redactSecretsOf(ctx, pod); err != nil {
		for i, event := range events {
			if slices.Contains(outputReasons, event.Reason) {
				events[i].Message = fmt.Sprintf("%s. Its output is not quoted, as %v", withoutOutput(event), err)
			}
		}
	}
	return events
}

// pointToLog stands in for a log that can't be masked.
func pointToLog(pod *corev1.Pod, container string, why error) string {
	return fmt.Sprintf("The log is not quoted, as %v. To read it: kubectl logs %s -c %s -n %s",
		why, pod.Name, container, pod.Namespace)
}
