# Generated from pipelines/samples/helm-preview/pull-request.yaml by `make generate`. Do not edit.
# Shows what a pull request does to the releases of one cluster. The log has the diff as Markdown.
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: helm-preview-
spec:
  pipelineRef:
    name: helm-preview
  taskRunTemplate:
    podTemplate:
      nodeSelector: {kubernetes.io/os: linux}
      automountServiceAccountToken: false
  timeouts:
    pipeline: 15m
  params:
    - {name: url, value: "https://git.example.com/team/fleet.git"}
    - {name: revision, value: refs/pull/7/head}
    - {name: base, value: main}
    - {name: path, value: clusters/production}
    - {name: format, value: markdown}
