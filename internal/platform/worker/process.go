package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// process is the parent's side of one worker.
type process struct {
	command *exec.Cmd
	// exited is closed once the process has been reaped.
	exited chan struct{}
	// stop kills the process, and stopCause returns the first reason that stop was given.
	stop      context.CancelCauseFunc
	stopCause func() error

	input, output *os.File
	reports       *cbor.Decoder

	// The pool's mutex guards these.
	memory    int64
	exempt    bool
	idleTimer *time.Timer
}

// executable returns this program's file.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		// This is still the running program after an upgrade has replaced its file.
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// environment is all that a worker is told. The parent's own environment may hold credentials.
func environment(pool string) []string {
	// One thread is for the job, and one for its watchdog and the garbage collector.
	variables := []string{poolVariable + "=" + pool, "GOMAXPROCS=2", "GOGC=200"}
	if zone, set := os.LookupEnv("TZ"); set {
		variables = append(variables, "TZ="+zone)
	}
	return variables
}

func startProcess(pool string) (*process, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	stdin, input, inputErr := os.Pipe()
	output, stdout, outputErr := os.Pipe()
	defer closeAll(stdin, stdout)

	ctx, stop := context.WithCancelCause(context.Background())
	p := &process{
		command: exec.CommandContext(ctx, program), exited: make(chan struct{}),
		stop: stop, stopCause: func() error { return context.Cause(ctx) },
		input: input, output: output, reports: decoding.NewDecoder(output),
	}
	p.command.Args = []string{"helmrun-" + pool + "-worker"}
	p.command.Env, p.command.Dir = environment(pool), "/"
	// Standard error is dropped: what libraries and the runtime print there may quote a job's data.
	p.command.Stdin, p.command.Stdout = stdin, stdout
	// A signal to the parent's process group, as from Ctrl-C, is for the parent to act on.
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err = errors.Join(inputErr, outputErr); err == nil {
		err = p.command.Start()
	}
	if err != nil {
		p.close(err)
		return nil, err
	}
	go func() {
		_ = p.command.Wait() // exitError reads the outcome.
		close(p.exited)
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// close kills the process, which no job may be using.
func (p *process) close(cause error) {
	p.stop(cause)
	closeAll(p.input, p.output)
}

// residentMemory returns the bytes that the process has in memory, besides the binary's pages, which it shares.
// It returns 0 if the process has ended, and on a system other than Linux.
func (p *process) residentMemory() int64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.command.Process.Pid))
	var size, resident, shared int64
	if _, err := fmt.Sscan(string(text), &size, &resident, &shared); err != nil {
		return 0
	}
	return (resident - shared) * int64(os.Getpagesize())
}

// answerFunc turns a worker's question into the value to send back.
type answerFunc func(ctx context.Context, question cbor.RawMessage) (any, error)

// run does one job. After an error the process has ended.
func (p *process) run(ctx context.Context, next job[any], answer answerFunc) (cbor.RawMessage, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, next.Limits.Elapsed, &LimitError{Elapsed})
	defer cancel()
	kill := func() { p.stop(context.Cause(ctx)) }
	cancelKill := context.AfterFunc(ctx, kill)
	defer func() {
		// A kill that has begun must be seen before the worker could be given another job.
		if !cancelKill() {
			kill()
		}
	}()

	var message any = next
	for {
		var reply report
		err := cbor.NewEncoder(p.input).Encode(message)
		if err == nil {
			err = p.reports.Decode(&reply)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE) {
			return nil, p.exitError()
		}
		if err == nil && reply.Question == nil {
			return reply.Result, nil
		}
		if err == nil {
			message, err = answer(ctx, reply.Question)
		}
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			p.stop(err)
			return nil, p.exitError()
		}
	}
}

// exitError waits for the process to end, and says why it did.
func (p *process) exitError() error {
	<-p.exited
	switch p.command.ProcessState.ExitCode() {
	case exitMemory, exitFatal:
		return &LimitError{Memory}
	case exitCPU:
		return &LimitError{CPU}
	}
	return cmp.Or(p.stopCause(), fmt.Errorf("%w (%s)", errDied, p.command.ProcessState))
}

// ended says whether the process has exited or is being killed.
func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return p.stopCause() != nil
	}
}
