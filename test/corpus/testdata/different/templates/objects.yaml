apiVersion: v1
kind: ConfigMap
metadata:
  name: identity
data:
  cluster: {{ (lookup "v1" "Namespace" "" .Release.Namespace).metadata.uid }}
  token: {{ randAlpha 20 }}
