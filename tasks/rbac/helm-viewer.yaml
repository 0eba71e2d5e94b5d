# For helm-diff, and for helm-health without tests. It changes nothing, but can read every Secret in this namespace,
# as Helm keeps its records in Secrets.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helm-viewer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helm-viewer
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
  # The evidence of a failure.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # What most charts make. Add the kinds that yours do.
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims, pods, serviceaccounts, services]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, roles]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helm-viewer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: helm-viewer
subjects:
  - kind: ServiceAccount
    name: helm-viewer
