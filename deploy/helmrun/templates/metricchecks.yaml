# Bound in a namespace, it lets someone say what that namespace's releases must pass. It is part of no other role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-check-editor
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helmrun.dev]
    resources: [metricchecks]
    verbs: [get, list, watch, create, patch, update, delete]
---
# Whatever its own role, a run finds out which checks a release must pass.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-check-reader
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helmrun.dev]
    resources: [metricchecks]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-check-reader
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-check-reader
subjects:
  - kind: ServiceAccount
    name: helmrun-runner
    namespace: {{ .Release.Namespace | quote }}
