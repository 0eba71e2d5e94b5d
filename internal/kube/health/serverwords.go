package health

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The kubelet and the scheduler tell a few things in words alone, with no reason or field for them.
// This file is the only place in the package that reads those words. They only add to an explanation.

// isAboutProbe says whether an event with the reason Unhealthy is about one kind of probe, such as "Readiness".
func isAboutProbe(event corev1.Event, probe string) bool {
	return strings.HasPrefix(event.Message, probe)
}

// withoutOutput returns the message of an event about a probe or a lifecycle hook, without what that printed.
func withoutOutput(event corev1.Event) string {
	summary, _, _ := strings.Cut(event.Message, ":")
	return summary
}

// blamesClaim says whether the scheduler's message for an unschedulable pod is about a claim.
func blamesClaim(message string) bool { return strings.Contains(message, "PersistentVolumeClaim") }

// isMissingLog says whether the kubelet has answered with an excuse in the place of a log, which it does with 200 OK.
func isMissingLog(text string) bool {
	return strings.HasPrefix(text, "unable to retrieve container logs")
}
