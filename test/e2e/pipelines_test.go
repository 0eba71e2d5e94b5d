package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// pipelineRun is a PipelineRun in helmrun's namespace.
type pipelineRun struct {
	*rig
	name string
}

func lastRun(r *rig, hr *helmv2.HelmRelease) pipelineRun {
	return pipelineRun{r.In(names.Namespace), releasetest.LastRun(hr).Name}
}

// byHand starts a Pipeline for a HelmRelease as an operator would. params are further name: value pairs.
func byHand(r *rig, run, pipeline, release string, params ...string) pipelineRun {
	r.T.Helper()
	p := pipelineRun{r.In(names.Namespace), r.Namespace + "-" + run}
	list := fmt.Sprintf("{name: helmrelease, value: %s/%s}", r.Namespace, release)
	for _, param := range params {
		name, value, _ := strings.Cut(param, ": ")
		list += fmt.Sprintf(", {name: %s, value: %q}", name, value)
	}
	p.Apply(fmt.Sprintf(`{apiVersion: tekton.dev/v1, kind: PipelineRun, metadata: {name: %s},
  spec: {pipelineRef: {name: %s}, params: [%s], taskRunTemplate: {serviceAccountName: helmrun-runner}}}`, p.name,
		pipeline, list))
	return p
}

func (p pipelineRun) ref() string { return "tekton.dev/v1/PipelineRun/" + p.name }

// end waits for the run to end, and returns whether it succeeded and its results.
func (p pipelineRun) end() (bool, map[string]any) {
	p.T.Helper()
	testenv.Eventually(p.T, releasetest.Patience, func() error {
		if p.Field(p.ref(), "status", "completionTime") == nil {
			return fmt.Errorf("%s has not ended: %v", p.name, p.Field(p.ref(), "status", "conditions"))
		}
		return nil
	})
	results := map[string]any{}
	list, _ := p.Field(p.ref(), "status", "results").([]any)
	for _, item := range list {
		result, _ := item.(map[string]any)
		results[fmt.Sprint(result["name"])] = result["value"]
	}
	return strings.Contains(fmt.Sprint(p.Field(p.ref(), "status", "conditions")), "status:True"), results
}

func (p pipelineRun) log() string {
	p.T.Helper()
	return p.CLI(toolbox.Kubectl, "logs", "--all-containers", "--tail=-1", "--selector=tekton.dev/pipelineRun="+p.name)
}

func (p pipelineRun) expect(succeeds bool, texts ...string) map[string]any {
	p.T.Helper()
	succeeded, results := p.end()
	log := p.log()
	if succeeded != succeeds {
		p.T.Errorf("success of %s is %t:\n%s", p.name, succeeded, log)
	}
	for _, text := range texts {
		if !strings.Contains(log, text) {
			p.T.Errorf("the log of %s lacks %q:\n%s", p.name, text, log)
		}
	}
	return results
}

