# After a pipeline has pushed a chart, it asks for the releases of that chart in its own namespace to be reconciled.
# The verb annotate keeps the ServiceAccount from editing them, once the policy in pipelines/triggers is installed.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: publisher
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: publisher
rules:
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, patch, annotate]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, helmrepositories, ocirepositories, helmcharts]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: publisher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: publisher}
subjects:
  - {kind: ServiceAccount, name: publisher}
---
apiVersion: tekton.dev/v1
kind: TaskRun
metadata:
  generateName: helm-request-
spec:
  serviceAccountName: publisher
  taskRef: {name: helm-request}
  podTemplate:
    nodeSelector: {kubernetes.io/os: linux}
  timeout: 10m
  params:
    - {name: urls, value: "oci://registry.example.com/charts/web"}
    - {name: namespace, value: $(context.taskRun.namespace)}
