# Generated from tasks/samples/helm-upgrade-from-source/upgrade.yaml by `make generate`. Do not edit.
# A ConfigMap stands in for the checkout that git-clone would make.
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting-chart
data:
  Chart.yaml: |
    apiVersion: v2
    name: greeting
    version: 0.1.0
  values.yaml: |
    greeting: Hi
    audience: world
  configmap.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .Release.Name }}
    data:
      message: {{ printf "%s, %s" .Values.greeting .Values.audience | quote }}
---
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-upgrade-from-source-
spec:
  taskRef:
    name: helm-upgrade-from-source
  serviceAccountName: helm-deployer
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  # The steps keep their own time. Tekton's default would end the run after an hour.
  timeout: 0s
  params:
    - {name: charts_dir, value: greeting}
    - {name: release_name, value: greeting}
    - {name: overwrite_values, value: greeting=Hello}
    - {name: upgrade_extra_params, value: --atomic --timeout 3m --set-string 'audience=all of you'}
  workspaces:
    - name: source
      configMap:
        name: greeting-chart
        items:
          - {key: Chart.yaml, path: greeting/Chart.yaml}
          - {key: values.yaml, path: greeting/values.yaml}
          - {key: configmap.yaml, path: greeting/templates/configmap.yaml}
