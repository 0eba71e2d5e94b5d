package cli_test

import (
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/install/ownchart"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/platform/version"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// site is a cluster of its own, a registry, and a release's folder.
type site struct {
	*rig
	server           *testenv.Server
	registry, folder string
	images           dist.Images
}

// The stages share a cluster, and each starts from what the last has left, because every install costs the API server
// seconds.
func TestTheLifeOfAnInstallation(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testenv.Program(t, toolbox.Etcd)
	testenv.Program(t, toolbox.KubeAPIServer)
	server := must(testenv.Start(t.Context(), testenv.Options{}))
	t.Cleanup(server.Stop)
	oci := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(oci.Close)
	s := site{rig: newRig(t, server), server: server, registry: oci.Listener.Addr().String() + "/team"}
	s.folder = s.distFolder(version.Version)
	s.images = must(must(dist.Open(s.folder)).Images(s.registry))
	for _, stage := range []func(){
		s.refusesBadInput, s.installsFromAFolder, s.upgradesWhenTektonComes, s.checkFindsDamageAndInstallMendsIt,
		s.seesFluxServingTheSame, s.uninstalls, s.installsBesideFlux, s.takesOverFromHelm, s.takesOverAPlainManifest,
	} {
		if stage(); t.Failed() {
			return
		}
	}
}

// install doesn't wait for a pod that never comes.
func (s site) install(args ...string) outcome {
	return s.helmrun(append([]string{"install", "--wait=false"}, args...)...)
}

func (s site) hr(name string) string {
	return "helm.toolkit.fluxcd.io/v2 HelmRelease " + s.namespace + " " + name
}

func (s site) refusesBadInput() {
	s.helmrun("check").
		want(1, "crds failed missing: helmreleases",
			"helmrun is not installed in namespace helmrun-system Fix: helmrun install --registry", "2 checks failed")
	s.helmrun("version").want(0, "helmrun "+version.String(), "Found no controller")
	s.helmrun("uninstall").want(0, "nothing of helmrun to remove")
	s.install().want(2, "no public registry", "--registry")
	s.install("--registry", s.registry).want(2, "it is not there", "--dist")
	s.install("--registry", "https://"+s.registry).want(2, "is not HOST[:PORT][/PREFIX]")
	s.install("--registry", s.registry, "--dist", s.TempDir()).want(2, "is not a folder from `make dist`")
	s.install("--registry", s.registry, "--dist", s.distFolder("9.9.9")).want(2, "has helmrun 9.9.9")
	for flag, want := range map[string]string{
		"--set=controller.maxRunz=3":                                  "maxRunz",
		"--set=policy.namespaces[0].match=[":                          "is not a pattern",
		"--set=monitoring.serviceMonitor=true":                        "does not serve monitoring.coreos.com/v1",
		"--set=novalue":                                               "Write KEY=VALUE",
		"--engines=jenkins":                                           "one of 'tekton', 'argo', 'local'",
		"--watch-label-selector=a in b":                               "the selector of HelmReleases",
		"--values=/nowhere.yaml":                                      "reading the values in /nowhere.yaml",
		"--namespace=Not_A_Name":                                      "can't be a namespace",
		"--set=proxy.https=http://a:" + canary + "@proxy.example.com": "proxy.https",
	} {
		s.install("--registry", s.registry, "--dist", s.folder, flag).want(2, want)
	}
	role := "rbac.authorization.k8s.io/v1 ClusterRole - helmrun-view"
	s.create("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: helmrun-view}}")
	s.install("--registry", s.registry, "--dist", s.folder).
		want(2, "ClusterRole helmrun-view exists, and is not helmrun's")
	s.discard(role)
	s.create(
		"{apiVersion: v1, kind: Node, metadata: {name: arm, " +
			"labels: {kubernetes.io/os: linux, kubernetes.io/arch: arm64}}}",
	)
	s.install("--registry", s.registry, "--dist", s.folder).
		want(2, "are for linux/amd64, but the nodes are linux/arm64")
	s.discard("v1 Node - arm")

	s.install("--registry", s.registry, "--dist", s.folder, "--dry-run").want(0, "would install helmrun")
	s.wantGone(ownNamespace, releaseCRD)
	s.install("--registry", s.registry).want(2, "it is not there")
}

func (s site) installsFromAFolder() {
	s.run(s.Context(), "policy: {defaultServiceAccount: tenant}", "install", "--registry", s.registry, "--dist",
		s.folder, "-f", "-", "--timeout=1ms").
		want(1, "tekton not in this cluster", "engine local (as the cluster has no other", "serves every HelmRelease",
			"the controller is not ready")
	if pushed := must(dist.Resolve(s.Context(), s.registry, version.Version)); pushed != s.images {
		s.Errorf("the registry has %v, want %v", pushed, s.images)
	}
	s.wantIn(ownController, s.images.Controller, `"--engines=local"`, "no --watch-label-selector")
	s.wantIn(ownNamespace, `"pod-security.kubernetes.io/enforce":"restricted"`)
	s.helmrun("check").want(1, "is not ready: its rollout has not finished")
	s.rollOut(ownController)
	s.helmrun("version").want(0, "controller "+version.Version+" in namespace helmrun-system")
	s.install("-n", "elsewhere").want(2, "installed already, in namespace helmrun-system")
}

func (s site) upgradesWhenTektonComes() {
	calls, generation := s.addTekton(s.server), s.live(ownController).GetGeneration()
	s.patch(releaseCRD, `{"spec": {"names": {"shortNames": ["old"]}}}`)
	s.helmrun("install").
		want(0, "engine local (as installed)", "helmrun install --engines tekton,local", "images as installed",
			"its controller is ready")
	if s.live(ownController).GetGeneration() != generation || calls.Load() < 2 {
		s.Errorf("installing again changed the controller, or did not wait for the webhook (%d calls)", calls.Load())
	}
	s.wantIn(releaseCRD, `"shortNames":["hr"]`)
	s.wantIn(ownPolicy, "defaultServiceAccount: tenant")
	s.wantIn("tekton.dev/v1 Task helmrun-system helm-release", s.images.Steps)
}

func (s site) checkFindsDamageAndInstallMendsIt() {
	result := s.install("--engines=tekton,local", "--set=imagePullSecrets={pull}",
		"--set=policy.namespaces[0].match=pay,policy.namespaces[0].requiredPipeline=audited", "-o", "json").
		want(0).
		json()
	installed := fmt.Sprint(result["engines"], result["revision"], result["stepsImage"])
	if installed != fmt.Sprint([]string{"tekton", "local"}, 3, s.images.Steps) {
		s.Errorf("the result is %v", result)
	}
	s.rollOut(ownController)
	s.create(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: feature-flags, namespace: default}, `+
			`data: {set-security-context: "false"}}`,
		fmt.Sprintf(
			`{apiVersion: v1, kind: Pod, metadata: {name: run, namespace: helmrun-system},
  spec: {containers: [{name: a, image: '%s',
  securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true,
    capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}}`,
			s.images.Steps,
		),
	)
	s.patchStatus(
		"v1 Pod helmrun-system run",
		`{"containerStatuses": [{"name": "a", `+
			`"state": {"waiting": {"reason": "ErrImagePull", "message": "no such host"}}}]}`,
	)
	s.discard(ownPipeline, "rbac.authorization.k8s.io/v1 ClusterRoleBinding - helmrun-runner-cluster-admin")
	s.patch(
		"tekton.dev/v1 Task helmrun-system helm-deploy",
		`{"metadata": {"labels": {"app.kubernetes.io/version": "0.0.1"}}}`,
	)
	s.awaitCheck(
		1,
		"deleted since helmrun was installed: ClusterRoleBinding helmrun-runner-cluster-admin",
		"the account helmrun-runner may not get helmreleases",
		"Task helm-deploy is 0.0.1",
		"requires Pipeline audited",
		"lacks Pipeline helm-release",
		"Fix: kubectl patch configmap feature-flags",
		"pulls with Secret pull, which does not exist",
		"pod run is in ErrImagePull: no such host",
	)
	s.patch(ownPolicy, `{"data": {"policy.yaml": "misspelt: true"}}`)
	s.helmrun("check").want(1, `unknown field "misspelt"`)

	s.discard(ownController, "v1 Pod helmrun-system run", "v1 ConfigMap default feature-flags")
	s.install("--set=imagePullSecrets=null,policy.namespaces=null").
		want(0, "engine tekton by default; also local (as installed)")
	s.rollOut(ownController)
	s.awaitCheck(0, "acts as tenant in its namespace", "Tekton Pipelines v1.16.0 is ready")
	s.helmrun("check", "-o", "json").want(0).
		wantColumn("findings", "check",
			"cluster crds controller versions rights policy engines engines images images flux").
		wantColumn("findings", "status", "ok ok ok ok ok ok ok ok warning ok ok")
	s.as(`[{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]`).
		helmrun("check", "-o", "json").
		want(1, "forbidden").
		wantColumn("findings", "status", "failed")
}

// awaitCheck allows for the API server's cache of RBAC.
func (s site) awaitCheck(code int, texts ...string) {
	s.Helper()
	var got outcome
	testenv.Eventually(s.T, patience, func() error {
		if got = s.helmrun("check"); strings.Contains(got.out, "may not") != (code != 0) {
			return fmt.Errorf("the rights are not yet as expected:\n%s", got.out)
		}
		return nil
	})
	got.want(code, texts...)
}

// addFinalizers does what a controller would, and adds a stranger's too.
func (s site) addFinalizers(ref, controller string) {
	patch := client.RawPatch(
		types.MergePatchType,
		[]byte(`{"metadata": {"finalizers": ["finalizers.fluxcd.io", "example.com/theirs"]}}`),
	)
	s.must(s.client.Patch(s.Context(), refTo(ref), patch, client.FieldOwner(controller)))
}

func (s site) seesFluxServingTheSame() {
	s.create(
		deployment(
			"helm-controller",
			"",
			"registry.invalid/fluxcd/helm-controller:v1.6.5",
			"'--watch-label-selector', 'deployer notin (helmrun)'",
		),
		strings.Replace(release("ours"), "metadata: {", "metadata: {labels: {deployer: helmrun}, ", 1),
		release("theirs"),
	)
	s.addFinalizers(s.hr("ours"), names.FieldManager)
	s.addFinalizers(s.hr("theirs"), "helm-controller")
	s.helmrun("check").want(1, "Flux (Deployment default/helm-controller) serves "+s.namespace+"/theirs too")
	s.install("--watch-namespace", s.namespace).want(2, "the two would fight")
	s.install("--dry-run").want(0, "warning Flux (Deployment default/helm-controller) serves")
}

func (s site) uninstalls() {
	const run, theirs = "tekton.dev/v1 PipelineRun helmrun-system live", "tekton.dev/v1 Pipeline helmrun-system audited"
	const set = "helmrun.dev/v1alpha1 HelmReleaseSet default fleet"
	s.create(
		`{apiVersion: tekton.dev/v1, kind: PipelineRun,
  metadata: {name: live, namespace: helmrun-system, labels: {helmrun.dev/name: ours}},
  spec: {taskRunTemplate: {serviceAccountName: helmrun-runner}}}`,
		`{apiVersion: tekton.dev/v1, kind: Pipeline, `+
			`metadata: {name: audited, namespace: helmrun-system, labels: {app.kubernetes.io/part-of: helmrun}}}`,
	)
	s.create(
		`{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: fleet, ` +
			`namespace: default, labels: {deployer: helmrun}, finalizers: [` + v1alpha1.Finalizer + `]},
  spec: {targets: [{name: here, local: true}],
    template: {spec: {interval: 1h, chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}}}}}`,
	)
	s.apply(release("web")).want(0)
	s.helmrun("uninstall", "--dry-run").want(0, "its finalizers from 2 objects", "the values under policy go with it")
	s.helmrun("uninstall", "--timeout=1ms").want(1, "nothing was removed", "PipelineRun live", "--force")
	s.wantIn(ownController, `"replicas":1`)

	s.patchStatus(run, `{"completionTime": "2026-01-01T00:00:00Z"}`)
	s.create(release("leaving"))
	s.patch(
		s.hr("leaving"),
		`{"metadata": {"labels": {"deployer": "helmrun"}, "finalizers": ["finalizers.fluxcd.io"]}}`,
	)
	s.discard(s.hr("leaving"))
	s.helmrun("uninstall", "--timeout=1ms").
		want(1, "leaving is being deleted", "nothing was removed", "the deletion of HelmRelease")
	s.patch(s.hr("leaving"), `{"metadata": {"finalizers": null}}`)
	freed := fmt.Sprint(s.helmrun("uninstall", "-o", "json").want(0).json()["freed"])
	if freed != "[HelmRelease "+s.namespace+"/ours HelmReleaseSet default/fleet]" {
		s.Errorf("it freed %s", freed)
	}
	s.wantGone(
		ownController,
		ownPolicy,
		ownPipeline,
		run,
		"rbac.authorization.k8s.io/v1 ClusterRole - helmrun-controller",
		"v1 Secret helmrun-system sh.helm.release.v1.helmrun.v4",
	)
	s.wantIn(s.hr("ours"), `"finalizers":["example.com/theirs"]`)
	s.wantIn(s.hr("theirs"), "finalizers.fluxcd.io")
	for _, kept := range []string{releaseCRD, ownNamespace, theirs} {
		s.wantIn(kept, "no deletionTimestamp")
	}
	s.wantIn(set, "no finalizers", "no deletionTimestamp")
	s.wantRevisions("web", "deployed")
	s.helmrun("uninstall").want(0, "nothing of helmrun to remove")
}

func (s site) installsBesideFlux() {
	s.patch(
		releaseCRD,
		`{"metadata": {"labels": {"app.kubernetes.io/part-of": "flux"}}, `+
			`"spec": {"names": {"shortNames": ["theirs"]}}}`,
	)
	s.install("--registry", s.registry, "--set=crds.install=always").want(2, "is left alone")
	s.install("--registry", s.registry, "--watch-label-selector=").want(2, "the two would fight")
	s.install("--registry", s.registry).
		want(0, "engine tekton by default; also local (as found", "images found in the registry",
			`serves every HelmRelease that matches "deployer=helmrun"`)
	s.wantIn(ownController, "--watch-label-selector=deployer=helmrun")
	s.wantIn(releaseCRD, `"shortNames":["theirs"]`, `part-of":"flux"`)
	s.rollOut(ownController)
	s.awaitCheck(0, "1 of them are not helmrun's", "and has none of helmrun's")
	s.patch(fluxItself, `{"spec": {"replicas": 0}}`)
	s.install("--reset-values", "--dry-run").
		want(0, `serves every HelmRelease that matches "deployer=helmrun"`, "is scaled to zero")
	s.helmrun("check").want(0, "no controller serves "+s.namespace+"/theirs")
	s.helmrun("uninstall", "--dry-run").want(0, "/theirs is left for it")
	// The Helm CLI can remove what the command has installed.
	s.helm(toolbox.Helm4, "uninstall", "helmrun", "-n", "helmrun-system")
	s.wantGone(ownController, ownPipeline)
	s.discard(fluxItself)
}

// packaged is the chart of a release, as `make dist` makes it.
func (s site) packaged(version string) *helmchart.Chart {
	root := os.DirFS(testenv.Root())
	return must(ownchart.Load(must(fs.Sub(root, "deploy/helmrun")), must(fs.Sub(root, "catalog")), ownchart.Release{
		Version:         version,
		Registry:        s.registry,
		ControllerImage: dist.ControllerName + ":" + version,
		StepsImage:      dist.StepsName + ":" + version,
	}))
}

func (s site) takesOverFromHelm() {
	const controller, task = "apps/v1 Deployment tools helmrun-controller", "tekton.dev/v1 Task tools helm-release"
	archive := must(chartutil.Save(s.packaged("99.0.0"), s.TempDir()))
	s.helm(toolbox.Helm4, "install", "deployer", archive, "-n", "tools", "--create-namespace", "--set",
		"controller.maxRuns=7,controller.watchNamespace=shop,engines={tekton}")
	uid := s.live(task).GetUID()
	s.install().want(2, "the cluster has helmrun 99.0.0", "--allow-downgrade")

	s.addFinalizers(s.hr("ours"), names.FieldManager)
	s.patch(
		controller,
		`{"metadata": {"labels": {"helm.toolkit.fluxcd.io/name": "ours", `+
			`"helm.toolkit.fluxcd.io/namespace": "`+s.namespace+`"}}}`,
	)
	s.helmrun("uninstall").want(2, "deployed by HelmRelease "+s.namespace+"/ours")
	s.helmrun("suspend", "ours").want(0)

	records := driver.NewSecrets(must(corev1client.NewForConfig(s.server.Config)).Secrets("tools"))
	pending := must(records.Get("sh.helm.release.v1.deployer.v1"))
	pending.Version, pending.Info.Status, pending.Config = 2, "pending-upgrade", nil
	s.must(records.Create("sh.helm.release.v1.deployer.v2", pending))
	s.install("--allow-downgrade").want(1, "someone is installing helmrun")
	pending.Info.LastDeployed = pending.Info.LastDeployed.AddDate(0, 0, -1)
	s.must(records.Update("sh.helm.release.v1.deployer.v2", pending))

	s.install("--allow-downgrade", "--set=controller.watchNamespace=null").
		want(0, "counts as failed", "revision 3 of Helm release tools/deployer", "(it was 99.0.0)")
	s.wantIn(controller, s.images.Controller, "--max-runs=7", `"--engines=tekton"`, "no --watch-")
	s.wantIn(task, s.images.Steps, string(uid))
	s.wantIn("v1 Namespace - tools", "no pod-security")

	s.helm(toolbox.Helm4, "upgrade", "deployer", archive, "-n", "tools", "--reset-then-reuse-values")
	s.wantIn(controller, "helmrun-controller:99.0.0", "--max-runs=7")
	s.discard(controller)
	s.helmrun("uninstall", "--dry-run", "-o", "json").want(0, `"namespace": "tools"`, `"release": "deployer"`)
	s.helm(toolbox.Helm4, "uninstall", "deployer", "-n", "tools")
	s.helmrun("uninstall").want(0, "freed 1 object")
	s.wantIn(s.hr("ours"), `"finalizers":["example.com/theirs"]`)
	s.wantIn(s.hr("theirs"), "finalizers.fluxcd.io")
}

func (s site) takesOverAPlainManifest() {
	const crd = "apiextensions.k8s.io/v1 CustomResourceDefinition - buckets.source.toolkit.fluxcd.io"
	apply := func() {
		text := must(
			ownchart.Render(s.Context(), s.packaged("0.0.1"),
				map[string]any{"engines": []any{"local"}, "crds": map[string]any{"install": "never"}}),
		)
		for _, object := range must(manifest.Objects(string(text))) {
			s.must(
				s.client.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(object),
					client.FieldOwner("kubectl"), client.ForceOwnership),
			)
		}
	}
	apply()
	s.helmrun("uninstall").want(0, "helmrun is uninstalled")
	s.wantGone(
		ownController,
		ownPolicy,
		"v1 ServiceAccount helmrun-system helmrun-runner",
		"rbac.authorization.k8s.io/v1 ClusterRole - helmrun-controller",
	)
	s.wantIn(s.hr("theirs"), `"finalizers":["example.com/theirs"]`)

	apply()
	s.patch(crd, `{"metadata": {"annotations": null, "labels": {"app.kubernetes.io/version": "0.0.1"}}}`)
	s.install().want(2, "has no Helm release", "--reset-values")
	s.install("--reset-values", "--registry", s.registry, "--set=runner.image=b/steps").want(2, "would have no effect")
	s.install("--reset-values", "--engines=argo").want(2, "the cluster has no Argo Workflows")
	s.addArgo(s.server)
	s.install("--reset-values", "--dry-run").
		want(0, "engine local (as installed)", "Argo Workflows v4.0.5 is not among the engines")
	s.install("--reset-values", "--engines=argo",
		"--set=registry=c,controller.image=a/controller,runner.image=b/steps").
		want(0, "images as given", "installed for Argo Workflows", "(it was 0.0.1)")
	s.wantIn("argoproj.io/v1alpha1 WorkflowTemplate helmrun-system helm-release", `"image":"b/steps"`)
	s.helmrun("check").want(1, "engines ok argo, the default: Argo Workflows v4.0.5 is ready")
	s.wantIn(ownController, `"image":"a/controller"`, "no --watch-")
	s.wantIn("tekton.dev/v1 Task helmrun-system helm-release", `"image":"b/steps"`)
	s.wantIn(crd, `version":"`+version.Version)
}
