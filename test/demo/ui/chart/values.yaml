# An image with busybox on its PATH. Without one, there are no pods.
image: ""
port: 8080
# What a hook prints before each upgrade.
migration: ""
# A PersistentVolume to claim.
volume: ""
settings:
  cache: memory
  logLevel: info
  timeout: 30s
