# Installs or upgrades the release podinfo.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-upgrade-from-repo-
spec:
  taskRef:
    name: helm-upgrade-from-repo
  serviceAccountName: helm-deployer
  params:
    - {name: helm_repo, value: "https://stefanprodan.github.io/podinfo"}
    - {name: chart_name, value: podinfo/podinfo}
    - {name: release_name, value: podinfo}
    - {name: overwrite_values, value: "replicaCount=1,ui.message=Hello from a drop-in"}
