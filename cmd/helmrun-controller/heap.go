package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// By default Go lets the heap double between collections. The controller's is mostly caches, which make no garbage.
	// So a large heap may grow by maxGarbage, or by minGCPercent if that is more.
	maxGarbage       = 40 << 20
	minGCPercent     = 33
	defaultGCPercent = 100
)

// limitGarbage adjusts the collector after each collection, unless the operator has set GOGC.
func limitGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * maxGarbage / max(live[0].Value.Uint64(), 1)
	debug.SetGCPercent(int(min(max(percent, minGCPercent), defaultGCPercent)))
	// Nothing refers to this object, so the next collection frees it.
	runtime.AddCleanup(new(*int), func(struct{}) { limitGarbage() }, struct{}{})
}
