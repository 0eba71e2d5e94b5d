# Installs a chart from a branch, with a values file from the same commit. If the repository is private, give the service
# ServiceAccount a Secret with the annotation tekton.dev/git-0, or bind the workspace credentials.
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
    - {name: repo, value: "https://git.example.com/team/shop.git"}
    - {name: version, value: main}
    - {name: chart, value: charts/podinfo}
    - {name: release, value: shop}
    - {name: values-files, value: environments/staging.yaml}
