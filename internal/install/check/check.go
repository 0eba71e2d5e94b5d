// Package check reports what is missing or wrong in a cluster's helmrun, each with its fix.
package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/kube"
)

// Status is how a finding weighs.
type Status string

// The statuses. What could not be looked at has Failed.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Finding is one thing that was looked at. Its JSON is promised.
type Finding struct {
	// Check is cluster, crds, controller, versions, rights, policy, engines, images or flux.
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	// Fix is empty if all is well.
	Fix string `json:"fix"`
}

// Report is all findings. Its JSON is promised.
type Report struct {
	// OK says that none has Failed.
	OK        bool      `json:"ok"`
	Namespace string    `json:"namespace"`
	Findings  []Finding `json:"findings"`
}

// Count returns how many findings have a status.
func (r Report) Count(status Status) int {
	return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Status != status }))
}

// Options say what to check.
type Options struct {
	// Namespace is helmrun's. Empty means wherever it is found.
	Namespace string
	// Pull starts a pod, for at most PullTimeout, to prove that the steps' image can be pulled. Nothing else writes.
	Pull        bool
	PullTimeout time.Duration
}

type checker struct {
	*install.ClusterState
	opts Options
	// topic is the check that is under way.
	topic    string
	findings []Finding
}

// Run checks the cluster. An error while looking is a finding too.
func Run(ctx context.Context, cluster *kube.Cluster, opts Options) Report {
	c := &checker{opts: opts, topic: "cluster"}
	var err error
	if c.ClusterState, err = install.Inspect(ctx, cluster, opts.Namespace); err != nil {
		c.fail("See that kubectl get deployments -A works", "%v", err)
		return Report{Namespace: opts.Namespace, Findings: c.findings}
	}
	for _, each := range []struct {
		topic string
		run   func(context.Context) error
		// alone says that it makes sense with no controller.
		alone bool
	}{
		{"cluster", c.server, true}, {"crds", c.crds, true}, {"controller", c.controller, true},
		{"versions", c.versions, false},
		{"rights", c.rights, false}, {"policy", c.policy, false}, {"engines", c.engines, true},
		{"images", c.images, false}, {"flux", c.flux, true},
	} {
		if c.topic = each.topic; c.Own == nil && !each.alone {
			continue
		} else if err := each.run(ctx); err != nil {
			c.fail("Run this again, with an administrator's rights", "it could not be checked: %v", err)
		}
	}
	report := Report{Namespace: c.Namespace, Findings: c.findings}
	report.OK = report.Count(Failed) == 0
	return report
}

func (c *checker) add(status Status, fix, format string, args ...any) {
	c.findings = append(
		c.findings,
		Finding{Check: c.topic, Status: status, Message: fmt.Sprintf(format, args...), Fix: fix},
	)
}

func (c *checker) fail(fix, format string, args ...any) { c.add(Failed, fix, format, args...) }
func (c *checker) warn(fix, format string, args ...any) { c.add(Warning, fix, format, args...) }

// otherwise says that all is well, unless the check has found something.
func (c *checker) otherwise(format string, args ...any) {
	if !slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Check == c.topic }) {
		c.add(OK, "", format, args...)
	}
}

// install is the command that restores what the chart holds.
func (c *checker) install() string {
	if c.Own == nil {
		return "helmrun install --registry HOST[:PORT][/PREFIX]"
	}
	return "helmrun install -n " + c.Namespace
}
