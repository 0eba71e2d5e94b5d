# Triggers' stock roles would also let the listener read every Secret of the cluster, and impersonate others.
# It needs neither: Triggers' interceptors check the secrets, with their own permissions.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmrun-listener
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmrun-listener
rules:
  - apiGroups: [triggers.tekton.dev]
    resources: [eventlisteners, triggers, triggerbindings, triggertemplates, interceptors]
    verbs: [list, watch]
  - apiGroups: [tekton.dev]
    resources: [taskruns, pipelineruns]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helmrun-listener
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: helmrun-listener}
subjects:
  - {kind: ServiceAccount, name: helmrun-listener}
---
# Each listener has its own, named after its namespace, so that removing one listener leaves the others whole.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: NAMESPACE:listener
rules:
  - apiGroups: [triggers.tekton.dev]
    resources: [clusterinterceptors, clustertriggerbindings]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: NAMESPACE:listener
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "NAMESPACE:listener"}
subjects:
  - {kind: ServiceAccount, name: helmrun-listener}
