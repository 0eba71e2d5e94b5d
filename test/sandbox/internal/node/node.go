// Package node runs a one-node Kubernetes in namespaces of its own, with no route out.
// Its addresses are fixed, so a machine runs at most one.
package node

import (
	"os"
	"path/filepath"
)

// The node's addresses.
const (
	// Address reaches the node from the host and from pods.
	Address = "10.244.0.1"
	// HostAddress is the host's end of the link.
	HostAddress = "10.213.0.1"
	Registry    = Address + ":5000"
	// PauseImage must be pushed before the first pod can start.
	PauseImage = Registry + "/pause:1"

	peerAddress    = "10.213.0.2"
	linkRange      = "10.213.0.0/30"
	podRange       = "10.244.0.0/16"
	serviceRange   = "10.96.0.0/16"
	serviceAddress = "10.96.0.1"
)

// Name is the name of the Node object.
const Name = "sandbox"

// InitCommand is the argument that Start runs this executable with. Its main must then call Init.
const InitCommand = "init"

const (
	// cgroupName holds every pod's cgroup. No other cgroup is ever removed.
	cgroupName = "helmrun-sandbox"
	// stateMount is where the node sees Dir.state, so that no configuration holds a path that needs quoting.
	stateMount = "/run/sandbox"
)

// Dir is a checkout's .sandbox folder.
type Dir string

// DirOf returns the Dir of the checkout at root.
func DirOf(root string) Dir {
	// One checkout must have one name, however it was reached.
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	return Dir(filepath.Join(root, ".sandbox"))
}

// Checkout is the folder that d is in.
func (d Dir) Checkout() string { return filepath.Dir(string(d)) }

// EnvFile is the file that a shell sources.
func (d Dir) EnvFile() string { return d.join("env") }

// Kubeconfig is the administrator's kubeconfig.
func (d Dir) Kubeconfig() string { return d.join("kubeconfig") }

// Bin holds links to the clients.
func (d Dir) Bin() string { return d.join("bin") }

// Logs holds a log for each daemon. It outlives the node.
func (d Dir) Logs() string { return d.join("log") }

// InitLog says why the node ended.
func (d Dir) InitLog() string { return d.log("init") }

func (d Dir) log(daemon string) string { return filepath.Join(d.Logs(), daemon+".log") }

func (d Dir) state(elem ...string) string {
	return filepath.Join(d.join("state"), filepath.Join(elem...))
}

func (d Dir) join(name string) string { return filepath.Join(string(d), name) }

// Clear deletes everything in d but the logs. Its node must not be running.
func (d Dir) Clear() error {
	for _, path := range []string{d.EnvFile(), d.Kubeconfig(), d.Bin(), d.state()} {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
