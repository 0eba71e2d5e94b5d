apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- /* A binding's role is immutable, so another role needs a binding of another name. */}}
  name: {{ printf "%s-runner-%s" .Release.Name .Values.runner.clusterRole | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Values.runner.clusterRole | quote }}
subjects:
  - kind: ServiceAccount
    name: helmrun-runner
    namespace: {{ .Release.Namespace | quote }}
  {{- /* The local engine carries out runs inside the controller. */}}
  {{- if has "local" .Values.engines }}
  - kind: ServiceAccount
    name: helmrun-controller
    namespace: {{ .Release.Namespace | quote }}
  {{- end }}
---
# Whatever its role, a run notes the cluster's identity in a release's stamp. Clean-up leaves a release that lacks it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-cluster-id
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-cluster-id
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-cluster-id
subjects:
  - kind: ServiceAccount
    name: helmrun-runner
    namespace: {{ .Release.Namespace | quote }}
