package check

import "strings"

// Tekton names the image that it failed to pull only in a condition's message.
// This file is the only place in the package that reads another program's words.

// failedToPull says whether a TaskRun's condition tells of a failed pull of that image.
func failedToPull(condition map[string]any, image string) bool {
	message, _ := condition["message"].(string)
	return condition["reason"] == "TaskRunImagePullFailed" && strings.Contains(message, image)
}
