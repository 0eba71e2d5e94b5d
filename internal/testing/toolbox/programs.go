package toolbox

const (
	kubernetesVersion = "1.34.3"

	// TektonModule is the Go module that the sandbox's Tekton is built from, at TektonVersion.
	TektonModule = "github.com/tektoncd/pipeline"
	// TektonVersion must equal the version in test/go.mod.
	TektonVersion = "1.16.0"

	etcdModule = "go.etcd.io/etcd/server/v3"
)

// Clients.
var (
	Helm3   = helm("3.15.1")
	Helm4   = helm("4.2.0")
	Cosign2 = cosign("2.6.0")
	Cosign3 = cosign("3.0.4")
	Kubectl = kubernetes("kubectl", "kubernetes-client", "version", "--client")
)

// OpenSSL packs certificates as users do.
var OpenSSL = Program{name: "openssl", debian: "openssl"}

// Promtool checks alert rules. On Debian it is whichever version that has.
var Promtool = Program{
	name: "promtool", version: "2.42.0", versionArgs: []string{"--version"}, inDebian: "prometheus",
	release: release{
		base:      "https://github.com/prometheus/prometheus/releases/download/v{version}/",
		file:      "prometheus-{version}.{os}-{arch}.tar.gz",
		checksums: "sha256sums.txt",
	},
}

// Prometheus answers the queries of MetricChecks.
var Prometheus = Program{
	name: "prometheus", version: "2.34.0", versionArgs: []string{"--version"}, conda: "prometheus",
	release: Promtool.release,
}

// The control plane.
var (
	// Etcd is built from source because the packaged 3.4 drops watch progress requests without an error.
	Etcd = Program{
		name:        "etcd",
		version:     "3.7.0",
		versionArgs: []string{"--version"},
		goPackage:   etcdModule,
	}
	KubeAPIServer         = kubernetes("kube-apiserver", "kubernetes-server", "--version")
	KubeControllerManager = kubernetes("kube-controller-manager", "kubernetes-server", "--version")
	KubeScheduler         = kubernetes("kube-scheduler", "kubernetes-server", "--version")
)

// The node.
var (
	Kubelet   = kubernetes("kubelet", "kubernetes-node", "--version")
	KubeProxy = kubernetes("kube-proxy", "kubernetes-node", "--version")
	CoreDNS   = Program{
		name: "coredns", version: "1.8.4", versionArgs: []string{"-version"}, conda: "coredns",
		release: release{
			base:      "https://github.com/coredns/coredns/releases/download/v{version}/",
			file:      "coredns_{version}_{os}_{arch}.tgz",
			checksums: "coredns_{version}_{os}_{arch}.tgz.sha256",
		},
	}
	Containerd = Program{name: "containerd", debian: "containerd"}
	Runc       = Program{name: "runc", debian: "runc"}
	IPTables   = Program{name: "iptables", debian: "iptables"}
	IP         = Program{name: "ip", debian: "iproute2"}
	Conntrack  = Program{name: "conntrack", debian: "conntrack"}
	Git        = Program{name: "git", debian: "git"}
	Nsenter    = Program{name: "nsenter", debian: "util-linux"}
	Busybox    = Program{name: "busybox", debian: "busybox-static", static: true}
	// CNIPlugins is one plugin; the others are in the same folder.
	CNIPlugins = Program{
		name: "host-local", debian: "containernetworking-plugins",
		folders: []string{"/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"},
	}
)

// Tekton returns one of Tekton Pipelines' commands, such as "controller". It must be a tool in test/go.mod.
func Tekton(command string) Program {
	return Program{name: "tekton-" + command, version: TektonVersion, goPackage: TektonModule + "/cmd/" + command}
}

func kubernetes(name, condaPackage string, versionArgs ...string) Program {
	return Program{
		name:        name,
		version:     kubernetesVersion,
		versionArgs: versionArgs,
		conda:       condaPackage,
		release: release{
			base:      "https://dl.k8s.io/release/v{version}/bin/{os}/{arch}/",
			file:      name,
			checksums: name + ".sha256",
		},
	}
}

func helm(version string) Program {
	const file = "helm-v{version}-{os}-{arch}.tar.gz"
	return Program{
		name: "helm", version: version, versionArgs: []string{"version", "--short"}, conda: "kubernetes-helm",
		release: release{base: "https://get.helm.sh/", file: file, checksums: file + ".sha256sum"},
	}
}

func cosign(version string) Program {
	return Program{
		name: "cosign", version: version, versionArgs: []string{"version"}, conda: "cosign",
		release: release{
			base:      "https://github.com/sigstore/cosign/releases/download/v{version}/",
			file:      "cosign-{os}-{arch}",
			checksums: "cosign_checksums.txt",
		},
	}
}
