apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: hello
---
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
      volumes:
        - {name: state, emptyDir: {}}
      containers:
        - name: app
          image: {{ required "the value image must name one with busybox" .Values.image }}
          command: [sh, -c, "[ -e /state/crashed ] || busybox nc -l -p 8080 -e busybox touch /state/crashed; exit 3"]
          volumeMounts:
            - {name: state, mountPath: /state}
