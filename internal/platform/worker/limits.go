package worker

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Limits bound one job.
type Limits struct {
	// Memory is in bytes, and counts all that the worker's process has allocated.
	Memory int64
	// CPU is the time spent computing. It is much the same on an idle machine and on a busy one.
	CPU time.Duration
	// Elapsed is the time on the clock, which includes waiting for the parent's answers.
	Elapsed time.Duration
}

// A Resource is what a limit bounds.
type Resource string

// The resources that Limits bound.
const (
	Memory  Resource = "memory"
	CPU     Resource = "CPU time"
	Elapsed Resource = "elapsed time"
)

// LimitError says that a job was stopped at a limit.
type LimitError struct{ Resource Resource }

func (e *LimitError) Error() string {
	return fmt.Sprintf("the job passed its limit of %s", e.Resource)
}

// cgroupLimitFiles hold a container's memory limit, under cgroup v2 and v1.
var cgroupLimitFiles = []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}

// ContainerMemory returns the memory limit of this process's container in bytes, if it has one.
func ContainerMemory() (limit int64, found bool) {
	for _, file := range cgroupLimitFiles {
		text, err := os.ReadFile(file)
		if err != nil {
			continue
		}
		limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		return limit, err == nil
	}
	return 0, false
}
