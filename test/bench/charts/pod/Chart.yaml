apiVersion: v2
name: pod
description: A Deployment of one pod, which is ready as soon as it runs, or with the value stuck, never
version: 0.1.0
