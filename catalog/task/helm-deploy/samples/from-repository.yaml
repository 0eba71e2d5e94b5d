# Generated from tasks/samples/helm-deploy/from-repository.yaml by `make generate`. Do not edit.
# Installs or upgrades the release podinfo in the run's namespace.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-deploy-
spec:
  taskRef:
    name: helm-deploy
  serviceAccountName: helm-deployer
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: repo, value: "https://stefanprodan.github.io/podinfo"}
    - {name: chart, value: podinfo}
    - {name: version, value: 6.x}
    - name: values
      value: |
        ui:
          message: Hello from helmrun
