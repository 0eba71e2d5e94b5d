{{- if .Values.rbac.aggregateRoles }}
{{- /* Kubernetes folds view into edit, and edit into admin. */}}
{{- $roles := dict "view" "[get, list, watch]" "edit" "[create, patch, update, delete, deletecollection]" }}
{{- range $role, $verbs := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
  labels: {{- include "helmrun.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: {{ $verbs }}
  - apiGroups: [helmrun.dev]
    resources: [helmreleasesets]
    verbs: {{ $verbs }}
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: {{ include "helmrun.sources" $ }}
    verbs: {{ $verbs }}
  {{- if eq $role "view" }}
  - apiGroups: [helmrun.dev]
    resources: [deploywindows, metricchecks, releaseruns]
    verbs: {{ $verbs }}
  {{- end }}
{{- end }}
{{- end }}
