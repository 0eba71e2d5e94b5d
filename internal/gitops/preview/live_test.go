package preview_test

import (
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const noWait = "install: {disableWait: true}"

type liveRig struct {
	*rig
	server *testenv.Server
	kube   *kubernetes.Clientset
}

func newLiveRig(t *testing.T, charts ...chart) liveRig {
	t.Helper()
	t.Parallel()
	server := testenv.Shared(t)
	return liveRig{
		serialRig(t, testenv.Namespace(t, server.Config), charts...),
		server,
		must(kubernetes.NewForConfig(server.Config)),
	}
}

func (r liveRig) apply() {
	r.Helper()
	var out strings.Builder
	args := []string{"apply", "-f", r.git.Dir, "--kubeconfig", r.server.Kubeconfig}
	if cli.Run(r.Context(), args, cli.Streams{Out: &out, Err: &out}) != 0 {
		r.Fatal(out.String())
	}
}

func (r liveRig) create(document string) {
	r.Helper()
	object := must(manifest.Objects("---\n" + strings.ReplaceAll(document, "$NS", r.namespace)))[0]
	check(must(kube.New(r.server.Config)).Client.Create(r.Context(), object))
}

func (r liveRig) live(folder string) result {
	return r.in(folder, "diff", "--live", "--kubeconfig", r.server.Kubeconfig)
}

func TestLive(t *testing.T) {
	const kept = `{{- $old := lookup "v1" "Secret" .Release.Namespace "kept" }}
apiVersion: v1
kind: Secret
metadata: {name: kept, labels: {revision: "{{ .Release.Revision }}"}}
data: {password: {{ dig "data" "password" (randAlphaNum 9 | b64enc) $old }} }
stringData: {user: app}`
	r := newLiveRig(t, app("1.0.0", deployment, dice, "\n#\n"+kept))
	r.write("web.yaml", release("web", noWait))
	r.live(".").expect(1, "web added", "+ Deployment")
	r.apply()
	r.live(".").expect(0, "No changes.")

	r.write("web.yaml", release("web", noWait, "values: {level: debug, message: edited}"))
	r.live(".").expect(1, "message: hello -> edited", "+ level=debug", "0 added, 2 changed, 0 removed")

	r.write("web.yaml", release("web", noWait))
	deployments := r.kube.AppsV1().Deployments(r.namespace)
	must(deployments.Patch(
		t.Context(),
		"web",
		types.StrategicMergePatchType,
		[]byte(
			`{"spec": {"replicas": 3, "template": {"spec": {"containers": [{"name": "app", "image": "by-hand"}, `+
				`{"name": "injected", "image": "a"}]}}}}`,
		),
		metav1.PatchOptions{},
	))
	must(
		r.kube.CoreV1().
			Secrets(r.namespace).
			Patch(t.Context(), "kept", types.MergePatchType, []byte(`{"stringData": {"user": "`+canary+`"}}`),
				metav1.PatchOptions{}),
	)
	check(r.kube.CoreV1().ConfigMaps(r.namespace).Delete(t.Context(), "web-app", metav1.DeleteOptions{}))
	r.live(".").
		expect(1, "containers[app].image: by-hand -> registry.invalid/app:1.0.0", "data.user (hidden)", "+ ConfigMap",
			"1 added, 2 changed, 0 removed", "!replicas", "!injected", "!"+canary)

	r.write("web.yaml", release("web", noWait, "values: {fail: broken}"))
	r.live(".").expect(2, "broken", "!- Deployment")
}

func TestLiveReadsHiddenSecretsFromTheClusterAndShowsNone(t *testing.T) {
	r := newLiveRig(t, app("1.0.0"))
	values := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "values"},
		StringData: files{"values.yaml": "message: old" + canary},
	}
	must(r.kube.CoreV1().Secrets(r.namespace).Create(t.Context(), values, metav1.CreateOptions{}))
	r.write("web.yaml", release("web", fromSecret))
	r.apply()
	r.write("values.yaml", encrypted("values", "values.yaml", "YQ=="))
	r.live(".").expect(0, "No changes.", "!warning")

	values.StringData["values.yaml"] = "message: new" + canary
	must(r.kube.CoreV1().Secrets(r.namespace).Update(t.Context(), values, metav1.UpdateOptions{}))
	r.live(".").expect(1, "data.message (hidden)", "!"+canary)
	r.write("web.yaml", release("web"))
	r.live(".").expect(1, "data.message (hidden)", "!"+canary)
}

