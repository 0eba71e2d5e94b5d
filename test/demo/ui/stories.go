package main

import "github.com/helmrun/helmrun/test/internal/rig"

const (
	setName    = "proxy"
	volumeName = "$PLATFORM-database"
	// password is the one value in a Secret.
	password = "not-for-the-page"
)

const set = `{` + setKind + `, metadata: {name: proxy}, spec: {
	template: {metadata: {annotations: {helmrun.dev/engine: local}}, spec: {interval: 1h,
		chart: {spec: {chart: proxy, version: 3.1.0, sourceRef: {kind: HelmRepository, name: charts}}}}},
	targets: [
		{name: canary, clusterSelector: {matchLabels: {wave: canary}}, overrides: {releaseName: canary}},
		{name: europe, clusterSelector: {matchLabels: {wave: europe}}, overrides: {releaseName: europe}},
		{name: america, clusterSelector: {matchLabels: {wave: america}}, overrides: {releaseName: america}}]}}`

const gatedWaves = `{spec: {template: {spec: {chart: {spec: {version: 3.2.0}}, values: {settings: {timeout: 10s}}}},
	targets: [
		{name: canary, clusterSelector: {matchLabels: {wave: canary}}, overrides: {releaseName: canary}, soak: 5s},
		{name: europe, clusterSelector: {matchLabels: {wave: europe}}, overrides: {releaseName: europe},
			requireApproval: true, soak: 10m},
		{name: america, clusterSelector: {matchLabels: {wave: america}}, overrides: {releaseName: america}}]}}`

func (s *scene) stories() []story {
	release := func(space *rig.Space, name string, steps ...step) story {
		return story{scene: s, space: space, kind: releaseKind, name: name, steps: steps}
	}
	ready := await("Ready=True")
	return []story{
		release(s.shop, "storefront",
			create(`{apiVersion: v1, kind: Secret, metadata: {name: credentials},
				stringData: {values.yaml: "password: `+password+`"}}`),
			create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: defaults},
				data: {values.yaml: "settings: {logLevel: warn}"}}`),
			install("2.3.0", `{spec: {values: {image: "$IMAGE"},
				dependsOn: [{name: catalog}, {name: gateway, namespace: $PLATFORM}],
				valuesFrom: [{kind: ConfigMap, name: defaults}, {kind: Secret, name: credentials}]}}`),
			ready,
			publish("2.4.0"),
			change(`{metadata: {annotations: {helmrun.dev/engine: tekton}},
				spec: {timeout: 40s, chart: {spec: {version: 2.4.0}},
					values: {migration: "added the column orders.gift_note", settings: {cache: "redis.shop:6379"}}}}`),
			await("Stalled=True")),
		release(s.shop, "recommendations",
			of(s.shop, "storefront", await("Stalled=True")),
			install("0.9.0", "{spec: {dependsOn: [{name: storefront}]}}"),
			await("Ready/DependencyNotReady")),
		release(s.shop, "checkout",
			install("1.8.2", "{}"),
			ready,
			publish("1.9.0"),
			change(`{metadata: {annotations: {helmrun.dev/engine: tekton, helmrun.dev/pipeline: helm-release-gated}},
				spec: {chart: {spec: {version: 1.9.0}}, values: {port: 8443, settings: {timeout: 10s}}}}`),
			await("Ready/AwaitingApproval")),
		release(s.shop, "search",
			install("5.0.1", `{spec: {values: {image: "$IMAGE"}}}`),
			await("Healthy=True"),
			edit("{apiVersion: apps/v1, kind: Deployment, metadata: {name: search}}",
				"{spec: {template: {spec: {nodeSelector: {disk: ssd}}}}}"),
			await("Healthy=False")),
		release(s.shop, "catalog",
			install("3.4.0", `{spec: {driftDetection: {mode: warn},
				dependsOn: [{name: database, namespace: $PLATFORM}]}}`),
			ready,
			edit("{apiVersion: v1, kind: ConfigMap, metadata: {name: catalog}}", "{data: {logLevel: debug}}"),
			await("Drifted=True")),
		release(s.shop, "payments",
			install("7.2.0", "{}"),
			ready,
			change("{spec: {values: {settings: {timeout: 1s}}}}"),
			ready,
			change("{metadata: {annotations: {helmrun.dev/rollback: previous}}}"),
			await("Stalled/Held")),
		release(s.shop, "reviews",
			install("0.4.0", "{}"),
			ready,
			change("{spec: {values: {port: 80800}}}"),
			await("Ready/PreflightFailed")),
		release(s.platform, "database",
			create(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: `+volumeName+`},
				spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /tmp/database}}}`),
			install("16.2.0", "{spec: {values: {volume: "+volumeName+"}}}"),
			ready,
			change(`{spec: {values: {volume: ""}}}`),
			ready),
		release(s.platform, "gateway", install("1.12.0", "{}"), ready),
		release(s.platform, "reports",
			install("2.0.0", "{}"),
			ready,
			change(`{metadata: {annotations: {helmrun.dev/suspend-reason: "the quarter is being closed"}},
				spec: {suspend: true}}`)),
		{scene: s, space: s.edge, kind: setKind, name: setName, steps: []step{
			s.clusterSecret("staging", "canary"),
			s.clusterSecret("frankfurt", "europe"),
			s.clusterSecret("virginia", "america"),
			publish("3.1.0"),
			publish("3.2.0"),
			create(set),
			ready,
			change(gatedWaves),
			await("Ready/AwaitingApproval"),
		}},
	}
}
