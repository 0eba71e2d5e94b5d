apiVersion: v1
kind: ConfigMap
metadata:
  name: helmrun-policy
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
data:
  {{- /* During an upgrade, the outgoing controller and its runs read this, and refuse a field that they don't know. */}}
  policy.yaml: | {{- toYaml (omit .Values.policy (empty .Values.policy.mirrors | ternary "mirrors" "")) | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: helmrun-env
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
data: {{- include "helmrun.env" . | nindent 2 }}
