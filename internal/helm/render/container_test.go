package render

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/worker"
)

func TestRendersGetHalfOfAContainer(t *testing.T) {
	defaults := limits{Limits: worker.Limits{Memory: defaultMemory}, sharedMemory: defaultSharedMemory}
	for container, want := range map[int64]struct {
		one, all int64
		raise    string
	}{
		256 << 20:  {128 << 20, 128 << 20, "the container's memory limit"},
		1536 << 20: {512 << 20, 768 << 20, MemoryVariable},
		8 << 30:    {512 << 20, 1 << 30, MemoryVariable},
	} {
		got := defaults.within(container)
		message := got.stopped(worker.Memory).Error()
		if got.Memory != want.one || got.sharedMemory != want.all || !strings.Contains(message, want.raise) {
			t.Errorf("in a container of %d bytes: %+v, %s", container, got, message)
		}
	}
}
