# Generated from tasks/samples/helm-template/template.yaml by `make generate`. Do not edit.
# Renders a chart, with no access to the cluster. Bind output to a claim to keep manifest.yaml.
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-template-
spec:
  taskRef:
    name: helm-template
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
    automountServiceAccountToken: false
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: repo, value: "https://stefanprodan.github.io/podinfo"}
    - {name: chart, value: podinfo}
    - {name: version, value: 6.x}
    - {name: namespace, value: shop}
    - {name: kube-version, value: 1.34.0}
    - {name: skip-tests, value: "true"}
  workspaces:
    - name: output
      emptyDir: {}
