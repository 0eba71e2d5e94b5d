package worker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

type task struct {
	Do    string
	MiB   int
	Value any
}

type outcome struct {
	PID   int
	Env   []string
	Value any
}

var retained [][]byte

func recurse(depth int) int { return recurse(depth+1) + 1 } //nolint:staticcheck // It is meant to overflow.

func init() {
	Serve("test", func(t task, ask func(int) bool) outcome {
		defer func() { retained = nil }()
		for range t.MiB {
			retained = append(retained, slices.Repeat([]byte{1}, 1<<20))
		}
		switch t.Do {
		case "hold":
			for ask(os.Getpid()) {
				time.Sleep(checkInterval)
			}
		case "spin":
			for ask(os.Getpid()); ; {
				runtime.Gosched()
			}
		case "recurse":
			return outcome{Value: recurse(0)}
		case "allocate at once":
			return outcome{Value: len(strings.Repeat("x", 2<<30))}
		case "panic":
			panic("at the worker")
		}
		return outcome{PID: os.Getpid(), Env: os.Environ(), Value: t.Value}
	})
}

var ample = Limits{Memory: 96 << 20, CPU: time.Minute, Elapsed: 2 * time.Minute}

func ignore(context.Context, int) (bool, error) { return false, nil }

func mustRun(t *testing.T, pool *Pool, do task) outcome {
	t.Helper()
	got, err := Run[outcome](t.Context(), pool, ample, do, ignore)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestValuesKeepTheirTypes(t *testing.T) {
	want := map[string]any{
		"int": int64(1), "float": 1.0, "large": int64(1<<62 + 1), "null": nil, "text": "\xff\x00",
		"list": []any{}, "map": map[string]any{}, "nested": []any{nil, map[string]any{"a": false}},
	}
	if got := mustRun(t, NewPool("test", 1<<30), task{Value: want}); !reflect.DeepEqual(got.Value, want) {
		t.Errorf("got %#v", got.Value)
	}
}

func TestAWorkerIsReusedAndInheritsNothing(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "canary")
	pool := NewPool("test", 1<<30)
	first, second := mustRun(t, pool, task{}), mustRun(t, pool, task{})
	if first.PID == os.Getpid() || first.PID != second.PID {
		t.Errorf("process %d had its jobs done by %d and %d", os.Getpid(), first.PID, second.PID)
	}
	if !slices.Equal(first.Env, environment("test")) || strings.Contains(fmt.Sprint(first.Env), "canary") {
		t.Errorf("the worker's environment is %q", first.Env)
	}
	if err := syscall.Kill(first.PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if third := mustRun(t, pool, task{}); third.PID == first.PID {
		t.Error("a dead worker did the job")
	}
}

func TestAWarmedWorkerDoesTheFirstJob(t *testing.T) {
	pool := NewPool("test", 1<<30)
	pool.Warm()
	pool.Warm()
	warmed := slices.Clone(pool.live)
	if got := mustRun(t, pool, task{}); len(warmed) != 1 || got.PID != warmed[0].command.Process.Pid {
		t.Errorf("%d workers were warmed, and process %d did the job", len(warmed), got.PID)
	}
}

func TestLimits(t *testing.T) {
	pool := NewPool("test", 1<<30)
	little := 200 * time.Millisecond
	for name, tc := range map[string]struct {
		task   task
		limits Limits
		want   Resource
	}{
		"heap":           {task{MiB: 1024}, ample, Memory},
		"one allocation": {task{Do: "allocate at once"}, ample, Memory},
		"stack":          {task{Do: "recurse"}, ample, Memory},
		"loop":           {task{Do: "spin"}, Limits{ample.Memory, little, ample.Elapsed}, CPU},
		"waiting":        {task{Do: "hold"}, Limits{ample.Memory, ample.CPU, little}, Elapsed},
	} {
		t.Run(name, func(t *testing.T) {
			goOn := func(context.Context, int) (bool, error) { return true, nil }
			_, err := Run[outcome](t.Context(), pool, tc.limits, tc.task, goOn)
			if limit, ok := errors.AsType[*LimitError](err); !ok || limit.Resource != tc.want {
				t.Errorf("got %v, want the limit of %s", err, tc.want)
			}
			mustRun(t, pool, task{})
		})
	}
	if _, err := Run[outcome](t.Context(), pool, ample, task{Do: "panic"}, ignore); !errors.Is(err, errDied) {
		t.Errorf("a panic gives %v", err)
	}
}

func TestEndlessJobsHoldUpNoOtherAndEndWithTheirContext(t *testing.T) {
	pool := NewPool("test", slotMemory)
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	pids, failures := make(chan int, 2), make(chan error, 2)
	for range 2 {
		go func() {
			_, err := Run[outcome](ctx, pool, ample, task{Do: "spin"}, func(_ context.Context, pid int) (bool, error) {
				pids <- pid
				return true, nil
			})
			failures <- err
		}()
	}
	spinning := []int{<-pids, <-pids}
	mustRun(t, pool, task{})

	cause := errors.New("no longer wanted")
	cancel(cause)
	for range spinning {
		if err := <-failures; !errors.Is(err, cause) {
			t.Errorf("got %v", err)
		}
	}
	for _, pid := range spinning {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("worker %d is still there", pid)
		}
	}
}

func TestJobsThatDoNotFitTogetherAllSucceed(t *testing.T) {
	pool := NewPool("test", ample.Memory)
	var jobs sync.WaitGroup
	var retried atomic.Bool
	for range 2 {
		jobs.Go(func() {
			// Each job holds its memory until one of them has been evicted and started again.
			_, err := Run[outcome](t.Context(), pool, ample, task{Do: "hold", MiB: 50},
				func(context.Context, int) (bool, error) {
					pool.mu.Lock()
					defer pool.mu.Unlock()
					if inUse := pool.memoryInUse(); inUse > pool.memory {
						t.Errorf("the workers have %d bytes", inUse)
					}
					if len(pool.retrySlot) > 0 {
						retried.Store(true)
					}
					return !retried.Load(), nil
				})
			if err != nil {
				t.Error(err)
			}
		})
	}
	jobs.Wait()
}

func TestAWorkerEndsWithItsParent(t *testing.T) {
	const asParent = "WORKER_TEST_AS_PARENT"
	if os.Getenv(asParent) != "" {
		_, err := Run[outcome](t.Context(), NewPool("test", 1<<30), ample, task{Do: "spin"},
			func(_ context.Context, pid int) (bool, error) {
				_, err := fmt.Println(pid)
				return true, err
			})
		t.Fatal(err)
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"=true")
	stdout, err := parent.StdoutPipe()
	if err = errors.Join(err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscan(bufio.NewReader(stdout), &pid); err != nil {
		t.Fatal(err)
	}
	_ = parent.Process.Kill()
	_ = parent.Wait()

	// An orphan stays a zombie where process 1 reaps none.
	running := func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
	}
	for deadline := time.Now().Add(30 * time.Second); running(); time.Sleep(checkInterval) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Fatal("the worker has outlived its parent")
		}
	}
}
