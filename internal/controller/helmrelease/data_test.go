package helmrelease_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	withClaim = "values: {claim: true}"
	// noWait is for workloads, which never become ready here.
	noWait = "{install: {disableWait: true}, upgrade: {disableWait: true}, rollback: {disableWait: true}}"
	// failing makes an action fail after it has written its objects, for as long as the message is "broken".
	failing = `healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "true", ` +
		`failed: "has(data.message) && data.message == 'broken'"}]`
	broken = "values: {message: broken}"
)

// having returns the part of a spec that gives a release these objects, and no others.
func having(objects ...string) string {
	return fmt.Sprintf("values: {objects: {all: %q}}", strings.Join(objects, "\n---\n"))
}

func annotate(r *rig, annotation, value string) {
	r.T.Helper()
	r.Patch("web", fmt.Sprintf("metadata: {annotations: {helmrun.dev/%s: %q}}", annotation, value))
}

// withData returns a rig whose release web has the bound claim web-data.
func withData(t *testing.T, spec ...string) (*rig, releasetest.Tracked) {
	t.Helper()
	r := newRig(t)
	r.Provision()
	start(r)
	r.Create("web", append(spec, withClaim)...)
	r.AwaitRevision("web", 1)
	return r, r.AwaitBound("web-data")
}

// widgets installs a CRD, and returns the apiVersion of its kind Widget.
func widgets(r *rig) string {
	r.T.Helper()
	r.Create("crd", "values: {crd: $NS.test}")
	r.AwaitRevision("crd", 1)
	return "$NS.test/v1"
}

func own(r *rig, ref, ownerRef string) {
	r.T.Helper()
	owner := r.Object(ownerRef)
	edit(
		r,
		ref,
		fmt.Sprintf(`{"metadata": {"ownerReferences": [{"apiVersion": %q, "kind": %q, "name": %q, "uid": %q}]}}`,
			owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID()),
	)
}

func TestEveryPathThatDeletesKeepsABoundClaim(t *testing.T) {
	for name, spec := range map[string]string{
		"client-side": "",
		"server-side": "install: {serverSideApply: true}",
		"with force":  "{upgrade: {force: true}, rollback: {force: true}}",
	} {
		t.Run(name, func(t *testing.T) {
			r, claim := withData(t, spec)
			r.Edit("web", "values: {message: other}")
			r.AwaitRevision("web", 2)
			r.Edit("web", "values: {claim: false}")
			r.AwaitRevision("web", 3)
			claim.ExpectKept()
			r.AwaitEvent("web", "Warning DataKept Release $NS/web has let go of PersistentVolumeClaim $NS/web-data")

			r.Expect(askToRollBack(r, "2"), "Remediated=True")
			claim.ExpectInUse()
			r.Expect(askToRollBack(r, "3"), "Remediated=True")
			claim.ExpectKept()

			r.Edit("web", "values: {claim: true, message: again}")
			r.AwaitRevision("web", 6)
			claim.ExpectInUse()
			r.Delete("web")
			claim.ExpectKept()
			r.AwaitGone("v1/ConfigMap/web")

			r.Create("web", spec, withClaim, "install: {disableTakeOwnership: true}")
			r.AwaitRevision("web", 1)
			claim.ExpectInUse()
		})
	}
}

func TestAClaimThatAFailedUpgradeMadeIsKept(t *testing.T) {
	// The release becomes ready, or fails, only once the claim is bound.
	const failOnceBound = `healthCheckExprs: [{apiVersion: v1, kind: PersistentVolumeClaim, current: "false", ` +
		`failed: "status.phase == 'Bound'"}]`
	for name, spec := range map[string]string{
		"cleanupOnFail": "upgrade: {cleanupOnFail: true}",
		"rollback":      "upgrade: {remediation: {remediateLastFailure: true}}",
		"uninstall":     "upgrade: {remediation: {remediateLastFailure: true, strategy: uninstall}}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Provision()
			start(r)
			r.Create("web", spec, failOnceBound)
			r.AwaitRevision("web", 1)
			r.Edit("web", withClaim)
			claim := r.AwaitBound("web-data")
			r.Await("web", "Stalled=True/RetriesExceeded")
			r.AwaitEvent("web", "DataKept")
			r.Equal("the claim is intact", claim.Intact(), true)
		})
	}
}

