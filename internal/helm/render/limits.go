package render

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/platform/worker"
)

// The variables that change the limits of one render.
const (
	TimeVariable   = "HELMRUN_MAX_RENDER_TIME"
	MemoryVariable = "HELMRUN_MAX_RENDER_MEMORY"
	OutputVariable = "HELMRUN_MAX_RENDER_OUTPUT"
)

const (
	// defaultCPUTime can't be much lower: docs/reference/performance.md has real charts that take 5 s and 11 s.
	defaultCPUTime = 15 * time.Second
	defaultMemory  = 512 << 20
	defaultOutput  = 16 << 20
	// defaultSharedMemory is for all of a process's renders together.
	defaultSharedMemory = 1 << 30
	// waitingTime is allowed on top of the CPU time, for lookups, downloads and a busy machine.
	waitingTime = 2 * time.Minute
	// bytesPerField gives the number of fields that the output may have. A field costs far more to parse than to write.
	bytesPerField = 32
	// lookupShare is the part of a render's memory that one answer to lookup may take as text.
	lookupShare = 8
)

// ErrLimit is in the error of a render that was stopped at a limit. That error quotes no value.
var ErrLimit = errors.New("passed the limit")

type limits struct {
	worker.Limits
	output int64
	// sharedMemory is for all renders together.
	sharedMemory int64
	// inContainer says that the container's memory limit has lowered Memory.
	inContainer bool
}

// currentLimits reads the limits from the environment.
func currentLimits() (limits, error) {
	l := limits{Limits: worker.Limits{Memory: defaultMemory, CPU: defaultCPUTime}, output: defaultOutput}
	if text := os.Getenv(TimeVariable); text != "" {
		var err error
		if l.CPU, err = time.ParseDuration(text); err != nil || l.CPU <= 0 {
			return l, fmt.Errorf("%s is %q: want a positive duration, such as 30s", TimeVariable, text)
		}
	}
	if err := errors.Join(readSize(MemoryVariable, &l.Memory), readSize(OutputVariable, &l.output)); err != nil {
		return l, err
	}
	l.Elapsed, l.sharedMemory = l.CPU+waitingTime, max(l.Memory, defaultSharedMemory)
	if container, limited := containerMemory(); limited {
		l = l.within(container)
	}
	return l, nil
}

var containerMemory = sync.OnceValues(worker.ContainerMemory)

// within leaves half of a container's memory to the parent. At the container's limit, the kernel would kill both.
func (l limits) within(containerMemory int64) limits {
	l.sharedMemory = min(l.sharedMemory, containerMemory/2)
	if l.Memory > l.sharedMemory {
		l.Memory, l.inContainer = l.sharedMemory, true
	}
	return l
}

func readSize(variable string, into *int64) (err error) {
	text := os.Getenv(variable)
	if text == "" {
		return nil
	}
	if *into, err = bytesize.Parse(text); err != nil {
		return fmt.Errorf("%s is %q: %w", variable, text, err)
	}
	return nil
}

// stopped describes a worker's end at one of the limits.
func (l limits) stopped(at worker.Resource) error {
	switch at {
	case worker.Memory:
		const suspect = "a template or value that refers to itself"
		return limitError(bytesize.Format(l.Memory)+" of memory", suspect, l.memorySetting())
	case worker.CPU:
		return limitError(l.CPU.String()+" of CPU time", "a loop in its templates", TimeVariable)
	default:
		return limitError(l.Elapsed.String()+" of elapsed time", "a loop that calls lookup", TimeVariable)
	}
}

func (l limits) memorySetting() string {
	if l.inContainer {
		return "the container's memory limit, of which a render gets half"
	}
	return MemoryVariable
}

func limitError(limit, suspect, setting string) error {
	return fmt.Errorf("%w of %s. Look for %s, or raise %s", ErrLimit, limit, suspect, setting)
}
