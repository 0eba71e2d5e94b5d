# Generated from tasks/samples/helm-diff/diff.yaml by `make generate`. Do not edit.
# Says whether these values would change the release podinfo. Bind output to a claim to keep release.diff.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-diff-
spec:
  taskRef:
    name: helm-diff
  serviceAccountName: helm-viewer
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
          message: Hello again
  workspaces:
    - name: output
      emptyDir: {}
