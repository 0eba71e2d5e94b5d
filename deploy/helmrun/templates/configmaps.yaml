apiVersion: v1
kind: ConfigMap
metadata:
  name: helmrun-policy
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
data:
  policy.yaml: | {{- toYaml .Values.policy | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: helmrun-env
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
data: {{- include "helmrun.env" . | nindent 2 }}
