package health_test

import (
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

func (c *cluster) state(ref health.Ref, opts health.Options) health.State {
	c.t.Helper()
	states, err := c.Check(c.context(), []health.Ref{ref}, opts)
	c.must(err)
	return states[0]
}

func TestCheck(t *testing.T) {
	jobs, hook := health.Options{Jobs: true}, health.Options{Hook: true}
	for _, tc := range []struct {
		name, object, status string
		opts                 health.Options
		ready                bool
		want                 string
	}{
		{"config", configMap, "", jobs, true, "Current: is ready"},
		{"available", deployment, available, jobs, true, "Current: is ready"},
		{"new", deployment, "", jobs, false, "InProgress: has 0 of 2 pods ready"},
		{"old pods left", deployment, strings.Replace(available, "updatedReplicas: 2", "updatedReplicas: 1", 1), jobs,
			false, "InProgress: has not finished its rollout (Updated: 1/2)"},
		{"paused", strings.Replace(deployment, "replicas: 2", "paused: true", 1), "", jobs, true, "Current: is paused"},
		{"running job", job, `{startTime: "2026-01-01T00:00:00Z", active: 1}`, jobs, false,
			"InProgress: has not finished (1 active, 0 succeeded, 0 failed)"},
		{"job not awaited", job, "", health.Options{}, true, "Current: is not awaited"},
		{"failed job not awaited", job, jobFailed, health.Options{}, false, "Failed: failed (BackoffLimitExceeded)"},
		{"complete job", job, jobComplete, jobs, true, "Current: succeeded"},
		{"hook deployment", deployment, "", hook, true, "Current: is not awaited"},
		{"ready hook pod", pod, `{phase: Running, conditions: [{type: Ready, status: "True"}]}`, hook, false,
			"InProgress: has not finished (Running)"},
		{"claim", claim, "", jobs, false, "InProgress: is not bound to a volume"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := newCluster(t)
			got := c.state(c.add(tc.object, tc.status), tc.opts)
			if got.Ready != tc.ready || got.Status+": "+got.Message != tc.want {
				t.Errorf("got %t, %s: %s", got.Ready, got.Status, got.Message)
			}
		})
	}
}

func TestCheckOfWhatIsMissing(t *testing.T) {
	c := newCluster(t)
	unknown := health.Ref{APIVersion: "example.com/v9", Kind: "Unknown", Namespace: c.namespace, Name: "a"}
	for ref, ready := range map[health.Ref]bool{c.ref(job): true, c.ref(deployment): false, unknown: false} {
		if got := c.state(ref, health.Options{Jobs: true}); got.Ready != ready || got.Status != "NotFound" {
			t.Errorf("%s: %t, %s", ref, got.Ready, got.Status)
		}
	}
	_, err := c.as("get").Check(c.context(), []health.Ref{c.ref(configMap)}, health.Options{})
	c.expect(err, `reading ConfigMap NS/config: configmaps "config" is forbidden`)
}

func container(fields string) string {
	return "{phase: Running, containerStatuses: [{name: app, image: 'web:2', imageID: '', ready: false, " + fields +
		"}]}"
}

var crashing = container(
	"restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, " +
		"lastState: {terminated: {exitCode: 3, reason: Error, message: canary}}",
)

