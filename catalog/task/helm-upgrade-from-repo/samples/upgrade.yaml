# Generated from tasks/samples/helm-upgrade-from-repo/upgrade.yaml by `make generate`. Do not edit.
# Installs or upgrades the release podinfo.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-upgrade-from-repo-
spec:
  taskRef:
    name: helm-upgrade-from-repo
  serviceAccountName: helm-deployer
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: helm_repo, value: "https://stefanprodan.github.io/podinfo"}
    - {name: chart_name, value: podinfo/podinfo}
    - {name: release_name, value: podinfo}
    - {name: overwrite_values, value: "replicaCount=1,ui.message=Hello from a drop-in"}
