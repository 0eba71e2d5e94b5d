package step

import (
	"cmp"
	"os"

	"github.com/helmrun/helmrun/internal/gate"
	"github.com/helmrun/helmrun/internal/names"
)

// Plans keeps the plan of the run's HelmRelease, with the run's own rights: the release's identity may be a tenant's.
func (s *Step) Plans() gate.Store { return gate.Store{Client: s.Home.Client, Release: s.Release} }

// ThisRun names the run for a plan.
func (s *Step) ThisRun() gate.Run {
	account, _ := s.Home.Account()
	run := gate.Run{Engine: names.TektonEngine, Namespace: account.Namespace, Name: cmp.Or(s.State.Run, "(unnamed)")}
	// Argo sets it in every container.
	if os.Getenv("ARGO_CONTAINER_NAME") != "" {
		run.Engine = names.ArgoEngine
	}
	return run
}
