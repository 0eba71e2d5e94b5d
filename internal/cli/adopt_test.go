package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// A user who can only read shows that the dry run needs no write.
const readerRules = `[{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]`

func (r *rig) helm(program toolbox.Program, args ...string) {
	r.Helper()
	home := r.TempDir()
	command := exec.CommandContext(r.Context(), testenv.Program(r.T, program), args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+r.kubeconfig, "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home,
		"KUBECACHEDIR="+home)
	if out, err := command.CombinedOutput(); err != nil {
		r.Fatalf("helm %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

func TestAdoptClassifiesTheHelmCLIsReleases(t *testing.T) {
	for name, program := range map[string]toolbox.Program{"helm3": toolbox.Helm3, "helm4": toolbox.Helm4} {
		t.Run(name, func(t *testing.T) {
			r := fluxRig(t)
			messages := map[string]string{"a-same": "hi", "b-edited": "hi", "c-secret": "old-" + canary}
			for name, message := range messages {
				r.helm(program, "install", name, "app", "--repo", r.charts.URL, "--set", "message="+message)
			}
			r.create(
				secretValues("message: "+canary),
				release("a-same", "values: {message: hi}"),
				release("b-edited", "values: {message: bye}"),
				release("c-secret", fromSecret),
				release("d-new"),
				release("e-paused", "suspend: true"),
				release(
					"f-broken",
					"valuesFrom: [{kind: Secret, name: values, "+
						"valuesKey: values.yaml, targetPath: fail, literal: true}]",
				),
				"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: signed}, "+
					"spec: {interval: 1h, chart: app, sourceRef: {kind: HelmRepository, name: charts}, "+
					"verify: {provider: notation, secretRef: {name: values}}}}",
				"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: g-odd}, "+
					"spec: {interval: 1h, chartRef: {kind: HelmChart, name: signed}}}",
			)

			reader := r.as(readerRules)
			reader.helmrun("adopt", "--dry-run", "-o", "json").
				want(0, "as you may not read the one in namespace helmrun-system").
				wantColumn("releases", "verdict",
					"unchanged upgrading upgrading installing suspended error unsupported").
				wantColumn("releases", "revision", "1 1 1 0 0 0 0")
			r.helmrun("adopt", "--dry-run").
				want(0, "/a-same unchanged app@1.0.0", "~ data.message: hi -> bye", "/c-secret-app ~ data.message",
					"notation, which signs only")
			r.wantRevisions("b-edited", "deployed")

			// What was foretold comes true.
			files := join(
				release("a-same", "values: {message: hi}"),
				release("b-edited", "values: {message: bye}"),
				r.source(),
			)
			r.run(t.Context(), files, "apply", "-f", "-", "--ignore-owner").
				want(0, "/a-same adopted app@1.0.0 1", "/b-edited upgraded app@1.0.0 2")
		})
	}
}

func TestAdoptObeysThePolicyAndTheReleasesIdentity(t *testing.T) {
	r := fluxRig(t)
	r.create(release("web"))
	adopt := func() outcome { return r.helmrun("adopt", "--dry-run", "web", "--helmrun-namespace", r.namespace) }
	adopt().want(0, "helmrun is not installed in namespace", "/web installing")
	r.create(policyIn(r.namespace, "defaultServiceAccount: powerless"))
	adopt().want(0, "/web error", "system:serviceaccount:"+r.namespace+":powerless")

	other := newRig(t, testenv.Shared(t))
	other.create(policyIn(other.namespace, "misspelt: true"))
	r.helmrun("adopt", "--dry-run", "--helmrun-namespace", other.namespace).want(1, "the policy in ConfigMap")
}
