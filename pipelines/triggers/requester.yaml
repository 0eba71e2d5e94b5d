# The ServiceAccount of the runs that webhooks start.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmrun-requester
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmrun-requester
rules:
  # RBAC can't confine patch to a field. The verb annotate is no request of the API's: it marks whoever has this role
  # for the policy in requester-policy.yaml, which does.
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, patch, annotate]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, helmrepositories, ocirepositories, helmcharts]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: helmrun-requester
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: helmrun-requester}
subjects:
  - {kind: ServiceAccount, name: helmrun-requester}
