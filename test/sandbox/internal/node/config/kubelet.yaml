apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: false}
  x509: {clientCAFile: "{state}/tls.crt"}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupRoot: "/{cgroup}"
volumePluginDir: "{state}/volume-plugins"
clusterDNS: ["{node}"]
clusterDomain: cluster.local
resolvConf: ""
maxPods: 250
registryPullQPS: 0
# The disk and the memory are the host's: however full they are, evict nothing.
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi, nodefs.available: "0%", imagefs.available: "0%"}
# A watch gets one second to start. On a busy machine it misses that, and Tekton fails the run whose container was refused.
configMapAndSecretChangeDetectionStrategy: Get