func TestWhatHoldsNoDataIsDeleted(t *testing.T) {
	r := newRig(t)
	start(r)
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: own, namespace: $NS-own}, spec: {
		selector: {matchLabels: {a: b}},
			template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`
	r.Create("web", noWait, "values: {claim: true, crd: $NS.test, namespace: $NS-own, database: Delete}",
		having(deployment))
	r.AwaitRevision("web", 1)
	r.Edit("web", having(deployment, "{apiVersion: $NS.test/v1, kind: Widget, metadata: {name: own}}"))
	r.AwaitRevision("web", 2)
	var all []releasetest.Tracked
	for _, ref := range []string{
		"v1/PersistentVolumeClaim/web-data", "v1/Secret/web-db", "apps/v1/StatefulSet/web-db", "v1/Namespace/$NS-own",
		"apiextensions.k8s.io/v1/CustomResourceDefinition/widgets.$NS.test",
	} {
		all = append(all, r.Track(ref))
	}
	r.Edit("web", "values: null")
	r.AwaitRevision("web", 3)
	for _, object := range all {
		object.ExpectDeleted()
	}
	r.Equal("there is an event DataKept", strings.Contains(r.Events("web"), "DataKept"), false)
}

func TestANamespaceWithAWorkloadOrTheReleaseItselfIsKept(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web", noWait, "values: {namespace: $NS-team}",
		having("{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}"))
	r.AwaitRevision("web", 1)
	team, home := r.Track("v1/Namespace/$NS-team"), r.Track("v1/Namespace/$NS")
	r.In(r.Namespace + "-team").Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: theirs},
		spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}`)
	annotate(r, "allow-delete", "Namespace/"+r.Namespace)
	r.Edit("web", "values: null")
	r.AwaitRevision("web", 2)
	team.ExpectKept()
	home.ExpectKept()
	r.AwaitEvent("web", "as Job $NS-team/theirs would go with it")
}

func TestAllowDeleteLiftsProtection(t *testing.T) {
	for name, test := range map[string]struct {
		annotation, policy string
		deleted            bool
	}{
		"by name":             {"Secret/other,\n persistentvolumeclaim/web-data", "{}", true},
		"for all":             {"*", "{}", true},
		"of another claim":    {"PersistentVolumeClaim/other", "{}", false},
		"by the policy":       {"", "namespaces: [{match: $NS, allowDelete: true}]", true},
		"of other namespaces": {"", "namespaces: [{match: preview-*, allowDelete: true}]", false},
	} {
		t.Run(name, func(t *testing.T) {
			r, claim := withData(t)
			setPolicy(r, test.policy)
			annotate(r, "allow-delete", test.annotation)
			r.Delete("web")
			r.Equal("the claim is deleted", !claim.Intact(), test.deleted)
		})
	}
}

func TestAMalformedAllowDeleteIsRefusedAndAllowsNothing(t *testing.T) {
	r, claim := withData(t)
	annotate(r, "allow-delete", "true")
	r.Await("web", "Stalled=True", `the annotation helmrun.dev/allow-delete: "true" is not of the form Kind/name`)
	r.Delete("web")
	claim.ExpectKept()
}

