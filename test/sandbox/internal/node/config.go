package node

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

//go:embed config
var configFS embed.FS

// configFiles says where in the state folder each file of config/ goes.
var configFiles = map[string]string{
	"cni.conflist":    "cni-config/10-sandbox.conflist",
	"containerd.toml": "containerd.toml",
	"Corefile":        "Corefile",
	"hosts.toml":      "registries/" + Registry + "/hosts.toml",
	"kubelet.yaml":    "kubelet.yaml",
}

// FewerCollections is the environment of the cluster's own Go programs. It trades memory for the CPU that tests lack.
var FewerCollections = []string{"GOGC=400", "GOMEMLIMIT=1500MiB"}

// daemon is a process of the node. It runs in the state folder.
type daemon struct {
	program toolbox.Program
	args    []string
	// client marks those that give up if the API server is slow to start.
	client bool
}

var daemons = []daemon{
	// The data never outlives the node, and a busy disk would stall every write.
	{program: toolbox.Etcd, args: []string{"--data-dir=etcd", "--unsafe-no-fsync"}},
	{program: toolbox.Containerd, args: []string{"--config=containerd.toml"}},
	{program: toolbox.KubeAPIServer, args: []string{
		"--etcd-servers=http://127.0.0.1:2379",
		"--advertise-address=" + Address,
		"--service-cluster-ip-range=" + serviceRange,
		"--tls-cert-file=tls.crt",
		"--tls-private-key-file=tls.key",
		"--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC",
		"--kubelet-client-certificate=tls.crt",
		"--kubelet-client-key=tls.key",
		"--kubelet-preferred-address-types=InternalIP",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=accounts.key",
		"--service-account-signing-key-file=accounts.key",
		"--enable-aggregator-routing",
		"--allow-privileged",
	}},
	{program: toolbox.KubeControllerManager, client: true, args: []string{
		"--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0", "--flex-volume-plugin-dir=volume-plugins",
		"--service-account-private-key-file=accounts.key", "--root-ca-file=tls.crt",
	}},
	{
		program: toolbox.KubeScheduler,
		client:  true,
		args:    []string{"--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"},
	},
	{
		program: toolbox.Kubelet,
		client:  true,
		args:    []string{"--kubeconfig=kubeconfig", "--config=kubelet.yaml", "--node-ip=" + Address},
	},
	// The zeros leave the host's connection tracking settings alone.
	{program: toolbox.KubeProxy, client: true, args: []string{
		"--kubeconfig=kubeconfig", "--proxy-mode=iptables", "--cluster-cidr=" + podRange,
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0",
	}},
	{program: toolbox.CoreDNS, client: true, args: []string{"-conf=Corefile"}},
}

// Spec is everything that a node is made from.
type Spec struct {
	programs map[string]string // paths, by name
	files    map[string]string // contents, by path in the state folder
}

// NewSpec finds or installs the node's programs.
func NewSpec(ctx context.Context) (Spec, error) {
	spec := Spec{programs: map[string]string{}, files: map[string]string{}}
	programs := []toolbox.Program{toolbox.IP, toolbox.IPTables, toolbox.Conntrack, toolbox.Runc, toolbox.CNIPlugins}
	for _, d := range daemons {
		programs = append(programs, d.program)
	}
	for _, program := range programs {
		path, err := toolbox.Path(ctx, program)
		if err != nil {
			return Spec{}, err
		}
		// /bin may be a link to /usr/bin, and the order of PATH must not change the fingerprint.
		folder, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return Spec{}, err
		}
		spec.programs[program.Name()] = filepath.Join(folder, program.Name())
	}

	expand := strings.NewReplacer("{state}", stateMount, "{node}", Address, "{pods}", podRange,
		"{registry}", Registry, "{pause}", PauseImage, "{cgroup}", cgroupName)
	for source, target := range configFiles {
		text, err := configFS.ReadFile("config/" + source)
		if err != nil {
			return Spec{}, err
		}
		spec.files[target] = expand.Replace(string(text))
	}
	return spec, nil
}

// Fingerprint changes when a running node would have to be replaced.
func (s Spec) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, s.programs, s.files, daemons, FewerCollections)))
}

// searchPath is the node's PATH. Programs such as containerd and iptables need their neighbours.
func (s Spec) searchPath() string {
	var folders []string
	for _, path := range s.programs {
		folders = append(folders, filepath.Dir(path))
	}
	slices.Sort(folders)
	return strings.Join(
		slices.Concat(
			[]string{stateMount + "/bin"}, slices.Compact(folders), []string{"/usr/sbin:/usr/bin:/sbin:/bin"},
		),
		":",
	)
}

// write fills an empty state folder.
func (s Spec) write(dir Dir) error {
	for _, folder := range []string{dir.Logs(), dir.state("bin")} {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	for name, path := range s.programs {
		if err := os.Symlink(path, dir.state("bin", name)); err != nil {
			return err
		}
	}
	if err := os.Symlink(filepath.Dir(s.programs[toolbox.CNIPlugins.Name()]), dir.state("cni-plugins")); err != nil {
		return err
	}
	for name, text := range s.files {
		if err := os.MkdirAll(filepath.Dir(dir.state(name)), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(dir.state(name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return writeCredentials(dir)
}
