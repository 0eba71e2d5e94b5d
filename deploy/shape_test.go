package deploy_test

import (
	"slices"
	"testing"
)

func TestTheShapeOfRunsReachesTheController(t *testing.T) {
	args := controllerPod(t, render(t, "--set=runner.shape=compact")).Spec.Containers[0].Args
	if !slices.Contains(args, "--run-shape=compact") {
		t.Errorf("the controller's arguments are %q", args)
	}
}
