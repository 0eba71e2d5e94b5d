{{- define "pod" }}
terminationGracePeriodSeconds: 0
automountServiceAccountToken: false
containers:
  - name: app
    image: $IMAGE
    command: [sh, -c, {{ . | quote }}]
{{- end }}