func TestARunHasLabelsResultsAndALog(t *testing.T) {
	onTekton(t, func(r *rig) {
		secret := func(password string) string {
			return object(
				"secret",
				"{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: "+password+"}}",
			)
		}
		// The API server warns of a repeated variable.
		const odd = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: odd}, spec: {replicas: 0,
			selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
			spec: {containers: [{name: app, image: app, env: [{name: A, value: a}, {name: A, value: b}]}]}}}}`
		r.Create("web", secret("first-canary"), object("odd", odd))
		run := lastRun(r, r.AwaitRevision("web", 1))
		results := run.expect(
			true,
			"chart     app@1.0.0",
			"3 added",
			"hides previous definition",
			"ready     ConfigMap "+r.Namespace+"/web",
			"Ready=True",
		)
		r.Equal(
			"results",
			[]any{results["action"], results["changed"], results["revision"], results["chart-version"]},
			"[install true 1 1.0.0]",
		)
		r.Equal("digest", strings.HasPrefix(fmt.Sprint(results["chart-digest"]), "sha256:"), true)
		pods := run.CLI(
			toolbox.Kubectl,
			"get",
			"pods",
			"-o=name",
			"--selector=helmrun.dev/name=web,helmrun.dev/namespace="+r.Namespace,
		)
		r.Equal("pods with our labels", strings.Count(pods, "\n"), 1)

		r.Edit("web", secret("second-canary"), "{values: {message: goodbye, objects: {odd: null}}}")
		run = lastRun(r, r.AwaitRevision("web", 2))
		run.expect(true, "against revision 1", "data.message", "hello", "goodbye", "password")
		if log := run.log(); strings.Contains(log, "canary") {
			r.T.Errorf("the diff shows a Secret's data:\n%s", log)
		}
	})
}

func TestValuesFromASecretStayOutOfARun(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		var told strings.Builder
		collect := func(hr *helmv2.HelmRelease, succeeds bool, texts ...string) {
			run := lastRun(r, hr)
			run.expect(succeeds, texts...)
			fmt.Fprint(&told, run.log(), run.Object(run.ref()), hr.Status.Conditions, r.Events("web"))
		}
		r.Secret("private", map[string][]byte{"values.yaml": []byte("message: first-canary")})
		r.Create("web", "valuesFrom: [{kind: Secret, name: private}]")
		collect(r.AwaitRevision("web", 1), true)
		r.Secret("private", map[string][]byte{"values.yaml": []byte("message: second-canary")})
		collect(r.AwaitRevision("web", 2), true, "data.message (hidden)")
		r.Edit("web", object("leak", `{{ printf "%s %s" .Values.message (b64enc .Values.message) | fail }}`))
		collect(r.Await("web", "Ready=False/UpgradeFailed", "***"), false)

		for _, canary := range []string{"first-canary", "second-canary",
			base64.StdEncoding.EncodeToString([]byte("second-canary"))} {
			if strings.Contains(told.String(), canary) {
				r.T.Errorf("%s appears in:\n%s", canary, &told)
			}
		}
	})
}

func TestRunsStartedByHand(t *testing.T) {
	onTekton(t, func(r *rig) {
		r.CreateWith("web", "annotations: {helmrun.dev/engine: local}", "chart: {spec: {version: 1.x}}")
		r.Create("waiting", "dependsOn: [{name: absent}]")
		r.AwaitRevision("web", 1)
		unchanged := byHand(r, "unchanged", names.ReleasePipeline, "web")
		outside := byHand(r, "outside", names.ReleasePipeline, "web", "source-revision: 2.0.0")
		early := byHand(r, "early", names.ReleasePipeline, "waiting")
		refused := byHand(r, "refused", names.UninstallPipeline, "web")
		results := unchanged.expect(true, "up to date")
		r.Equal("results", []any{results["action"], results["changed"], results["revision"]}, "[none false 1]")
		outside.expect(false, "2.0.0", "1.x")
		early.expect(false, "absent' does not exist")
		refused.expect(false, "neither deleted nor suspended")
		r.Expect(r.Get("web"), "Ready=True")

		// The controller's view of the source is older than this run's, and must not undo it.
		r.Repo.Add(r.App("1.1.0"))
		byHand(r, "newer", names.ReleasePipeline, "web").expect(true, "app@1.1.0")
		r.AwaitEvent("web", "UpgradeSucceeded")
		r.Edit("web", "timeout: 1m")
		r.Equal("the controller's runs", releasetest.LastRun(r.AwaitRevision("web", 2)).Attempt, 1)

		r.Edit("web", "suspend: true")
		suspended := byHand(r, "suspended", names.ReleasePipeline, "web")
		byHand(r, "removal", names.UninstallPipeline, "web").expect(true, "Helm uninstall succeeded")
		suspended.expect(false, "is suspended")
		r.Equal("records", r.Records("web"), "")
		r.Edit("web", "suspend: false")
		r.AwaitRevision("web", 1)
	})
}

func TestARunThatDiesHasAnOutcome(t *testing.T) {
	testenv.Slow(t)
	for name, kill := range map[string]func(pipelineRun){
		"cancelled": func(p pipelineRun) {
			p.CLI(toolbox.Kubectl, "patch", "pipelinerun", p.name, "--type=merge", "-p",
				`{"spec": {"status": "Cancelled"}}`)
		},
		"deleted": func(p pipelineRun) { p.Remove(p.ref()) },
		"pod deleted": func(p pipelineRun) {
			p.CLI(toolbox.Kubectl, "delete", "pods", "--wait=false", "--selector=tekton.dev/pipelineRun="+p.name)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onTekton(t, func(r *rig) {
				r.Create("web", `healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "has(data.open)"}]`)
				r.AwaitRecords("web", "1:pending-install")
				r.AwaitObject("v1/ConfigMap/web")
				run := lastRun(r, r.Get("web"))
				kill(run)
				// For a pod that is deleted, Tekton may start another in the same run.
				if name != "pod deleted" {
					r.AwaitEvent("web", "Warning RunFailed Run "+run.name+" failed")
				}

				r.AwaitRecords("web", "1:failed 2:pending-install")
				r.CLI(toolbox.Kubectl, "patch", "configmap", "web", "-p", `{"data": {"open": "now"}}`)
				hr := r.Await("web", "Ready=True/InstallSucceeded", "web.v2")
				r.Equal("retries spent", hr.Status.InstallFailures, 0)
			})
		})
	}
}

func TestATeamsOwnPipeline(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		ours := strings.NewReplacer("release-and-smoke-test", r.Namespace, "your-task", r.Namespace)
		pipeline := func(check string) {
			r.In(names.Namespace).Apply(ours.Replace(manual.Examples(t, 1)[0].Text + `---
apiVersion: tekton.dev/v1
kind: Task
metadata: {name: your-task}
spec:
  steps:
    - name: check
      image: $IMAGE
      command: [sh, -c, "` + check + `"]
      securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false,
        capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
`))
		}
		r.CreateWith("web", "annotations: {helmrun.dev/pipeline: $NS}")
		r.Await("web", "Ready=False/RunFailed", r.Namespace, "not found")

		pipeline("exit 7")
		r.Request("web")
		hr := r.Await("web", "Ready=False/RunFailed", "task smoke", "code 7")
		r.Expect(hr, "Released=True/InstallSucceeded")

		pipeline("true")
		r.Request("web")
		r.Expect(r.AwaitRevision("web", 1), "LastRun=True/Succeeded")
		r.In(names.Namespace).Remove("tekton.dev/v1/Pipeline/" + r.Namespace)
		r.In(names.Namespace).Remove("tekton.dev/v1/Task/" + r.Namespace)
	})
}
