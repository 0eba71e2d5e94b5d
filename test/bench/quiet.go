package main

import (
	"context"
	"fmt"
	"time"

	"github.com/helmrun/helmrun/internal/platform/names"
)

const (
	// sweepPeriod is how often the kubelet removes what is left of deleted pods.
	sweepPeriod  = time.Minute
	quietWindow  = 5 * time.Second
	quietCores   = 0.3
	quietTimeout = 5 * time.Minute
)

// awaitQuiet returns when the cluster has done with a crowd of releases, whose removal would count against the next
// round.
func (b *bench) awaitQuiet(ctx context.Context, engine string) error {
	if engine == names.TektonEngine || engine == names.ArgoEngine || engine == floorEngine {
		if err := pause(ctx, sweepPeriod); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(quietTimeout); ; {
		spent, err := b.cpuOf(func() error { return pause(ctx, quietWindow) })
		if err != nil {
			return err
		}
		cores := 0.0
		for _, seconds := range spent {
			cores += seconds / quietWindow.Seconds()
		}
		if cores < quietCores {
			return nil
		} else if time.Now().After(deadline) {
			return fmt.Errorf("the cluster still uses %.1f cores, %s after the round. End whatever else uses it",
				cores, quietTimeout)
		}
	}
}
