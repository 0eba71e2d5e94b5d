# The controller impersonates this account to keep a HelmReleaseSet's copies of what valuesFrom names.
# No pod runs as it. It can read nothing and change no object: a copy is immutable.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmrun-snapshots
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-snapshots
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-snapshots
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-snapshots
subjects:
  - kind: ServiceAccount
    name: helmrun-snapshots
    namespace: {{ .Release.Namespace | quote }}
