package worker

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

const (
	// checkInterval is so short that a job can fill only some MiB between two checks.
	checkInterval = 10 * time.Millisecond
	// stackShare is the part of the memory that a stack may take, as it grows by doubling.
	stackShare = 8
)

// limitSelf makes the worker exit if it passes limits before stop is called.
//
// The garbage collector can hold these checks up while a job fills one huge allocation. So the parent also watches
// the worker's memory from outside, on Linux, where a worker may share a container's limit with it.
func limitSelf(limits Limits) (stop func()) {
	debug.SetMaxStack(int(limits.Memory / stackShare))
	// Garbage is collected before it could count against the job.
	// A wider margin would only keep a runaway collecting.
	debug.SetMemoryLimit(limits.Memory / 16 * 15)
	cpuDeadline := cpuTime() + limits.CPU
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	return checkRepeatedly(func() {
		metrics.Read(samples)
		if allocated := samples[0].Value.Uint64() - samples[1].Value.Uint64(); int64(allocated) > limits.Memory {
			os.Exit(exitMemory)
		}
		if cpuTime() > cpuDeadline {
			os.Exit(exitCPU)
		}
	})
}

func checkRepeatedly(check func()) (stop func()) {
	done := make(chan struct{})
	go func() {
		ticker := time.NewTicker(checkInterval)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				check()
			}
		}
	}()
	return func() { done <- struct{}{} }
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	exitOnError(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
