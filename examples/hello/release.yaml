# `make demo` pushes chart/ and applies this file. 10.244.0.1:5000 is the sandbox's registry: elsewhere, put your own.
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: examples
spec:
  type: oci
  url: oci://10.244.0.1:5000/examples
  insecure: true
  interval: 10m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: hello
spec:
  interval: 10m
  chart:
    spec:
      chart: hello
      version: 0.1.x
      sourceRef:
        kind: HelmRepository
        name: examples
  values:
    greeting: Hello from helmrun
    image: 10.244.0.1:5000/busybox:1
    serviceType: NodePort