func TestCauses(t *testing.T) {
	unschedulable := func(why string) string {
		return `{conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "` + why + `"}]}`
	}
	for want, arrange := range map[string]func(*cluster, health.Ref){
		"container app of pod web-1 is in CrashLoopBackOff (exit code 3)": func(c *cluster, _ health.Ref) {
			c.add(pod, crashing)
		},
		"container app of pod web-1 is in CrashLoopBackOff (exit code 137, OOMKilled)": func(c *cluster, _ health.Ref) {
			c.add(pod, strings.Replace(crashing, "3, reason: Error", "137, reason: OOMKilled", 1))
		},
		"container app of pod web-1 is in CrashLoopBackOff (exit code 3): " +
			"Liveness probe failed: timeout": func(c *cluster, _ health.Ref) {
			c.event(c.add(pod, crashing), "reason: Unhealthy, message: 'Liveness probe failed: timeout'")
		},
		"container app of pod web-1 is in ImagePullBackOff (image web:2): not found": func(c *cluster, _ health.Ref) {
			c.add(pod, container("state: {waiting: {reason: ImagePullBackOff, message: not found}}"))
		},
		"container app of pod web-1 fails its probe: " +
			"Readiness probe failed: status 503": func(c *cluster, _ health.Ref) {
			ref := c.add(pod, container("state: {running: {}}"))
			c.event(ref,
				"reason: Unhealthy, lastTimestamp: '2026-01-01T00:00:09Z', "+
					"message: 'Readiness probe failed: status 503'")
			c.event(ref,
				"reason: Unhealthy, lastTimestamp: '2026-01-01T00:00:01Z', message: 'Readiness probe failed: refused'")
		},
		"pod web-1 is unschedulable: Insufficient cpu": func(c *cluster, _ health.Ref) {
			c.add(pod, unschedulable("Insufficient cpu"))
		},
		"pod web-1 is unschedulable: its PersistentVolumeClaim data is not bound to a volume: " +
			"no storage class": func(c *cluster, _ health.Ref) {
			c.event(c.add(claim, ""), "reason: ProvisioningFailed, message: no storage class")
			c.add(strings.Replace(pod, "containers:",
				"volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers:", 1),
				unschedulable("pod has unbound immediate PersistentVolumeClaims"))
		},
		"pod web-1 is Pending: secret tls not found": func(c *cluster, _ health.Ref) {
			c.event(c.add(pod, ""), "reason: FailedMount, message: secret tls not found")
		},
		"FailedCreate: exceeded quota: pods": func(c *cluster, web health.Ref) {
			c.status(web,
				`{conditions: [{type: ReplicaFailure, status: "True", `+
					`reason: FailedCreate, message: "exceeded quota: pods"}]}`)
		},
		"exceeded quota: cpu": func(c *cluster, web health.Ref) {
			c.event(web, "reason: FailedCreate, message: 'exceeded quota: cpu'")
		},
		"": func(c *cluster, _ health.Ref) { // Another workload's pod is no cause.
			c.add(strings.Replace(pod, "labels:",
				"ownerReferences: [{apiVersion: batch/v1, kind: Job, "+
					"name: web-hook, uid: x, controller: true}], labels:",
				1), crashing)
		},
	} {
		t.Run("", func(t *testing.T) {
			c := newCluster(t)
			web := c.add(deployment, "")
			arrange(c, web)
			got := c.state(web, health.Options{}).Message
			want := strings.TrimSuffix("has 0 of 2 pods ready: "+want, ": ")
			if got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestARefusalOfPodsEndsWithALaterPod(t *testing.T) {
	c := newCluster(t)
	web := c.add(deployment, "")
	c.event(web, "reason: FailedCreate, lastTimestamp: '2026-01-01T00:00:00Z', message: refused")
	if got := c.state(web, health.Options{}).PodsRefused; got != "refused" {
		t.Errorf("with no pod, the refusal is %q", got)
	}
	c.add(pod, `{phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	if got := c.state(web, health.Options{}).PodsRefused; got != "" {
		t.Errorf("with a later pod, the refusal is %q", got)
	}
}

func rules(t *testing.T, list string) (*health.Rules, error) {
	t.Helper()
	var spec helmv2.HelmReleaseSpec
	if err := yaml.UnmarshalStrict([]byte("healthCheckExprs: ["+list+"]"), &spec); err != nil {
		t.Fatal(err)
	}
	return health.NewRules(spec)
}

func TestRules(t *testing.T) {
	c := newCluster(t)
	config, web := c.add(configMap, ""), c.add(deployment, available)
	c.patch(web, "{spec: {replicas: 3}}")
	secret := c.add("{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: Y2FuYXJ5}}", "")
	for _, tc := range []struct {
		ref         health.Ref
		rules, want string
	}{
		{config, `{apiVersion: v1, current: "metadata.name == 'config'"}`, "Current: is ready"},
		{config, `{apiVersion: v1, current: "false"}`,
			"InProgress: is not ready: spec.healthCheckExprs[0].current is false"},
		{config, `{apiVersion: v1, current: "true", failed: "true"}`,
			"Failed: failed: spec.healthCheckExprs[0].failed is true"},
		{config, `{apiVersion: v1, current: "true", failed: "true", inProgress: "true"}`,
			"InProgress: is not ready: spec.healthCheckExprs[0].inProgress is true"},
		{config, `{apiVersion: v9, kind: ConfigMap, current: "true"}, {apiVersion: v1, current: "false"}`,
			"Current: is ready"},
		{config, `{apiVersion: apps/v1, current: "false"}`, "Current: is ready"},
		{config, `{apiVersion: v1, current: "metadata.x"}`,
			"Unknown: can't be judged by spec.healthCheckExprs[0].current: no such key: x"},
		{secret, `{apiVersion: v1, current: "metadata[data.k]"}`,
			"Unknown: can't be judged by spec.healthCheckExprs[0].current"},
		{web, `{apiVersion: apps/v1, current: "true"}`,
			"InProgress: has a change that its controller has not seen yet"},
	} {
		var err error
		c.Rules, err = rules(t, tc.rules)
		c.must(err)
		if got := c.state(tc.ref, health.Options{}); got.Status+": "+got.Message != tc.want {
			t.Errorf("%s: got %s: %s", tc.rules, got.Status, got.Message)
		}
	}
}

func TestBadRules(t *testing.T) {
	for list, want := range map[string]string{
		`{apiVersion: v1, current: "true", failed: "a =="}`: "spec.healthCheckExprs[0].failed is not valid CEL",
		`{apiVersion: v1}`:                     "spec.healthCheckExprs[0].current is not valid CEL",
		`{apiVersion: a/b/c, current: "true"}`: "spec.healthCheckExprs[0].apiVersion",
		`{apiVersion: v1, current: "true"}, {apiVersion: v2, current: "true"}`: "spec.healthCheckExprs[1] " +
			"has the same group and kind",
	} {
		_, err := rules(t, list)
		got := failure.Of(err, "")
		if got == nil || got.Reason != failure.InvalidCEL || !got.Stalled || !strings.HasPrefix(got.Message, want) {
			t.Errorf("%s: got %+v", list, got)
		}
	}
}