func TestThePolicyAndTheLiveObjectCanProtect(t *testing.T) {
	r := newRig(t)
	setPolicy(r, "protectedKinds: [ServiceAccount]")
	start(r)
	r.Create("web", having("{apiVersion: v1, kind: ServiceAccount, metadata: {name: precious}}"))
	r.AwaitRevision("web", 1)
	account, settings := r.Track("v1/ServiceAccount/precious"), r.Track("v1/ConfigMap/web")
	edit(r, "v1/ConfigMap/web", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	r.Delete("web")
	account.ExpectKept()
	settings.ExpectInUse()
}

func TestAnOperatorsResourceIsKeptWithItsPassword(t *testing.T) {
	r := newRig(t)
	r.Provision()
	start(r)
	version := widgets(r)
	database := func(name string) string {
		return "{apiVersion: " + version + ", kind: Widget, metadata: {name: " + name + "}}"
	}
	secret := func(name string) string { return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}}" }
	r.Create("web", having(database("db"), secret("password"), secret("unrelated")))
	r.AwaitRevision("web", 1)
	// The operator makes something that owns the claim, and a pod.
	r.Apply(releasetest.Claim("db-1") + `
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: instance}}
---
{apiVersion: v1, kind: Pod, metadata: {name: db-1}, spec: {
  containers: [{name: db, image: db, env: [{name: P, valueFrom: {secretKeyRef: {name: password, key: p}}}]}],
  volumes: [{name: data, persistentVolumeClaim: {claimName: db-1}}]}}`)
	r.AwaitBound("db-1")
	own(r, "v1/ConfigMap/instance", version+"/Widget/db")
	own(r, "v1/PersistentVolumeClaim/db-1", "v1/ConfigMap/instance")
	owner := r.Track(version + "/Widget/db")
	password, unrelated := r.Track("v1/Secret/password"), r.Track("v1/Secret/unrelated")

	r.Edit("web", having(database("renamed"), secret("password")))
	r.Await(
		"web",
		"Stalled=True/DataAtRisk",
		"leave PersistentVolumeClaim $NS/db-1 behind",
		"an empty Widget $NS/renamed",
	)

	r.Edit("web", having(secret("password")))
	r.AwaitRevision("web", 2)
	owner.ExpectKept()
	unrelated.ExpectDeleted()
	r.Delete("web")
	password.ExpectKept()
}

