# Waits for the objects of the release podinfo.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-health-
spec:
  taskRef:
    name: helm-health
  serviceAccountName: helm-viewer
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: release, value: podinfo}
    - {name: timeout, value: 3m}
