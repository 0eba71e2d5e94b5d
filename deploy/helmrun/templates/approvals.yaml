{{- $crd := .Files.Get "own-crds/helmrun.dev_releaseplans.yaml" | fromYaml }}
{{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $owner := dig "metadata" "annotations" dict $live }}
{{- /* Another release of this chart may have installed it. */}}
{{- if or (not $live) (and (eq (get $owner "meta.helm.sh/release-name") .Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") .Release.Namespace)) }}
{{- $metadata := dict "labels" (include "helmrun.labels" . | fromYaml) "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{ merge $crd (dict "metadata" $metadata) | toYaml }}
{{- end }}
---
# Bound in a namespace, it lets someone approve that namespace's plans. It is part of no other role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-approver
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch]
  - apiGroups: [helmrun.dev]
    resources: [releaseplans]
    verbs: [get, list, watch]
  - apiGroups: [helmrun.dev]
    resources: [releaseplans/status]
    verbs: [patch, update]
---
# For the account of a gated run, where its other roles don't cover plans. It can make one, but not approve it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-planner
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helmrun.dev]
    resources: [releaseplans]
    verbs: [get, create, update, delete]
  # To see whether its own Workflow was resumed.
  - apiGroups: [argoproj.io]
    resources: [workflows]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-planner
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-planner
subjects:
  - kind: ServiceAccount
    name: helmrun-runner
    namespace: {{ .Release.Namespace | quote }}
