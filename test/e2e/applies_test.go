package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// pastThePreflight is the metadata of a release whose action itself is to fail.
const pastThePreflight = "annotations: {helmrun.dev/preflight: warn}"

// sleepingPod is the spec of a pod that the sandbox can run, with further fields of its container.
func sleepingPod(container string) string {
	return `{terminationGracePeriodSeconds: 0, containers: [{` + container +
		` name: app, image: $IMAGE, command: [sleep, "600"]}]}`
}

func TestThePreflightStopsARunBeforeItsHook(t *testing.T) {
	mainPath(t, func(r *rig) {
		service := func(spec string) string {
			return object("service", "{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {"+spec+"}}")
		}
		const tcp, udp = "{name: tcp, port: 53}", "{name: udp, port: 53, protocol: UDP}"
		r.CLI(
			toolbox.Kubectl,
			"label",
			"namespace",
			r.Namespace,
			"pod-security.kubernetes.io/enforce=baseline",
			"--overwrite",
		)
		r.Create("web", service("ports: ["+tcp+", "+udp+"]"))
		r.AwaitRevision("web", 1)

		r.Edit(
			"web",
			"values: {jobs: {migrate: {hook: pre-upgrade, script: 'true'}}}",
			service("selecter: {a: b}, ports: ["+tcp+"]"),
			object("kind", "{apiVersion: nowhere.test/v1, kind: Thing, metadata: {name: a}}"),
			object(
				"pods",
				`{apiVersion: apps/v1, kind: Deployment, metadata: {name: root}, spec: {selector: {matchLabels: {a: b}},
				template: {metadata: {labels: {a: b}},
					spec: `+sleepingPod("securityContext: {privileged: true},")+`}}}`,
			),
		)
		r.Await(
			"web",
			"Ready=False/PreflightFailed",
			"3 problems",
			"spec.selecter",
			"Thing $NS/a",
			"violates PodSecurity",
		)
		r.Equal("the hook has run", r.Object("batch/v1/Job/migrate") != nil, false)
		r.Equal("records", r.Records("web"), "1:deployed")

		r.Edit("web", service("ports: ["+tcp+"]"), "values: {objects: {kind: null, pods: null}}")
		r.AwaitRevision("web", 2)
		r.Equal("ports", r.CLI(toolbox.Kubectl, "get", "service/dns", "-o=jsonpath={.spec.ports[*].protocol}"), "TCP")
	})
}

func TestAnUpgradePastARemovedAPIVersion(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r = r.Trusted()
		define := func(servesBeta bool) {
			const schema = "schema: {openAPIV3Schema: {type: object}}"
			r.Apply(
				fmt.Sprintf(
					`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
				metadata: {name: relics.$NS.test},
				spec: {group: $NS.test, scope: Namespaced, names: {kind: Relic, plural: relics}, versions: [
				{name: v1, served: true, storage: true, %s}, {name: v1beta1, served: %t, storage: false, %[1]s}]}}`,
					schema,
					servesBeta,
				),
			)
			awaitText(r, func() string {
				return fmt.Sprint(
					strings.Contains(r.CLI(toolbox.Kubectl, "api-versions"), r.Expand("$NS.test/v1beta1")),
				)
			}, fmt.Sprint(servesBeta))
		}
		relic := func(name, version string) string {
			return object(name, "{apiVersion: $NS.test/"+version+", kind: Relic, metadata: {name: "+name+"}}")
		}
		define(true)
		r.Create("web", relic("stays", "v1beta1"), relic("goes", "v1beta1"))
		r.AwaitRevision("web", 1)
		define(false)
		r.Edit("web", relic("stays", "v1"), "values: {objects: {goes: null}}")
		r.AwaitRevision("web", 2)
		r.Equal(
			"relics",
			r.CLI(toolbox.Kubectl, "get", r.Expand("relics.$NS.test"), "-o=jsonpath={.items[*].metadata.name}"),
			"stays",
		)
		r.Remove("apiextensions.k8s.io/v1/CustomResourceDefinition/relics.$NS.test")
	})
}

func TestARecreatedStatefulSetKeepsItsPodsAndClaims(t *testing.T) {
	locally(t, func(r *rig) {
		statefulSet := func(app, size string) string {
			return object("db", fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {
				persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, selector: {matchLabels: {app: %s}},
				template: {metadata: {labels: {app: %[1]s}}, spec: %s}, volumeClaimTemplates: [{metadata: {name: data},
				spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}}]}}`,
				app, sleepingPod("volumeMounts: [{name: data, mountPath: /data}],"), size))
		}
		r.Provision()
		r.Create("web", statefulSet("old", "1Mi"))
		r.AwaitRevision("web", 1)
		claim, pod, set := r.AwaitBound("data-db-0"), r.Track("v1/Pod/db-0"), r.Track("apps/v1/StatefulSet/db")

		r.Edit("web", statefulSet("old", "2Mi"))
		r.Await(
			"web",
			"Ready=False/PreflightFailed",
			"StatefulSet $NS/db, spec.volumeClaimTemplates: the field is immutable",
		)
		r.Patch("web", "metadata: {annotations: {helmrun.dev/recreate: StatefulSet/db}}")
		r.AwaitRevision("web", 2)
		r.Equal(
			"the StatefulSet, its pod and its claim are the same",
			[]bool{set.Intact(), pod.Intact(), claim.Intact()},
			"[false true true]",
		)

		r.Edit("web", statefulSet("new", "2Mi"))
		r.AwaitRevision("web", 3)
		r.Equal("the claim is the same", claim.Intact(), true)
		r.Equal("the pod's label", r.Object("v1/Pod/db-0").GetLabels()["app"], "new")
	})
}

func TestAClaimThatOnlyACronJobMountsIsReady(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS},
			provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}`)
		r.Create(
			"web",
			object("claim", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: backup},
			spec: {storageClassName: $NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`),
			object(
				"cron",
				`{apiVersion: batch/v1, kind: CronJob, metadata: {name: backup}, spec: {schedule: "0 0 29 2 *",
			jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: $IMAGE}],
			volumes: [{name: backup, persistentVolumeClaim: {claimName: backup}}]}}}}}}`,
			),
		)
		r.AwaitRevision("web", 1)
		r.Await("web", "Healthy=True")
		r.Remove("storage.k8s.io/v1/StorageClass/$NS")
	})
}
