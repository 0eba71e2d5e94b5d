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
      terminationGracePeriodSeconds: 0
      {{- if .Values.stuck }}
      readinessGates:
        - conditionType: example.com/never
      {{- end }}
      containers:
        - name: app
          image: {{ required "the value image must name one with busybox" .Values.image }}
          command: [busybox, sleep, "3600"]
