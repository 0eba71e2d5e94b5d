{{- /*
Objects that hold data, each on request:
  claim: a claim named NAME-data.
  crd: a CRD of the kind Widget, whose group is the value.
  namespace: a Namespace of that name.
  database: a StatefulSet NAME-db with a claim template, and a Secret NAME-db with a generated password.
    The value is the StatefulSet's whenDeleted, Retain or Delete.
NAME is fullnameOverride, or else the release's name.
*/}}
{{- $name := .Values.fullnameOverride | default .Release.Name }}
{{- define "claim" }}
accessModes: [ReadWriteOnce]
resources: {requests: {storage: 1Mi}}
{{- end }}
{{- if .Values.claim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}-data
spec: {{- include "claim" . | indent 2 }}
{{- end }}
{{- with .Values.crd }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.{{ . }}
spec:
  group: {{ . }}
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
{{- end }}
{{- with .Values.namespace }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ . }}
{{- end }}
{{- with .Values.database }}
{{- $secret := lookup "v1" "Secret" $.Release.Namespace (print $name "-db") }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-db
data:
  password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $secret }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}-db
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: {{ . }}}
  selector:
    matchLabels: {app: {{ $name }}-db}
  template:
    metadata:
      labels: {app: {{ $name }}-db}
    spec:
      {{- include "pod" "sleep 600" | indent 6 }}
          envFrom: [{secretRef: {name: {{ $name }}-db}}]
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{- include "claim" $ | indent 8 }}
{{- end }}
