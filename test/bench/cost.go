package main

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"
)

// cost is what the machine spent on a round, or on the mean of some.
type cost struct {
	// CPU is in seconds, by spender.
	CPU map[string]float64 `json:"cpuSeconds"`
	// Requests counts those to the API server, from every client, by verb and resource.
	Requests map[string]float64 `json:"requests"`
}

// costOf returns what was spent while do ran.
func (b *bench) costOf(ctx context.Context, do func() error) (cost, error) {
	// The API server's metrics are dear, so they are read outside the count of CPU time.
	asked, err := b.requests(ctx)
	if err != nil {
		return cost{}, err
	}
	spent, err := b.cpuOf(do)
	if err != nil {
		return cost{}, err
	}
	totals, err := b.requests(ctx)
	c := cost{CPU: spent, Requests: map[string]float64{}}
	for kind, total := range totals {
		if total > asked[kind] {
			c.Requests[kind] = float64(total - asked[kind])
		}
	}
	return c, err
}

// cpuOf returns each spender's seconds of CPU while do ran.
func (b *bench) cpuOf(do func() error) (map[string]float64, error) {
	before, err := b.cpuSoFar()
	if err == nil {
		err = do()
	}
	if err != nil {
		return nil, err
	}
	after, err := b.cpuSoFar()
	for spender := range after {
		after[spender] = max(0, after[spender]-before[spender])
	}
	return after, err
}

func meanCost(costs []cost) cost {
	mean := cost{CPU: map[string]float64{}, Requests: map[string]float64{}}
	for _, c := range costs {
		for kind, count := range c.Requests {
			mean.Requests[kind] += count / float64(len(costs))
		}
		for spender, spent := range c.CPU {
			mean.CPU[spender] += spent / float64(len(costs))
		}
	}
	return mean
}

func writeCosts(out io.Writer, results []result) {
	fmt.Fprint(out, "\nSeconds of CPU and requests to the API server, while the clock ran, in the mean round:\n\n")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "load\tengine\t")
	for _, spender := range spenders {
		fmt.Fprint(table, spender, "\t")
	}
	fmt.Fprint(table, "all\trequests\t\n")
	for _, r := range results {
		mean := meanCost(r.costs)
		fmt.Fprintf(table, "%s\t%s\t", r.load, r.engine)
		for _, spender := range spenders {
			fmt.Fprintf(table, "%.2f\t", mean.CPU[spender])
		}
		fmt.Fprintf(table, "%.2f\t%.0f\t\n", sum(mean.CPU), sum(mean.Requests))
	}
	table.Flush()
}
