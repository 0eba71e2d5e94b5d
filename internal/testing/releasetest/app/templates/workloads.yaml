{{- if .Values.workload }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      {{- if eq .Values.workload "unready" }}
      nodeSelector: {no-such: node}
      {{- end }}
      {{- include "pod" "sleep 600" | indent 6 }}
{{- end }}
{{- range $name, $job := .Values.jobs }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  {{- with $job.hook }}
  annotations: {helm.sh/hook: {{ . | quote }}}
  {{- end }}
spec:
  backoffLimit: 0
  {{- if hasKey $job "ttl" }}
  ttlSecondsAfterFinished: {{ $job.ttl }}
  {{- end }}
  template:
    spec:
      restartPolicy: Never
      {{- include "pod" $job.script | indent 6 }}
{{- end }}
{{- range $name, $script := .Values.tests }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  annotations: {helm.sh/hook: test}
spec:
  restartPolicy: Never
  {{- include "pod" $script | indent 2 }}
{{- end }}