func TestLiveHidesWhatLookupReads(t *testing.T) {
	const uses = `{{- $token := (lookup "v1" "Secret" .Release.Namespace "found").data.token | b64dec }}
apiVersion: v1
kind: ConfigMap
metadata: {name: uses}
data: {token: {{ $token }}, derived: {{ upper $token }} }`
	r := newLiveRig(t, app("1.0.0", "\n#\n"+uses))
	found := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "found"}, StringData: files{"token": "old" + canary}}
	must(r.kube.CoreV1().Secrets(r.namespace).Create(t.Context(), found, metav1.CreateOptions{}))
	r.write("web.yaml", release("web"))
	r.apply()
	found.StringData["token"] = "new" + canary
	must(r.kube.CoreV1().Secrets(r.namespace).Update(t.Context(), found, metav1.UpdateOptions{}))
	r.write("web.yaml", release("web", "values: {message: edited}"))
	r.live(".").expect(1, "hello -> edited", "data.token (hidden)", "data.derived (hidden)",
		"!"+canary, "!"+strings.ToUpper(canary))
}

func TestLiveFindsWhatAKustomizationWouldPrune(t *testing.T) {
	r := newLiveRig(t, app("1.0.0"))
	r.write("apps/all.yaml", release("web"), release("old"))
	r.apply()
	r.create(
		strings.Replace(release("old"), "labels: {",
			"labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: $NS, ", 1),
	)
	r.create(release("stranger"))
	r.write(
		"cluster/all.yaml",
		sourceOf("HelmRepository", "charts", "url: '"+r.charts.URL+"'"),
		kustomization("apps", "./apps"),
	)
	r.write("apps/all.yaml", release("web"))
	r.live("cluster").expect(1, "old removed (app@1.0.0)", "0 added, 0 changed, 1 removed", "!stranger")
}

func TestLiveRunsThePreflight(t *testing.T) {
	const service = `apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}], {{ .Values.field | default "selector" }}: {app: web}}`
	r := newLiveRig(t, app("1.0.0", service))
	r.write("web.yaml", release("web", noWait, "values: {field: selecter}"))
	r.live(".").expect(2, "spec.selecter: unknown field", "The pre-flight refuses 1 HelmRelease")
	r.write("web.yaml", release("web", noWait))
	r.apply()
	r.write("web.yaml", release("web", noWait, "values: {field: selecter}"))
	r.live(".").expect(2, "spec.selecter: unknown field")
	var out strings.Builder
	code := cli.Run(
		t.Context(),
		[]string{"apply", "-f", r.git.Dir, "--kubeconfig", r.server.Kubeconfig},
		cli.Streams{Out: &out, Err: &out},
	)
	if code != 1 || !strings.Contains(out.String(), "nothing was changed, as the pre-flight") {
		t.Errorf("helmrun apply exited with %d:\n%s", code, &out)
	}

	// Someone who may only read is refused nothing.
	r.create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: read, namespace: $NS},
		rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}`)
	r.create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: read, namespace: $NS},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read},
			subjects: [{kind: User, name: reader}]}`)
	config := must(clientcmd.LoadFromFile(r.server.Kubeconfig))
	for _, user := range config.AuthInfos {
		user.Impersonate = "reader"
	}
	reader := filepath.Join(t.TempDir(), "kubeconfig")
	check(clientcmd.WriteToFile(*config, reader))
	r.in(".", "diff", "--live", "--kubeconfig", reader).
		expect(1, "unchecked: Service", "this preview may not patch it", "!refuses")
}
