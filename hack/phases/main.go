// Command phases runs make targets side by side, and prints how long each took and which tests failed.
//
// An argument is TARGET, or TARGET:FIRST for one that starts once the target of an earlier argument has passed.
// Unlike make -j, it says which target printed each line, and passes no job server on to tests that run make.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"
)

var errNotRun = errors.New("not run")

// failureLine matches the lines in which go test names a test or a package that has failed.
var failureLine = regexp.MustCompile(`^( *--- FAIL: |FAIL\t|panic: )`)

type phase struct {
	target string
	after  *phase
	// done is closed once the fields below it are set.
	done         chan struct{}
	began, ended time.Time
	cpu          time.Duration
	failures     []string
	err          error
}

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "phases:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	phases, err := parse(args)
	if err != nil {
		return err
	}
	began, lines := time.Now(), log.New(out, "", 0)
	for _, p := range phases {
		go p.run(lines)
	}
	var failed []string
	for _, p := range phases {
		<-p.done
		if p.err != nil {
			failed = append(failed, p.target)
		}
	}
	if err := printTimes(out, began, phases); err != nil {
		return err
	}
	// A long log is often cut to its end.
	for _, p := range phases {
		for _, line := range p.failures {
			lines.Printf("[%s] %s", p.target, line)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("these did not pass: %s", strings.Join(failed, ", "))
	}
	return nil
}

func parse(args []string) ([]*phase, error) {
	var phases []*phase
	byTarget := map[string]*phase{}
	for _, arg := range args {
		target, first, waits := strings.Cut(arg, ":")
		p := &phase{target: target, after: byTarget[first], done: make(chan struct{})}
		if waits && p.after == nil {
			return nil, fmt.Errorf("%s waits for %q, which is not an earlier argument", target, first)
		}
		phases, byTarget[target] = append(phases, p), p
	}
	return phases, nil
}

func (p *phase) run(lines *log.Logger) {
	defer close(p.done)
	if p.after != nil {
		<-p.after.done
		if p.after.err != nil {
			p.err = errNotRun
			return
		}
	}
	p.began = time.Now()
	p.err = p.runMake(lines)
	p.ended = time.Now()
}

func (p *phase) runMake(lines *log.Logger) error {
	cmd := exec.Command("make", "--no-print-directory", p.target)
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	// A Scanner would stop at a long line.
	for output := bufio.NewReader(pipe); err == nil; {
		var line string
		if line, err = output.ReadString('\n'); line != "" {
			lines.Printf("[%s] %s", p.target, line)
		}
		if failureLine.MatchString(line) {
			p.failures = append(p.failures, line)
		}
	}
	if err = cmd.Wait(); cmd.ProcessState != nil {
		p.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	return err
}

// printTimes gives times since began. A phase's CPU time leaves out what outlives it, as the sandbox's cluster does.
func printTimes(out io.Writer, began time.Time, phases []*phase) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nPHASE\tFROM\tUNTIL\tTOOK\tCPU\tRESULT")
	for _, p := range phases {
		if errors.Is(p.err, errNotRun) {
			fmt.Fprintf(table, "%s\t\t\t\t\tnot run, as %s did not pass\n", p.target, p.after.target)
			continue
		}
		result := "ok"
		if p.err != nil {
			result = "FAIL: " + p.err.Error()
		}
		fmt.Fprintf(table, "%s\t%.0fs\t%.0fs\t%.0fs\t%.0fs\t%s\n", p.target, p.began.Sub(began).Seconds(),
			p.ended.Sub(began).Seconds(), p.ended.Sub(p.began).Seconds(), p.cpu.Seconds(), result)
	}
	return table.Flush()
}
