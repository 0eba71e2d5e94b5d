# Bound in a namespace, it lets someone freeze that namespace's releases, and make exceptions. Bound in helmrun's
# namespace, it does that for the whole cluster. It is part of no other role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-window-editor
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helmrun.dev]
    resources: [deploywindows]
    verbs: [get, list, watch, create, patch, update, delete]
---
# Whatever its own role, a run finds out whether a window is closed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-window-reader
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helmrun.dev]
    resources: [deploywindows]
    verbs: [get, list, watch]
  # For a namespaceSelector.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  # A set that is rolled back does not wait.
  - apiGroups: [helmrun.dev]
    resources: [helmreleasesets]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-window-reader
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-window-reader
subjects:
  - kind: ServiceAccount
    name: helmrun-runner
    namespace: {{ .Release.Namespace | quote }}
---
# The windows in helmrun's namespace bind everyone who deploys, so everyone may read them.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmrun-cluster-windows
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helmrun.dev]
    resources: [deploywindows]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helmrun-cluster-windows
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: helmrun-cluster-windows
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
# The CRD's annotation helmrun.dev/namespace tells them which namespace that is.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-window-crd
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [deploywindows.helmrun.dev]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-window-crd
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-window-crd
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
