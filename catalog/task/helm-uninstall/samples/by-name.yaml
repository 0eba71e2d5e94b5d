# Generated from tasks/samples/helm-uninstall/by-name.yaml by `make generate`. Do not edit.
# Removes the release podinfo.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-uninstall-
spec:
  taskRef:
    name: helm-uninstall
  serviceAccountName: helm-deployer
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: release, value: podinfo}
