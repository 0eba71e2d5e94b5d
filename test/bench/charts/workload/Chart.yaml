apiVersion: v2
name: workload
description: A ConfigMap, and a pod that crashes for good when anyone connects to its port 8080
version: 0.1.0
