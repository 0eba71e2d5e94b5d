# Lets the ServiceAccount helm-deployer also run the Tasks and Pipelines that take a HelmRelease of this namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helm-reconciler
rules:
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases/status]
    verbs: [get, update, patch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [buckets, externalartifacts, gitrepositories, helmcharts, helmrepositories, ocirepositories]
    verbs: [get, list]
  - apiGroups: [helmrun.dev]
    resources: [metricchecks]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helm-reconciler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: helm-reconciler
subjects:
  - kind: ServiceAccount
    name: helm-deployer
