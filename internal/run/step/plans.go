package step

import (
	"cmp"
	"os"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
)

// Plans keeps the plan of the run's HelmRelease, with the run's own rights: the release's identity may be a tenant's.
func (s *Step) Plans() approval.Store {
	return approval.Store{Client: s.Home.Client, Release: s.Release}
}

// ThisRun names the run for a plan.
func (s *Step) ThisRun() v1alpha1.PlanRun {
	account, _ := s.Home.Account()
	run := v1alpha1.PlanRun{
		Engine:    names.TektonEngine,
		Namespace: account.Namespace,
		Name:      cmp.Or(s.State.Run, "(unnamed)"),
	}
	// Argo sets it in every container.
	if os.Getenv("ARGO_CONTAINER_NAME") != "" {
		run.Engine = names.ArgoEngine
	}
	return run
}
