package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// Who spends CPU time.
const (
	byController = "controller" // helmrun's, or Flux's two
	byPods       = "run pods"   // the steps, Tekton's entrypoint around each, and workloads
	byTekton     = "Tekton"     // its controller and webhook
	byAPIServer  = "API server" // with etcd
	byKubelet    = "kubelet"
	byRuntime    = "containerd" // with its shims, runc and the CNI plugins
	byRest       = "rest"       // the scheduler, controller manager, proxy, DNS and registry
)

var spenders = []string{byController, byPods, byTekton, byAPIServer, byKubelet, byRuntime, byRest}

// The kernel cuts a process's name to 15 bytes, and counts its time in hundredths of a second.
const (
	controllerProcess = "helmrun-control"
	ticksPerSecond    = 100
)

// daemons are the node's own processes, and residents those of its pods that stay.
var (
	daemons = map[string]string{
		"kube-apiserver": byAPIServer, "etcd": byAPIServer, "kubelet": byKubelet,
		"kube-controller": byRest, "kube-scheduler": byRest, "kube-proxy": byRest, "coredns": byRest,
	}
	residents = map[string]string{
		controllerProcess: byController,
		"controller":      byTekton,
		"webhook":         byTekton,
		"resolvers":       byTekton,
	}
)

// processes returns the sandbox's, and Flux's.
func (b *bench) processes() ([]procfs.ProcStat, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	children := map[int][]procfs.ProcStat{}
	var ours []procfs.ProcStat
	for _, process := range all {
		// One that has just ended is counted with its parent.
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
			if stat.PID == b.box.PID() || slices.Contains(b.fluxPIDs, stat.PID) {
				ours = append(ours, stat)
			}
		}
	}
	for i := 0; i < len(ours); i++ {
		ours = append(ours, children[ours[i].PID]...)
	}
	return ours, nil
}

// cpuSoFar returns each spender's seconds. Only differences mean anything.
func (b *bench) cpuSoFar() (map[string]float64, error) {
	processes, err := b.processes()
	if err != nil {
		return nil, fmt.Errorf("reading the sandbox's processes: %w", err)
	}
	inPods, err := podsCPU()
	if err != nil {
		return nil, fmt.Errorf("reading the CPU time of the sandbox's pods: %w", err)
	}
	// A process that has ended is counted with the one that started it. The runtime starts those of pods.
	spent := map[string]float64{byPods: inPods, byRuntime: -inPods}
	for _, process := range processes {
		own := process.CPUTime()
		all := own + float64(process.CUTime+process.CSTime)/ticksPerSecond
		switch {
		case slices.Contains(b.fluxPIDs, process.PID):
			spent[byController] += all
		case process.PID == b.box.PID():
			spent[byRest] += own
			spent[byRuntime] += all - own
		case daemons[process.Comm] != "":
			spent[daemons[process.Comm]] += all
		case residents[process.Comm] != "":
			spent[residents[process.Comm]] += all
			spent[byPods] -= all
			spent[byRuntime] += all
		default:
			spent[byRuntime] += all
		}
	}
	return spent, nil
}

var usageInCgroup2 = regexp.MustCompile(`usage_usec (\d+)`)

// podsCPU reads the cgroup that holds every pod, which remembers those that are gone.
func podsCPU() (float64, error) {
	if text, err := os.ReadFile("/sys/fs/cgroup/helmrun-sandbox/cpu.stat"); err == nil {
		if found := usageInCgroup2.FindSubmatch(text); found != nil {
			microseconds, err := strconv.ParseFloat(string(found[1]), 64)
			return microseconds / 1e6, err
		}
	}
	text, err := os.ReadFile("/sys/fs/cgroup/cpuacct/helmrun-sandbox/cpuacct.usage")
	if errors.Is(err, os.ErrNotExist) {
		// The sandbox was started from within another cgroup. Its pods then count as the runtime's.
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	nanoseconds, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	return nanoseconds / 1e9, err
}

// peakMemory returns the most bytes that helmrun's controller has had resident.
func (b *bench) peakMemory() (float64, error) {
	processes, err := b.processes()
	i := slices.IndexFunc(processes, func(process procfs.ProcStat) bool { return process.Comm == controllerProcess })
	if i < 0 {
		return 0, errors.Join(errors.New("looking for the controller's process"), err)
	}
	process, err := procfs.NewProc(processes[i].PID)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return float64(status.VmHWM), err
}
