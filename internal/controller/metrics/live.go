package metrics

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/release/status"
)

// State is the controller at one moment.
type State struct {
	// Releases are those of its shard. They are only read.
	Releases []helmv2.HelmRelease
	// InvalidWindows says for each DeployWindow whether it can't be understood.
	InvalidWindows map[types.NamespacedName]bool
	// Running and Queued count the releases that have a slot and that wait for one. Slots is --max-runs.
	Running, Queued, Slots int
}

// Live gives the state at each scrape, so that nothing is kept for a release and none outlives its deletion.
// It returns false for a controller that stands by, which would only repeat its leader.
type Live func() (State, bool)

var (
	conditionDesc = prometheus.NewDesc("helmrun_release_condition", "1 for each condition that a HelmRelease has now.",
		[]string{"namespace", "name", "type", "status", "reason"}, nil)
	suspendedDesc = prometheus.NewDesc(
		"helmrun_release_suspended",
		"Whether a HelmRelease is suspended.",
		[]string{"namespace", "name"},
		nil,
	)
	driftedDesc = prometheus.NewDesc(
		"helmrun_release_drifted",
		"Whether a release that is checked for drift has drifted.",
		[]string{"namespace", "name"},
		nil,
	)
	waitingDesc = prometheus.NewDesc(
		"helmrun_release_waiting",
		"1 for a HelmRelease that waits, with the kind and the name of what it waits for.",
		[]string{"namespace", "name", "for", "object"},
		nil,
	)
	waitingUntilDesc = prometheus.NewDesc(
		"helmrun_release_waiting_until_timestamp_seconds",
		"When a HelmRelease's wait is due to end, if that is known.",
		[]string{"namespace", "name", "for"},
		nil,
	)
	invalidWindowDesc = prometheus.NewDesc(
		"helmrun_window_invalid",
		"Whether a DeployWindow can't be understood, and so counts as closed.",
		[]string{"namespace", "name"},
		nil,
	)
	runningDesc = prometheus.NewDesc("helmrun_runs_live", "Runs that are live.", nil, nil)
	queuedDesc  = prometheus.NewDesc("helmrun_runs_queued", "Releases that wait for a turn to run.", nil, nil)
	slotsDesc   = prometheus.NewDesc("helmrun_runs_limit", "The most runs that may be live at once.", nil, nil)
)

// Describe implements prometheus.Collector.
func (Live) Describe(out chan<- *prometheus.Desc) {
	descs := []*prometheus.Desc{
		conditionDesc, suspendedDesc, driftedDesc, waitingDesc, waitingUntilDesc, runningDesc, queuedDesc, slotsDesc,
		invalidWindowDesc,
	}
	for _, desc := range descs {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (l Live) Collect(out chan<- prometheus.Metric) {
	state, leads := l()
	if !leads {
		return
	}
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	gauge(runningDesc, state.Running)
	gauge(queuedDesc, state.Queued)
	gauge(slotsDesc, state.Slots)
	number := map[bool]int{true: 1}
	for window, invalid := range state.InvalidWindows {
		gauge(invalidWindowDesc, number[invalid], window.Namespace, window.Name)
	}
	for i := range state.Releases {
		hr := &state.Releases[i]
		gauge(suspendedDesc, number[hr.Spec.Suspend], hr.Namespace, hr.Name)
		if wait := status.Waiting(hr); wait != nil {
			gauge(waitingDesc, 1, hr.Namespace, hr.Name, string(wait.For), wait.Name)
			if wait.Until != nil {
				gauge(waitingUntilDesc, int(wait.Until.Unix()), hr.Namespace, hr.Name, string(wait.For))
			}
		}
		for _, condition := range hr.Status.Conditions {
			gauge(conditionDesc, 1, hr.Namespace, hr.Name, condition.Type, string(condition.Status), condition.Reason)
			if condition.Type == helmv2.DriftedCondition {
				gauge(driftedDesc, number[condition.Status == metav1.ConditionTrue], hr.Namespace, hr.Name)
			}
		}
	}
}
