package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/internal/rig"
)

// appetite is the most that a step has needed.
type appetite struct{ memory, cpu float64 }

// stepRunner runs the steps' binaries as processes, one after another, and keeps their appetites.
type stepRunner struct {
	binaries            map[string]string
	busybox, kubeconfig string
	scratch             string
	// unit is the bytes in what busybox reports as a KiB.
	unit      float64
	appetites map[string]appetite
	err       error
}

// steps shows the size of each step's binary, and its peak memory and CPU time for a small release.
func (b *bench) steps(ctx context.Context, _ options, out io.Writer) error {
	mains, err := filepath.Glob(filepath.Join(b.root, "steps", "*", "main.go"))
	if err != nil {
		return err
	}
	for i, main := range mains {
		mains[i] = "./steps/" + filepath.Base(filepath.Dir(main))
	}
	// These are the very files that the image has.
	binaries, err := images.Builder{}.Link(ctx, b.root, mains...)
	if err != nil {
		return err
	}
	r := &stepRunner{binaries: map[string]string{}, kubeconfig: b.box.Kubeconfig, appetites: map[string]appetite{}}
	for _, binary := range binaries {
		r.binaries[filepath.Base(binary)] = binary
	}
	if r.busybox, err = toolbox.Path(ctx, toolbox.Busybox); err != nil {
		return err
	}
	if r.unit, err = memoryUnit(ctx, r.busybox); err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp("", "helmrun-bench-steps-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	if err := b.withoutHelmrun(ctx, func() error {
		return b.inSpace(ctx, b.charts["small"], func(ctx context.Context, space *rig.Space) error {
			return r.runAll(ctx, b, space)
		})
	}); err != nil {
		return err
	}
	fmt.Fprint(
		out,
		"Each step as a process, for a release of three small objects. "+
			"Resident memory includes the pages of the binary.\n\n",
	)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "step\tbinary\tpeak memory\tCPU\t\n")
	for _, binary := range binaries {
		file, err := os.Stat(binary)
		if err != nil {
			return err
		}
		needs := "-\t-"
		if a, ran := r.appetites[file.Name()]; ran {
			needs = fmt.Sprintf("%.0f MiB\t%.2f s", a.memory/mebibyte, a.cpu)
		}
		fmt.Fprintf(table, "%s\t%.0f MiB\t%s\t\n", file.Name(), float64(file.Size())/mebibyte, needs)
	}
	return table.Flush()
}

// memoryUnit checks busybox's time against the kernel's own figure: some versions take KiB for pages.
func memoryUnit(ctx context.Context, busybox string) (float64, error) {
	output, err := exec.CommandContext(ctx, busybox, "time", "-f", "%M", busybox, "grep", "VmHWM", "/proc/self/status").
		CombinedOutput()
	var actual, reported float64
	if err == nil {
		_, err = fmt.Sscanf(string(output), "VmHWM: %g kB\n%g", &actual, &reported)
	}
	if err != nil {
		return 0, fmt.Errorf("checking how busybox counts memory, from %q: %w", output, err)
	}
	if reported > 2*actual {
		return 1024 * 1024 / float64(os.Getpagesize()), nil
	}
	return 1024, nil
}

// runAll leaves out preview, whose needs are those of the repository that it is given.
func (r *stepRunner) runAll(ctx context.Context, b *bench, space *rig.Space) error {
	r.err = space.Create(
		ctx,
		b.release(space, "gated", "small", names.TektonEngine, false),
		b.release(space, "web", "small", names.TektonEngine, false),
		b.release(space, "compact", "small", names.TektonEngine, false),
	)
	gated, web := "--helmrelease="+space.Name+"/gated", "--helmrelease="+space.Name+"/web"
	policy, planFile := "--policy-namespace="+names.Namespace, filepath.Join(r.scratch, "id")

	r.run(ctx, "plan", 0, "fetch", gated, policy)
	r.run(ctx, "plan", 0, "render")
	r.run(ctx, "plan", 0, "plan", "--result=plan="+planFile)
	id, _ := os.ReadFile(planFile) // Without it, an earlier step has failed.
	// Nobody approves, so it gives up.
	r.run(ctx, "approval", 1, "approval", gated, "--plan="+string(id), "--timeout=1s")

	r.run(ctx, "release", 0, "fetch", web, policy)
	for _, step := range []string{"render", "install", "health", "rollback", "status"} {
		r.run(ctx, "release", 0, step)
	}
	r.run(ctx, "", 0, names.CompactStep, "--helmrelease="+space.Name+"/compact", policy)
	r.run(ctx, "request", 0, "request", web)
	if r.err == nil {
		r.err = suspend(ctx, space)
	}
	r.run(ctx, "removal", 0, "uninstall", web, policy)
	r.run(ctx, "removal", 0, "status")
	return r.err
}

// run does nothing after a failure. A child of this process would inherit its peak, so busybox stands between.
func (r *stepRunner) run(ctx context.Context, workDir string, exitCode int, step string, args ...string) {
	if r.err != nil {
		return
	}
	report := filepath.Join(r.scratch, "usage")
	if workDir != "" {
		args = append(args, "--work-dir="+filepath.Join(r.scratch, workDir))
	}
	timed := []string{"time", "-o", report, "-f", "%M %U %S", r.binaries[step]}
	command := exec.CommandContext(ctx, r.busybox, append(timed, args...)...)
	command.Env = []string{"KUBECONFIG=" + r.kubeconfig, "HOME=" + r.scratch, "TMPDIR=" + r.scratch}
	output, _ := command.CombinedOutput() // The exit code tells.
	if code := command.ProcessState.ExitCode(); code != exitCode {
		r.err = fmt.Errorf("step %s should exit with %d, not %d:\n%s", step, exitCode, code, output)
		return
	}
	text, _ := os.ReadFile(report) // The scan fails without it.
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	var kibibytes, user, system float64
	if _, err := fmt.Sscan(lines[len(lines)-1], &kibibytes, &user, &system); err != nil {
		r.err = fmt.Errorf("reading what step %s has used from %q: %w", step, text, err)
		return
	}
	most := r.appetites[step]
	r.appetites[step] = appetite{memory: max(most.memory, kibibytes*r.unit), cpu: max(most.cpu, user+system)}
}
