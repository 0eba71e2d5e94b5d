package check

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// besideFlux is helmrun, and a release whose artifact is served from a namespace that is closed as Flux's is.
const besideFlux = `
{apiVersion: v1, kind: Namespace, metadata: {name: helmrun-system}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: helmrun-controller, namespace: helmrun-system, labels: {app.kubernetes.io/part-of: helmrun}}
spec:
  selector: {matchLabels: {role: controller}}
  template:
    metadata: {labels: {role: controller}}
    spec: {containers: [{name: controller, image: controller, args: ["--engines=tekton,local"]}]}
---
apiVersion: v1
kind: Service
metadata: {name: source-watcher, namespace: flux-system}
spec: {selector: {app: source-watcher}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: v1
kind: Pod
metadata: {name: source-watcher, namespace: flux-system, labels: {app: source-watcher}}
spec: {containers: [{name: manager, image: manager, ports: [{name: http, containerPort: 9090}]}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: ExternalArtifact
metadata: {name: web, namespace: default}
spec: {}
status:
  artifact:
    url: http://source-watcher.flux-system.svc.cluster.local./externalartifact/default/web/1.tar.gz
    path: externalartifact/default/web/1.tar.gz
    revision: "1"
    digest: sha256:00
    lastUpdateTime: "2026-01-01T00:00:00Z"
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: default}
spec: {interval: 1m, chartRef: {kind: ExternalArtifact, name: web}}
`

func policyOf(name, spec string) string {
	return "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, " +
		"metadata: {namespace: flux-system, name: " + name + "}, spec: {" + spec + "}}"
}

func create(t *testing.T, cluster *kube.Cluster, manifests string) (last client.Object) {
	t.Helper()
	for text := range strings.SplitSeq(manifests, "\n---\n") {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), object); err != nil {
			t.Fatal(err)
		}
		status := object.Object["status"]
		err := cluster.Client.Create(t.Context(), object, client.FieldValidation("Strict"))
		if err == nil && status != nil {
			object.Object["status"] = status
			err = cluster.Client.Status().Update(t.Context(), object)
		}
		if err != nil {
			t.Fatal(err)
		}
		last = object
	}
	return last
}

// wantWarning returns the policy in the one warning of the check flux. With no words, there must be none.
func wantWarning(t *testing.T, cluster *kube.Cluster, words ...string) (policy string) {
	t.Helper()
	var found []Finding
	for _, finding := range Run(t.Context(), cluster, Options{}).Findings {
		if finding.Check == "flux" && finding.Status != OK {
			found = append(found, finding)
		}
	}
	if len(found) != min(len(words), 1) {
		t.Fatalf("got %+v, want %q", found, words)
	}
	for _, word := range words {
		if found[0].Status != Warning || !strings.Contains(found[0].Message, word) {
			t.Errorf("got %+v, want a warning with %q", found[0], word)
		}
		_, policy, _ = strings.Cut(found[0].Fix, "\n")
	}
	return policy
}

func TestNetworkPoliciesInHelmrunsWay(t *testing.T) {
	cluster, err := kube.New(testenv.Shared(t).Config)
	if err != nil {
		t.Fatal(err)
	}
	create(t, cluster, besideFlux)
	create(t, cluster, policyOf("only-egress", "policyTypes: [Egress], egress: [{}]"))
	wantWarning(t, cluster)
	create(t, cluster, policyOf("allow-egress", "ingress: [{from: [{podSelector: {}}]}], egress: [{}]"))
	create(t, cluster, policyOf("allow-scraping",
		"ingress: [{from: [{namespaceSelector: {}}], ports: [{port: 8080}]}]"))

	const (
		anywhere = "{namespaceSelector: {}}"
		runs     = "{namespaceSelector: {}, " +
			"podSelector: {matchExpressions: [{key: helmrun.dev/name, operator: Exists}]}}"
		only = "{namespaceSelector: {}, podSelector: {matchLabels: {role: controller}}}"
	)
	for spec, keptOut := range map[string]string{
		"ingress: [{}]": "",
		"ingress: [{from: [" + anywhere + "], ports: [{port: 9090}]}]":      "",
		"ingress: [{ports: [{port: 9000, endPort: 9100}]}]":                 "",
		"ingress: [{from: [" + only + ", " + runs + "]}]":                   "",
		"ingress: [{from: [" + only + "]}]":                                 "runs",
		"ingress: [{ports: [{port: 80}]}]":                                  "controller",
		"ingress: [{ports: [{port: 9090, protocol: UDP}]}]":                 "controller",
		"ingress: [{from: [{namespaceSelector: {matchLabels: {a: b}}}]}]":   "controller",
		"ingress: [{}], podSelector: {matchLabels: {app: other-component}}": "controller",
	} {
		t.Log(spec)
		added := create(t, cluster, policyOf("added", spec))
		if keptOut == "" {
			wantWarning(t, cluster)
		} else {
			wantWarning(t, cluster, "helmrun's "+keptOut)
		}
		if err := cluster.Client.Delete(t.Context(), added); err != nil {
			t.Fatal(err)
		}
	}

	policy := wantWarning(t, cluster, "flux-system (allow-egress, allow-scraping)", "ExternalArtifact default/web")
	const want = `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: allow-helmrun-system-to-source-watcher-http
  namespace: flux-system
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: helmrun-system
    ports:
    - port: http
      protocol: TCP
  podSelector:
    matchLabels:
      app: source-watcher
  policyTypes:
  - Ingress
`
	if policy != want {
		t.Errorf("got:\n%s", policy)
	}
	create(t, cluster, policy)
	wantWarning(t, cluster)

	create(t, cluster, `
apiVersion: v1
kind: Service
metadata: {name: notification-controller, namespace: flux-system}
spec: {selector: {app: notification-controller}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: helmrun-env, namespace: helmrun-system}
data: {HELMRUN_EVENTS_ADDR: "http://notification-controller.flux-system/"}`)
	create(t, cluster, wantWarning(t, cluster, "Service notification-controller", "eventsAddr"))
	wantWarning(t, cluster)
}
