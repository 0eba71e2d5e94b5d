# Generated from tasks/samples/helm-preview/pull-request.yaml by `make generate`. Do not edit.
# Shows what a pull request does to the releases of one cluster. The diff is in the log.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-preview-
spec:
  taskRef:
    name: helm-preview
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
    automountServiceAccountToken: false
  timeout: 15m
  params:
    - {name: url, value: "https://git.example.com/team/fleet.git"}
    - {name: revision, value: refs/pull/7/head}
    - {name: base, value: main}
    - {name: path, value: clusters/production}
