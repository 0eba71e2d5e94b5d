package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/helmrun/helmrun/internal/platform/names"
)

const (
	// tenfoldLimit is how many times as long ten times the releases may take.
	tenfoldLimit        = 11
	thousandMemoryLimit = 300 * mebibyte
)

// thousand compares 1,000 releases at once with 100, on a controller that has done nothing else.
func (b *bench) thousand(ctx context.Context, o options, out io.Writer) error {
	if err := b.restart(ctx); err != nil {
		return err
	}
	fmt.Fprintf(out, "1,000 releases at once, in at most %d times the time of 100.\n\n%s", tenfoldLimit, header)
	var results []result
	sizes := []load{
		{name: "hundred", chart: "four", releases: 100, long: true},
		{name: "thousand", chart: "four", releases: 1000, long: true},
	}
	if err := b.timeLoads(ctx, sizes, names.LocalEngine, o, func(_ load, r result) {
		if len(results) > 0 {
			r.target = tenfoldLimit * results[0].median()
		}
		results = append(results, r)
		fmt.Fprint(out, r.row())
	}); err != nil {
		return err
	}
	peak, err := b.peakMemory()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nThat is %.1f times as long. The controller's peak was %.0f MiB resident (target %d).\n",
		results[1].median().Seconds()/results[0].median().Seconds(), peak/mebibyte, thousandMemoryLimit/mebibyte)
	writeCosts(out, results)
	if !results[1].met() || peak >= thousandMemoryLimit {
		return errors.New("1,000 releases miss a target")
	}
	return nil
}
