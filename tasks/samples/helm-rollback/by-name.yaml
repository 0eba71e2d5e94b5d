# Rolls the release podinfo back to its last good revision.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-rollback-
spec:
  taskRef:
    name: helm-rollback
  serviceAccountName: helm-deployer
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: release, value: podinfo}
