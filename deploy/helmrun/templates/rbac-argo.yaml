{{- if has "argo" .Values.engines }}
{{- /* Argo's executor reports a pod's outputs as the run's account, whose own role may be a narrow one. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmrun-argo-executor
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helmrun-argo-executor
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: helmrun-argo-executor
subjects:
  - kind: ServiceAccount
    name: helmrun-runner
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
