package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// ownWrites are those that a cluster makes with no help from helmrun, and renewals of Leases, which elect leaders.
// A release's lock is seen all the same, when it is created.
var ownWrites = []string{
	"PUT leases",
	"PATCH nodes/status",
	"POST serviceaccounts/token",
	"POST subjectaccessreviews",
	"POST tokenreviews",
}

// tally counts the API server's requests since it started, from any client, by verb and resource.
// Dry runs are counted apart.
func (b *bench) tally(
	ctx context.Context,
	counts func(kind string, labels map[string]string) bool,
) (map[string]int, error) {
	families, err := scrape(ctx, b.core.RESTClient().Get().AbsPath("/metrics"))
	if err != nil {
		return nil, fmt.Errorf("reading the API server's metrics: %w", err)
	}
	tally := map[string]int{}
	for _, metric := range families["apiserver_request_total"].GetMetric() {
		labels := map[string]string{}
		for _, label := range metric.Label {
			labels[label.GetName()] = label.GetValue()
		}
		kind := strings.TrimSuffix(labels["verb"]+" "+labels["resource"]+"/"+labels["subresource"], "/")
		if labels["dry_run"] != "" {
			kind += ", dry run"
		}
		if counts(kind, labels) {
			tally[kind] += int(metric.GetCounter().GetValue())
		}
	}
	if len(tally) == 0 {
		return nil, errors.New("the API server's metrics show no such request at all, so they can't be the right ones")
	}
	return tally, nil
}

func (b *bench) writes(ctx context.Context) (map[string]int, error) {
	return b.tally(ctx, func(kind string, labels map[string]string) bool {
		reads := slices.Contains([]string{"GET", "LIST", "WATCH", "CONNECT"}, labels["verb"]) || labels["dry_run"] != ""
		return !reads && !slices.Contains(ownWrites, kind)
	})
}

func (b *bench) requests(ctx context.Context) (map[string]int, error) {
	return b.tally(ctx, func(string, map[string]string) bool { return true })
}

// usage is a process's resident bytes, and its seconds of CPU so far.
type usage struct{ memory, cpu float64 }

func (b *bench) controllerUsage(ctx context.Context) (usage, error) {
	pods, err := b.controllerPods(ctx)
	if err != nil || len(pods) != 1 {
		return usage{}, errors.Join(errors.New("looking for the controller's one pod"), err)
	}
	families, err := scrape(ctx, b.core.Pods(names.Namespace).ProxyGet("http", pods[0].Name, "8080", "/metrics", nil))
	memory, cpu := families["process_resident_memory_bytes"].GetMetric(),
		families["process_cpu_seconds_total"].GetMetric()
	if len(memory) == 0 || len(cpu) == 0 {
		return usage{}, errors.Join(errors.New("reading the controller's use of memory and CPU from its metrics"), err)
	}
	return usage{memory: memory[0].GetGauge().GetValue(), cpu: cpu[0].GetCounter().GetValue()}, nil
}

func scrape(ctx context.Context, request rest.ResponseWrapper) (map[string]*dto.MetricFamily, error) {
	text, err := request.DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}
