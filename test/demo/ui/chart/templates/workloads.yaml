{{- if .Values.image }}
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
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ .Values.image | quote }}
          env:
            - {name: CACHE, value: {{ .Values.settings.cache | quote }}}
          command:
            - sh
            - -c
            - |
              if [ "$CACHE" != memory ]; then echo "can't connect to the cache at $CACHE"; exit 3; fi
              exec busybox httpd -f -p 8080
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 2
{{- with .Values.migration }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-migrate
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: {{ $.Values.image | quote }}
          command: [busybox, echo, {{ quote . }}]
{{- end }}
{{- end }}
