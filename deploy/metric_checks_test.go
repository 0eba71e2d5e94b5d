package deploy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestWhoMayWriteAMetricCheckAndWhatItMaySay(t *testing.T) {
	c, ctx := newCluster(t, toolbox.Helm4), t.Context()
	c.check(c.install("--set=runner.clusterRole=helmrun-edit"))
	checkOf := func(address, spec string) *unstructured.Unstructured {
		check := &unstructured.Unstructured{}
		c.check(yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: helmrun.dev/v1alpha1, kind: MetricCheck,
			metadata: {name: errors, namespace: default}, spec: {prometheus: {address: %q, query: up}, %s}}`,
			address, spec), check))
		return check
	}
	const address = "http://prometheus:9090"
	operator := c.member("olga", "helmrun-check-editor")
	runner := c.as("system:serviceaccount:" + names.Namespace + ":" + names.RunnerAccount)
	viewer, editor := c.member("vic", "helmrun-view"), c.member("ed", "helmrun-edit")
	testenv.Eventually(t, time.Minute, func() error {
		return operator.Create(ctx, checkOf(address, `max: "1"`), client.DryRunAll)
	})

	for spec, want := range map[string]string{
		`count: 1`:                             "set min, max or both",
		`max: 0.01`:                            "must be of type string",
		`max: 1%`:                              "spec.max in body should match",
		`min: "2", max: "1e-1"`:                "min must not be above max",
		`max: "1", failureLimit: 5`:            "failureLimit must be below count",
		`max: "1", count: 0`:                   "greater than or equal to 1",
		`max: "1", interval: 0s`:               "must be 100ms or more",
		`max: "1", interval: 1d`:               "spec.interval in body should match",
		`max: "1", interval: 7h`:               "24h at most",
		`max: "1", count: 1, interval: 25h`:    "24h at most",
		`max: "1", initialDelay: 23h58m1s`:     "24h at most",
		`max: "1", count: 87, interval: 1005s`: "24h at most",
	} {
		err := operator.Create(ctx, checkOf(address, spec), client.DryRunAll)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
	if operator.Create(ctx, checkOf("http://me:password@prometheus", `max: "1"`), client.DryRunAll) == nil {
		t.Error("an address with a password was accepted, which every viewer could read")
	}

	check := checkOf(address, `max: "1"`)
	c.check(operator.Create(ctx, check))
	for _, reader := range []client.Client{viewer, runner} {
		testenv.Eventually(t, time.Minute, func() error {
			return reader.List(ctx, &v1alpha1.MetricCheckList{}, client.InNamespace("default"))
		})
	}
	// These two roles are all that the chart adds to edit and admin, and so to the namespace role.
	for _, user := range []client.Client{viewer, editor} {
		c.check(refused(user.Create(ctx, checkOf(address, `max: "1"`))))
		c.check(refused(user.Update(ctx, check)))
		c.check(refused(user.Delete(ctx, check)))
	}
}
