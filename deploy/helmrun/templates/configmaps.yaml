apiVersion: v1
kind: ConfigMap
metadata:
  name: helmrun-policy
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
data:
  {{- /* During an upgrade, the outgoing controller and its runs read this, and refuse a field that they don't know. */}}
  {{- $policy := deepCopy .Values.policy }}
  {{- if ne .Release.Name "helmrun" }}
  {{- $policy = set $policy "namespaceRole" (include "helmrun.namespaceRole" .) }}
  {{- end }}
  {{- range list "mirrors" "protectedKinds" "trustedNamespaces" "namespaceRole" }}
  {{- if empty (get $policy .) }}{{ $policy = omit $policy . }}{{ end }}
  {{- end }}
  policy.yaml: | {{- toYaml $policy | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: helmrun-env
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
data: {{- include "helmrun.env" . | nindent 2 }}
