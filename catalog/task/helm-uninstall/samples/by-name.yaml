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
  params:
    - {name: release, value: podinfo}
