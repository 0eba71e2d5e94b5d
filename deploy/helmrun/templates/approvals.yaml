# Bound in a namespace, it lets someone approve that namespace's plans, and the waves of its sets. It is part of no other role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-approver
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch]
  - apiGroups: [helmrun.dev]
    resources: [releaseplans, releaseruns, helmreleasesets]
    verbs: [get, list, watch]
  - apiGroups: [helmrun.dev]
    resources: [releaseplans/status, helmreleasesets/status]
    # kubectl reads the status before it patches it.
    verbs: [get, patch, update]
  # To see what became of a decision.
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, list, watch]
---
# For the account of a gated run, where its other roles don't cover plans. It can make one, but not approve it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-planner
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helmrun.dev]
    resources: [releaseplans]
    verbs: [get, create, update, delete]
  # To see whether its own Workflow was resumed.
  - apiGroups: [argoproj.io]
    resources: [workflows]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-planner
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-planner
subjects:
  - kind: ServiceAccount
    name: helmrun-runner
    namespace: {{ .Release.Namespace | quote }}
