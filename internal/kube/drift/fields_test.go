package drift_test

import (
	"cmp"
	"fmt"
	"testing"
)

const (
	webhooks = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
  metadata: {name: $NS, annotations: {%s} },
  webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None,
    timeoutSeconds: 5, clientConfig: {url: "https://127.0.0.1:1", caBundle: %q} }] }`
	webhooksRef  = "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration/$NS"
	injectBundle = `[{op: add, path: /webhooks/0/clientConfig/caBundle, value: aW5qZWN0ZWQ=}]`
	newTimeout   = `[{op: replace, path: /webhooks/0/timeoutSeconds, value: 9}]`
	timeoutEdit  = "ValidatingWebhookConfiguration $NS is modified: webhooks[a.example.com].timeoutSeconds (by editor)"
	service      = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: "", selector: {app: web},
  ports: [{name: tcp, port: 53, nodePort: null}, {name: udp, port: 53, protocol: UDP}] } }`
)

// Each object has no drift after its install, nor after what a controller does to it.
// Then an edit is caught and undone.
func TestWhatIsDrift(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spec, object, ref string
		// benign is a controller's patch, and edit a person's. They default to none, and to a new image.
		benign, edit, want string
		// after is in the object once it is corrected.
		after []string
		// dryRun says that it takes the server to see that there is no drift.
		dryRun bool
	}{
		"respellings": {object: deployment("", "hostNetwork: false,",
			`resources: {limits: {cpu: 1000m, memory: 1024Mi}, requests: {cpu: 0.5} },`)},
		"empty and null": {object: deployment("replicas: null, strategy: {},",
			"tolerations: [], nodeSelector: {}, affinity: null, volumes: null,",
			`args: [], workingDir: "", env: [{name: A, value: ""}, {name: B, value: null}], resources: null,`)},
		"an empty value that the server fills in": {object: deployment("", "", `imagePullPolicy: "",`), dryRun: true},
		"defaults in one piece": {object: deployment("", "",
			"env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name} } }],")},
		"repeated list keys": {
			object: deployment("", "",
				`env: [{name: A, value: a}, {name: B, value: b}, {name: A, value: c}], `+
					`ports: [{containerPort: 80}, {containerPort: 80, name: http}],`),
			after: []string{`[{"name":"A","value":"a"},{"name":"B","value":"b"},{"name":"A","value":"c"}]`},
		},
		"a repeated list key, edited": {
			object: deployment("", "", `env: [{name: A, value: a}, {name: A, value: c}],`),
			edit:   `[{op: replace, path: ` + container + `/env/1/value, value: d}]`,
			want:   "Deployment web is modified: " + inApp + ".env[1].value (by editor)",
		},
		"unknown fields": {object: deployment("noSuch: field,", "", "securityContext: {fsGroup: 1},"), dryRun: true},
		"what others add": {
			object: deployment("", "", "env: [{name: A, value: a}],"),
			benign: `[{op: add, path: /spec/template/spec/containers/-, value: {name: sidecar, image: proxy}},
				{op: add, path: /metadata/labels/team, value: a},
				{op: add, path: ` + container + `/env/0, value: {name: Z, value: z}}]`,
			after: []string{`"image":"proxy"`, `"team":"a"`, `[{"name":"Z","value":"z"},{"name":"A","value":"a"}]`},
		},
		"server-side": {spec: "install: {disableWait: true, serverSideApply: true}",
			object: deployment("", "", "ports: [{containerPort: 80}],")},
		"no managed fields": {
			object: deployment("", "", "ports: [{containerPort: 80}],"),
			benign: `[{op: replace, path: /metadata/managedFields, value: [{}]}]`,
			want:   "Deployment web is modified: " + inApp + ".image",
		},
		"a false that is removed": {
			object: deployment("", "", "securityContext: {allowPrivilegeEscalation: false},"),
			edit:   `[{op: remove, path: ` + container + `/securityContext}]`,
			want:   "Deployment web is modified: " + inApp + ".securityContext.allowPrivilegeEscalation (removed)",
		},
		"a false that is turned on": {
			object: deployment("", "hostPID: false,", ""), edit: "spec: {template: {spec: {hostPID: true}}}",
			want: "Deployment web is modified: spec.template.spec.hostPID (by editor)",
		},
		"an item that is removed": {
			object: deployment("", "", "env: [{name: A, value: a}, {name: B, value: b}],"),
			edit:   `[{op: remove, path: ` + container + `/env/0}]`,
			want:   "Deployment web is modified: " + inApp + ".env[A] (removed)",
			after:  []string{`[{"name":"A","value":"a"},{"name":"B","value":"b"}]`},
		},
		"a new order": {
			object: deployment("", "initContainers: [{name: a, image: a}, {name: b, image: b}],", ""),
			edit: `[{op: move, from: /spec/template/spec/initContainers/0, ` +
				`path: /spec/template/spec/initContainers/-}]`,
			want: "Deployment web is modified: spec.template.spec.initContainers",
		},
		"an argument that is added": {
			object: deployment("", "", "args: [a],"), edit: `[{op: add, path: ` + container + `/args/-, value: b}]`,
			want: "Deployment web is modified: " + inApp + ".args (by editor)",
		},
		"one alternative for another": {
			object: deployment("", "", "env: [{name: A, value: a}],"),
			benign: `[{op: add, path: /metadata/labels/team, value: a}, {op: add, path: ` + container +
				`/env/-, value: {name: B}}]`,
			edit: `[{op: replace, path: ` + container +
				`/env/0, value: {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}}]`,
			want: "Deployment web is modified: " + inApp + ".env[A].value (removed), " + inApp +
				".env[A].valueFrom.fieldRef.apiVersion (by editor), " + inApp +
				".env[A].valueFrom.fieldRef.fieldPath (by editor)",
			after: []string{`"team":"a"`, `{"name":"B"}`},
		},
		"a strategy for another": {
			object: deployment("minReadySeconds: 1, strategy: {type: Recreate},", "", ""),
			benign: "spec: {replicas: 5, paused: true}",
			edit:   "spec: {minReadySeconds: 2, strategy: {type: RollingUpdate}}",
			after:  []string{`"replicas":5`, `"paused":true`},
			want: "Deployment web is modified: spec.minReadySeconds (by editor), " +
				"spec.strategy.rollingUpdate.maxSurge (by editor), " +
				"spec.strategy.rollingUpdate.maxUnavailable (by editor), spec.strategy.type (by editor)",
		},
		"a mount's path": {
			object: deployment("", "volumes: [{name: a, emptyDir: {} }],", "volumeMounts: [{name: a, mountPath: /a}],"),
			edit:   `[{op: replace, path: ` + container + `/volumeMounts/0/mountPath, value: /b}]`,
			after:  []string{`[{"mountPath":"/a","name":"a"}]`},
			want:   "Deployment web is modified: " + inApp + ".volumeMounts[a].mountPath (by editor)",
		},
		"an unnamed port's number": {
			object: `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]} }`,
			ref:    "v1/Service/web",
			edit:   `[{op: replace, path: /spec/ports/0/port, value: 81}]`,
			want:   "Service web is modified: spec.ports[0].port (by editor)",
		},
		"an ignored key": {
			spec:   "driftDetection: {ignore: [{paths: [" + container + "/ports/0/containerPort]}]}",
			object: deployment("", "", "ports: [{containerPort: 80}],"),
			benign: `[{op: replace, path: ` + container + `/ports/0/containerPort, value: 81}]`,
			after:  []string{`[{"containerPort":81,"protocol":"TCP"}]`},
		},
		"ignored stringData": {
			spec:   "driftDetection: {ignore: [{paths: [/stringData/a]}]}",
			object: `{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {a: a, b: b} }`,
			ref:    "v1/Secret/web", benign: "stringData: {a: c}", edit: "stringData: {b: c}",
			want: "Secret web is modified: data.b (by editor)", after: []string{`{"a":"Yw==","b":"Yg=="}`},
		},
		"a port's number": {
			object: service, ref: "v1/Service/web", edit: `[{op: replace, path: /spec/ports/1/port, value: 54}]`,
			want: "Service web is modified: spec.ports[udp].port (by editor)",
		},
		"a port's default protocol": {
			object: service, ref: "v1/Service/web", edit: `[{op: replace, path: /spec/ports/0/protocol, value: SCTP}]`,
			want: "Service web is modified: spec.ports[tcp].protocol (by editor)",
		},
		"a selector that grows": {
			object: service, ref: "v1/Service/web", edit: "spec: {selector: {track: blue}}",
			want: "Service web is modified: spec.selector.track (by editor)",
		},
		"an empty list that is filled": {
			object: `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, ` +
				`spec: {podSelector: {}, ingress: [], policyTypes: [Ingress]} }`,
			ref: "networking.k8s.io/v1/NetworkPolicy/web", edit: "spec: {ingress: [{}]}",
			want: "NetworkPolicy web is modified: spec.ingress (by editor)",
		},
		"stringData": {
			object: `{apiVersion: v1, kind: Secret, metadata: {name: web}, data: {a: YQ==, b: Yg==}, stringData: {b: ` +
				canary + `, c: ""} }`,
			ref: "v1/Secret/web", edit: "stringData: {b: " + canary + "x}",
			want: "Secret web is modified: data.b (by editor)",
		},
		"a claim that is bound": {
			object: `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: web, labels: {a: b} }, ` +
				`spec: {volumeName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi} } } }`,
			ref: "v1/PersistentVolumeClaim/web", benign: "spec: {volumeName: disk}",
			edit: "metadata: {labels: {a: c}}",
			want: "PersistentVolumeClaim web is modified: metadata.labels.a (by editor)",
		},
		"an aggregated role": {
			object: `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}, ` +
				`rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b} }] } }`,
			ref:    "rbac.authorization.k8s.io/v1/ClusterRole/$NS",
			benign: `rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`,
			edit:   "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: c}}]}", after: []string{`"pods"`},
			want: "ClusterRole $NS is modified: aggregationRule.clusterRoleSelectors[0].matchLabels.a (by editor)",
		},
		"a role's rules": {
			object: `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web}, ` +
				`rules: [{apiGroups: [""], resources: [pods], verbs: [get]}] }`,
			ref:  "rbac.authorization.k8s.io/v1/Role/web",
			edit: `[{op: add, path: /rules/0/resourceNames, value: [a]}]`,
			want: "Role web is modified: rules[0].resourceNames (by editor)",
		},
		"an empty bundle": {object: bundled("", ""), ref: webhooksRef, benign: injectBundle, edit: newTimeout,
			want: timeoutEdit, after: []string{"aW5qZWN0ZWQ="}},
		"a stand-in bundle": {object: bundled("", "Cg=="), ref: webhooksRef, benign: injectBundle, edit: newTimeout,
			want: timeoutEdit, after: []string{"aW5qZWN0ZWQ="}},
		"cert-manager's bundle": {object: bundled("cert-manager.io/inject-ca-from: a/b", "b3du"), ref: webhooksRef,
			benign: injectBundle, edit: newTimeout, want: timeoutEdit},
		"the chart's own bundle": {
			object: bundled("", "b3du"), ref: webhooksRef, edit: injectBundle,
			want: "ValidatingWebhookConfiguration $NS is modified: " +
				"webhooks[a.example.com].clientConfig.caBundle (by editor)",
		},
		"Helm's marks": {
			object: deployment("", "", ""), edit: "metadata: {labels: {app.kubernetes.io/managed-by: null}}",
			want: `Deployment web is modified: metadata.labels["app.kubernetes.io/managed-by"] (removed)`,
		},
		"an ignored field": {
			spec: "driftDetection: {ignore: [{paths: [/spec/replicas, " +
				"/metadata/labels/app.kubernetes.io~1managed-by, /no/such/0]}]}",
			object: deployment("replicas: 2,", "", ""),
			benign: "{spec: {replicas: 7}, metadata: {labels: {app.kubernetes.io/managed-by: me}}}",
			after:  []string{`"replicas":7`, `managed-by":"me"`},
		},
		"an ignored field in one piece": {
			spec: "driftDetection: {ignore: [{paths: [" + container +
				"/args/1], target: {kind: Deploy.*, group: apps, name: web}}]}",
			object: deployment("", "", "args: [a, b],"),
			benign: `[{op: replace, path: ` + container + `/args/1, value: c}]`,
			edit:   `[{op: replace, path: ` + container + `/args/0, value: z}]`,
			want:   "Deployment web is modified: " + inApp + ".args[0] (by editor)",
			after:  []string{`["a","c"]`},
		},
		"an ignored field of a container that has moved": {
			spec:   "driftDetection: {ignore: [{paths: [" + container + "/workingDir]}]}",
			object: deployment("", "", "workingDir: /a,"),
			benign: `[{op: remove, path: ` + container + `/workingDir}, {op: add, path: ` + container +
				`, value: {name: sidecar, image: proxy}}]`,
			edit: `[{op: replace, path: /spec/template/spec/containers/1/image, value: other}]`,
		},
		"rules for other objects": {
			spec: `driftDetection: {ignore: [{paths: [""], target: {name: we}}, ` +
				`{paths: [/spec], target: {kind: Deployment, labelSelector: a=b}}]}`,
			object: deployment("", "", ""),
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, ref := newRig(t), cmp.Or(c.ref, web)
			r.deploy(c.spec, c.object)
			r.wantDrift()
			if c.benign != "" {
				r.edit("controller", ref, c.benign)
				r.wantDrift()
			}
			r.Equal("whether it took a dry run", len(r.writes) > 0, c.dryRun)
			r.edit("editor", ref, cmp.Or(c.edit, newImage))
			r.wantCorrected(cmp.Or(c.want, imageEdit))
			r.wantIn(ref, c.after...)
		})
	}
}

func TestCustomResources(t *testing.T) {
	r := newRig(t)
	r.define(
		"$NS.example.com",
		"Widget",
		`properties: {spec: {type: object, properties: {size: {type: number}, colour: {type: string, default: red},
		parts: {type: array,
			items: {type: object, properties: {id: {type: string}, spare: {type: boolean, default: true}}}}}}}`,
	)
	r.deploy(
		"",
		`{apiVersion: $NS.example.com/v1alpha1, kind: Widget, metadata: {name: web}, `+
			`spec: {size: 2.0, colour: null, unknown: 1, parts: [{id: a}]} }`,
	)
	r.wantDrift()
	r.edit("editor", "$NS.example.com/v1alpha1/Widget/web", "spec: {size: 2.5, colour: blue, parts: [{id: b}]}")
	r.wantCorrected("Widget web is modified: spec.parts[0].id (by editor), spec.size (by editor)")
	r.wantIn("$NS.example.com/v1alpha1/Widget/web", `"colour":"blue"`)
}

func bundled(annotation, bundle string) string { return fmt.Sprintf(webhooks, annotation, bundle) }
