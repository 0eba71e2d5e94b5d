apiVersion: v2
name: small
description: Three small objects and no pod, so that a benchmark times the controller and not a workload
version: 0.1.0
