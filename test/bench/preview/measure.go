package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The parts of a cost: seconds, seconds and MiB.
const (
	wall = iota
	cpu
	memory
)

type cost [3]float64

// series is the rounds of one thing. It has at least one.
type series []cost

func (s series) sorted(part int) []float64 {
	var all []float64
	for _, c := range s {
		all = append(all, c[part])
	}
	slices.Sort(all)
	return all
}

func (s series) median(part int) float64 {
	all := s.sorted(part)
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

func (s series) worst(part int) float64 { return slices.Max(s.sorted(part)) }

type timings struct{ loop, cold, warm, diff, shared, large series }

type bench struct {
	options
	dir    string
	charts *charts
	// err is the first failure. Nothing is run after it.
	err error
}

var kindLine = regexp.MustCompile(`(?m)^kind: `)

func (b *bench) measure(ctx context.Context) (*timings, error) {
	small, large := filepath.Join(b.dir, "few"), filepath.Join(b.dir, "many")
	for dir, count := range map[string]int{small: few, large: many} {
		if err := generate(ctx, dir, count, b.charts); err != nil {
			return nil, err
		}
	}
	shared := filepath.Join(b.dir, "shared")
	if err := errors.Join(share(ctx, small, shared), edit(small, b.charts), edit(shared, b.charts)); err != nil {
		return nil, err
	}
	t := &timings{}
	for round := range b.rounds {
		helmrun := func(into *series, code int, command, repository, cache string, args ...string) []byte {
			cache = filepath.Join(b.dir, fmt.Sprint("cache-", cache, round))
			took, out := b.exec(
				ctx,
				code,
				b.helmrun,
				append(args, command, filepath.Join(repository, "cluster"), "--cache-dir", cache)...)
			*into = append(*into, took)
			return out
		}
		took, objects := b.loop(ctx)
		t.loop = append(t.loop, took)
		cold := helmrun(&t.cold, 0, "render", small, "few")
		warm := helmrun(&t.warm, 0, "render", small, "few")
		changes := helmrun(&t.diff, 1, "diff", small, "few", "--base=HEAD")
		sharedChanges := helmrun(&t.shared, 1, "diff", shared, "few", "--base=HEAD")
		all := helmrun(&t.large, 0, "render", large, "many")

		// A quick answer counts only if it is a whole one.
		count := func(text []byte) int { return len(kindLine.FindAllIndex(text, -1)) }
		switch {
		case b.err != nil:
			return nil, b.err
		case objects == 0 || count(cold) != objects || count(warm) != objects || count(all) != objects*many/few:
			return nil, fmt.Errorf("helm made %d objects, and helmrun %d cold, %d warm and %d for %d releases",
				objects, count(cold), count(warm), count(all), many)
		case !bytes.Contains(changes, []byte("Changes in 1 HelmRelease.")):
			return nil, fmt.Errorf("the diff is not of one release:\n%s", changes)
		case !bytes.Equal(sharedChanges, changes):
			return nil, fmt.Errorf("the diff in a shared clone is another one:\n%s", sharedChanges)
		}
	}
	return t, nil
}

// loop gives Helm the archive on disk, so that it has nothing to download. It also counts the objects.
func (b *bench) loop(ctx context.Context) (total cost, objects int) {
	file := filepath.Join(b.dir, "values.yaml")
	for i := range few {
		if b.err == nil {
			b.err = os.WriteFile(file, []byte(valuesOf(i)), 0o600)
		}
		took, out := b.exec(
			ctx,
			0,
			b.helm,
			"template",
			nameOf(i),
			b.charts.archive,
			"--namespace",
			teamOf(i),
			"--values",
			file,
			"--include-crds",
			"--skip-tests",
		)
		total = cost{total[wall] + took[wall], total[cpu] + took[cpu], max(total[memory], took[memory])}
		objects += len(kindLine.FindAllIndex(out, -1))
	}
	return total, objects
}

// exec times a whole process, from its start.
func (b *bench) exec(ctx context.Context, code int, program string, args ...string) (cost, []byte) {
	if b.err != nil {
		return cost{}, nil
	}
	var out, complaints bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Stdout, command.Stderr = &out, &complaints
	began := time.Now()
	err := command.Run()
	took, state := time.Since(began), command.ProcessState
	if state == nil || state.ExitCode() != code {
		b.err = fmt.Errorf("%s %s should exit with %d: %v\n%s",
			program, strings.Join(args, " "), code, err, &complaints) //nolint:errorlint // It may be nil.
		return cost{}, nil
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // It counts in bytes.
		peak /= 1024
	}
	return cost{took.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peak}, out.Bytes()
}
