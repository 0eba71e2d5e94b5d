apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels:
    version: {{ .Chart.Version | replace "+" "_" | quote }}
data:
  message: {{ .Values.message | quote }}
  version: {{ .Chart.Version | quote }}
  values: {{ omit .Values "objects" "jobs" "tests" "workload" | toJson | quote }}
{{- range .Values.objects }}
---
{{ tpl . $ }}
{{- end }}
