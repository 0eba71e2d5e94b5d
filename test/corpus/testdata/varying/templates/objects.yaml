apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  app.conf: |
    mode = fast
    token = {{ randAlphaNum 20 }}
  rendered: {{ now | unixEpoch | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: probe-{{ randAlpha 12 | lower }}
  annotations:
    helm.sh/hook: test
