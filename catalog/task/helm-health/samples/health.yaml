# Generated from tasks/samples/helm-health/health.yaml by `make generate`. Do not edit.
# Waits for the objects of the release podinfo.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-health-
spec:
  taskRef:
    name: helm-health
  serviceAccountName: helm-viewer
  params:
    - {name: release, value: podinfo}
    - {name: timeout, value: 3m}
