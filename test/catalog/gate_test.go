package catalog

import (
	"fmt"
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// newGatedSpace has a HelmRelease that the controller leaves to runs by hand, since it can't run that engine.
func newGatedSpace(t *testing.T) *space {
	t.Helper()
	s := newSpace(t)
	s.Apply(s.read("tasks/rbac/helm-reconciler.yaml"))
	s.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: planner},
  roleRef: {kind: ClusterRole, name: helmrun-planner}, subjects: [{kind: ServiceAccount, name: helm-deployer}]}`)
	s.CreateWith("web", "annotations: {helmrun.dev/engine: by-hand}")
	return s
}

func TestAGatedRunByHand(t *testing.T) {
	s := newGatedSpace(t)
	started := s.sample("pipeline/helm-release-gated/approval", "shop/web", s.Namespace+"/web")
	plans := approval.Store{Client: s.Client, Release: s.Get("web")}
	var offered *v1alpha1.ReleasePlan
	testenv.Eventually(t, 2*releasetest.Patience, func() (err error) {
		if offered, err = plans.Get(t.Context()); err == nil && offered == nil {
			err = fmt.Errorf("%s has made no plan", started.name)
		}
		return err
	})
	s.Repo.Add(s.App("1.1.0"))
	_, err := plans.Decide(t.Context(), offered.ID(), v1alpha1.PlanDecision{Decision: v1alpha1.PlanApproved})
	s.Must(err)
	change := offered.Spec.Change
	s.Equal(
		"results",
		started.expect(true, "was approved").of("action", "chart-version", "chart-digest", "values-digest", "plan"),
		fmt.Sprint("install 1.0.0 ", change.ArchiveDigest, " ", change.ValuesDigest, " ", offered.ID()),
	)
	s.Equal("records", s.Records("web"), "1:deployed")

	s.Edit("web", "chart: {spec: {version: 1.0.0}}")
	idle := s.sample("pipeline/helm-release-gated/approval", "shop/web", s.Namespace+"/web").
		expect(true, "nothing to approve", "Skipped: 1")
	s.Equal("results with nothing to change", idle.of("action", "revision", "plan"), "none 1 none")
}

func TestAPolicyInPlaceOfAPerson(t *testing.T) {
	testenv.Slow(t)
	s := newGatedSpace(t)
	s.install("Task", "helm-plan")
	s.install("Task", "helm-apply")
	s.sample("task/helm-plan/policy", "shop/web", s.Namespace+"/web", "busybox:1.37", s.Image).
		expect(true, "are those of plan")
	s.Equal("records", s.Records("web"), "1:deployed")
}

func TestPromotingADigestWhoseTagMoves(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	production := s.NewNamespace()
	production.Apply(s.read("tasks/rbac/helm-deployer.yaml"))
	production.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: promoter},
  roleRef: {kind: Role, name: helm-deployer}, subjects: [{kind: ServiceAccount, name: helm-deployer, namespace: ` +
		s.Namespace + `}]}`)
	chart := func(message string) testserver.Chart {
		return testserver.Chart{Name: "podinfo", Version: "6.1.0", Files: map[string]string{
			"templates/configmap.yaml": "{apiVersion: v1, kind: ConfigMap, " +
				"metadata: {name: podinfo}, data: {message: " + message + "}}",
		}}
	}
	registry := testserver.NewRegistry(t, testserver.Options{Host: s.Host})
	digest := registry.Push("charts", chart("tested"))

	started := s.sample(
		"pipeline/helm-promote/promote",
		privateRegistry,
		"oci://"+registry.Address,
		"value: staging}",
		"value: "+s.Namespace+"}\n    - {name: plain-http, value: 'true'}",
		"value: production}",
		"value: "+production.Namespace+"}",
	)
	s.AwaitObject("v1/ConfigMap/podinfo")
	registry.Push("charts", chart("untested"))
	s.Equal("results", started.expect(true).of("chart-version", "chart-digest", "revision"), "6.1.0 "+digest+" 1")
	s.Equal("production's message", production.Message("podinfo"), "tested")
}
