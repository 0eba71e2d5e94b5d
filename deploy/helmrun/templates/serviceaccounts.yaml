{{- range $account := list "controller" "runner" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmrun-{{ $account }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" $ | nindent 4 }}
  {{- with (index $.Values $account).serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- with $.Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}