func TestAKeptClaimProtectsItsSecretInLaterActions(t *testing.T) {
	r := newRig(t)
	r.Provision()
	start(r)
	const password = `{apiVersion: v1, kind: Secret, stringData: {password: "{{ randAlphaNum 20 }}"},
		metadata: {name: password, annotations: {helm.sh/hook: pre-install}}}`
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: db},
		spec: {containers: [{name: db, image: db}], volumes: [
		{name: data, persistentVolumeClaim: {claimName: web-data}}, {name: password, secret: {secretName: password}}]}}`
	r.Create("web", noWait, withClaim, having(password, pod))
	r.AwaitRevision("web", 1)
	claim, secret := r.AwaitBound("web-data"), r.Track("v1/Secret/password")
	r.Delete("web")
	r.Create("web", noWait, withClaim, having(password, pod))
	r.AwaitRevision("web", 1)
	claim.ExpectInUse()
	secret.ExpectInUse()
}

func TestAClaimThatIsAHookIsReused(t *testing.T) {
	for _, policy := range []string{"before-hook-creation", "hook-succeeded"} {
		t.Run(policy, func(t *testing.T) {
			r := newRig(t)
			r.Provision()
			start(r)
			r.Apply(releasetest.Claim("hooked"))
			claim := r.AwaitBound("hooked")
			r.Create("web", having(strings.Replace(
				releasetest.Claim("hooked"),
				"metadata: {",
				"metadata: {annotations: {helm.sh/hook: 'pre-install,pre-upgrade', "+
					"helm.sh/hook-delete-policy: "+policy+"}, ",
				1,
			)))
			r.AwaitRevision("web", 1)
			r.Edit("web", "values: {message: other}")
			r.AwaitRevision("web", 2)
			r.Equal(
				"there is an event DataKept",
				strings.Contains(r.Events("web"), "DataKept"),
				policy == "hook-succeeded",
			)
			r.Delete("web")
			claim.ExpectKept()
		})
	}
}

func TestEachKindOfReinstallStalls(t *testing.T) {
	testenv.Slow(t)
	for name, change := range map[string]func(*rig){
		"releaseName":      func(r *rig) { r.Edit("web", "releaseName: shop") },
		"storageNamespace": func(r *rig) { r.Edit("web", "storageNamespace: "+r.NewNamespace().Namespace) },
		"its own targetNamespace": func(r *rig) {
			r.Edit("web", "targetNamespace: $NS")
		},
		"another targetNamespace": func(r *rig) {
			r.Edit("web", "{releaseName: web, targetNamespace: $NS-new, install: {createNamespace: true}}")
		},
		"the chart's name": func(r *rig) {
			renamed := r.App("1.0.0")
			renamed.Name = "renamed"
			r.Repo.Add(renamed)
			r.Edit("web", "chart: {spec: {chart: renamed}}")
		},
		"fullnameOverride": func(r *rig) { r.Edit("web", "values: {fullnameOverride: shop}") },
	} {
		t.Run(name, func(t *testing.T) {
			r, claim := withData(t)
			change(r)
			hr := r.Await("web", "Stalled=True/DataAtRisk")
			r.Expect(hr, "Ready=False/DataAtRisk", "PersistentVolumeClaim $NS/web-data")
			claim.ExpectInUse()
			r.Equal("records", r.Records("web"), "1:deployed")
			r.Equal("a namespace was made", r.Object("v1/Namespace/$NS-new") != nil, false)

			r.In(r.Namespace + "-new").Provision()
			annotate(r, "start-empty", "*")
			r.Await("web", "Ready=True")
			r.Equal("the claim is intact", claim.Intact(), true)
		})
	}
}

func TestAStalledReleaseStartsNoRunUntilSomethingChanges(t *testing.T) {
	r := newRig(t)
	r.Provision()
	start(r, "--min-retry-delay=1ms", "--max-retry-delay=1ms")
	r.Create("web", withClaim)
	r.AwaitRevision("web", 1)
	r.Edit("web", "releaseName: shop")
	r.Await("web", "Stalled=True/DataAtRisk")
	// With no back-off, a retry would begin before this other release is installed.
	r.Create("other")
	r.AwaitRevision("other", 1)
	r.Expect(r.Get("web"), "LastRun=False/Blocked", "Attempt 2 ")

	r.Edit("web", "releaseName: null")
	r.ExpectPlain(r.AwaitRevision("web", 1))

	r.Edit("web", "releaseName: shop")
	r.Await("web", "Stalled=True/DataAtRisk")
	r.Remove("v1/PersistentVolumeClaim/web-data")
	r.Request("web")
	r.Await("web", "Ready=True", "shop.v1")
}

func TestUndoingAFailedActionRemovesOnlyWhatItMade(t *testing.T) {
	const byHand = "{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand}, data: {a: b}}"
	const made = "{apiVersion: v1, kind: ConfigMap, metadata: {name: made}, data: {a: b}}"
	for name, undo := range map[string]func(*rig){
		"revert":   func(r *rig) { r.Edit("web", "values: null"); r.Await("web", "Ready=True") },
		"rollback": func(r *rig) { askToRollBack(r, "1") },
		"deletion": func(r *rig) { r.Delete("web") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			start(r)
			r.Apply(byHand)
			earlier := r.Track("v1/ConfigMap/by-hand")
			r.CreateWith("web", `annotations: {helmrun.dev/allow-delete: "*"}`, failing, "maxHistory: 2")
			r.AwaitRevision("web", 1)
			// The revision that took it over is pruned before the failure is undone.
			for attempt := range 3 {
				r.Edit("web", broken, having(byHand, made), fmt.Sprintf("values: {attempt: %d}", attempt))
				r.Await("web", "Stalled=True/RetriesExceeded")
			}
			later := r.Track("v1/ConfigMap/made")
			undo(r)
			earlier.ExpectInUse()
			later.ExpectDeleted()
		})
	}
}

func TestAnObjectOfALiveHelmCLIReleaseIsRefused(t *testing.T) {
	r := newRig(t)
	r.Provision()
	r.CLI(toolbox.Helm3, "install", "theirs", "app", "--repo", r.Repo.URL, "--set", "claim=true")
	claim := r.AwaitBound("theirs-data")
	start(r)
	r.Create("web", having(releasetest.Claim("theirs-data")))
	r.Await(
		"web",
		"Ready=False/InstallFailed",
		"PersistentVolumeClaim $NS/theirs-data belongs to Helm release $NS/theirs",
	)
	r.Equal("records", r.Records("web"), "")

	r.Edit(
		"web",
		having("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, annotations: {helm.sh/hook: pre-install}}}"),
	)
	r.Await("web", "Ready=False/InstallFailed", "ConfigMap $NS/theirs belongs to Helm release $NS/theirs")
	r.Equal("their message", r.Message("theirs"), "hello")

	// This is how an object is moved.
	edit(
		r,
		"v1/PersistentVolumeClaim/theirs-data",
		`{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`,
	)
	r.CLI(toolbox.Helm3, "upgrade", "theirs", "app", "--repo", r.Repo.URL, "--set", "claim=false")
	r.Edit("web", having(releasetest.Claim("theirs-data")))
	r.Await("web", "Ready=True")
	claim.ExpectInUse()
}
