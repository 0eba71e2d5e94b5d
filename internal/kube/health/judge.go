package health

import (
	"context"
	"fmt"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	claimKind       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	podKind         = schema.GroupKind{Kind: "Pod"}
	secretKind      = schema.GroupKind{Kind: "Secret"}
	jobKind         = schema.GroupKind{Group: "batch", Kind: "Job"}
	daemonSetKind   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	deploymentKind  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	replicaSetKind  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

type verdict struct {
	status  status.Status
	message string
}

var (
	ready       = verdict{status.CurrentStatus, "is ready"}
	succeeded   = verdict{status.CurrentStatus, "succeeded"}
	notAwaited  = verdict{status.CurrentStatus, "is not awaited"}
	notFound    = verdict{status.NotFoundStatus, "was not found"}
	notObserved = verdict{status.InProgressStatus, "has a change that its controller has not seen yet"}
	expired     = verdict{status.NotFoundStatus, "is gone, as a finished Job is after its ttlSecondsAfterFinished"}
)

func (v verdict) of(ref Ref) State {
	return State{
		Ref:     ref,
		Status:  string(v.status),
		Ready:   v.status == status.CurrentStatus || v == expired,
		Message: v.message,
	}
}

func (v verdict) final() bool {
	return v.status == status.CurrentStatus || v.status == status.FailedStatus
}

func absent(ref Ref) verdict {
	if ref.GroupVersionKind().GroupKind() == jobKind {
		return expired
	}
	return notFound
}

// runsOnce reports whether an object has an outcome, which outlives it.
func (o Options) runsOnce(kind schema.GroupKind) bool {
	return kind == jobKind || o.Hook && kind == podKind
}

func (o Options) skips(ref Ref) bool {
	return o.Hook && !o.runsOnce(ref.GroupVersionKind().GroupKind())
}

func (c *Checker) judge(ctx context.Context, object *unstructured.Unstructured, opts Options) verdict {
	kind := object.GroupVersionKind().GroupKind()
	if rule := c.Rules.find(kind); rule != nil && !opts.Hook {
		return rule.judge(ctx, object)
	}
	paused, _, _ := unstructured.NestedBool(object.Object, "spec", "paused")
	switch {
	case kind == jobKind:
		return judgeJob(object, opts.Jobs || opts.Hook)
	case kind == podKind && opts.Hook:
		return judgeHookPod(object)
	case kind == deploymentKind && paused:
		return verdict{status.CurrentStatus, "is paused"}
	case kind == claimKind && c.awaitsFirstPod(ctx, object):
		return verdict{status.CurrentStatus, "will be bound when a pod first mounts it"}
	}
	return byKstatus(object)
}

func byKstatus(object *unstructured.Unstructured) verdict {
	result, err := status.Compute(object)
	switch {
	case err != nil:
		return verdict{status.UnknownStatus, "has a status that can't be read: " + err.Error()}
	case result.Status == status.CurrentStatus:
		return ready
	case result.Status == status.TerminatingStatus:
		return verdict{result.Status, beingDeleted(object)}
	case unobserved(object):
		return notObserved
	}
	return verdict{result.Status, word(object, result)}
}

// judgeJob looks at the outcome first. To kstatus, a running Job is Current, and one that its TTL is removing is
// Terminating whether it failed or not.
func judgeJob(job *unstructured.Unstructured, await bool) verdict {
	if _, ok := condition(job, "Complete"); ok {
		return succeeded
	}
	if why, ok := condition(job, "Failed"); ok {
		return verdict{status.FailedStatus, "failed" + aside(why)}
	}
	if !await {
		return notAwaited
	}
	if suspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend"); suspended {
		return verdict{status.InProgressStatus, "is suspended"}
	}
	return verdict{status.InProgressStatus, fmt.Sprintf("has not finished (%d active, %d succeeded, %d failed)",
		count(job, "status", "active"), count(job, "status", "succeeded"), count(job, "status", "failed"))}
}

func judgeHookPod(pod *unstructured.Unstructured) verdict {
	switch phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase"); phase {
	case "Succeeded":
		return succeeded
	case "Failed":
		return verdict{status.FailedStatus, "failed"}
	default:
		return verdict{status.InProgressStatus, "has not finished" + aside(phase)}
	}
}

// word says what kstatus found, in terms of pods where the object has them.
func word(object *unstructured.Unstructured, result *status.Result) string {
	failed := result.Status == status.FailedStatus
	var have, want int64
	switch object.GroupVersionKind().GroupKind() {
	case deploymentKind, statefulSetKind, replicaSetKind:
		have, want = count(object, "status", "readyReplicas"), count(object, "spec", "replicas")
	case daemonSetKind:
		have, want = count(object, "status", "numberReady"), count(object, "status", "desiredNumberScheduled")
	case claimKind:
		return "is not bound to a volume"
	default:
		if failed {
			return "failed" + aside(result.Message)
		}
		return "is not ready" + aside(result.Message)
	}
	switch {
	case failed:
		return fmt.Sprintf("failed%s with %d of %d pods ready", aside(result.Message), have, want)
	case have < want:
		return fmt.Sprintf("has %d of %d pods ready", have, want)
	}
	return "has not finished its rollout" + aside(result.Message)
}

func beingDeleted(object *unstructured.Unstructured) string {
	if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
		return "is being deleted, and waits for its finalizers: " + strings.Join(finalizers, ", ")
	}
	return "is being deleted"
}

func unobserved(object *unstructured.Unstructured) bool {
	observed, found, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	return found && object.GetGeneration() != 0 && observed != object.GetGeneration()
}

// condition reports whether a condition is true, with its reason and message.
func condition(object *unstructured.Unstructured, name string) (why string, holds bool) {
	parsed, err := status.GetObjectWithConditions(object.Object)
	if err != nil {
		return "", false
	}
	for _, c := range parsed.Status.Conditions {
		if c.Type == name && c.Status == "True" {
			return join(c.Reason, c.Message), true
		}
	}
	return "", false
}

func count(object *unstructured.Unstructured, path ...string) int64 {
	n, _, _ := unstructured.NestedInt64(object.Object, path...)
	return n
}

func aside(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// join joins a statement and its cause, either of which may be empty.
func join(what, why string) string {
	why = strings.Join(strings.Fields(why), " ")
	if what == "" || why == "" {
		return what + why
	}
	return what + ": " + why
}
