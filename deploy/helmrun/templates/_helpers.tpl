{{- define "helmrun.labels" -}}
app.kubernetes.io/name: helmrun
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/part-of: helmrun
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "helmrun.controllerSelector" -}}
app.kubernetes.io/name: helmrun
app.kubernetes.io/component: controller
{{- end }}

{{- define "helmrun.monitoringLabels" -}}
{{- merge (dict) (.Values.monitoring.labels | default dict) (include "helmrun.labels" . | fromYaml) | toYaml }}
{{- end }}

{{- define "helmrun.sources" -}}
[buckets, externalartifacts, gitrepositories, helmcharts, helmrepositories, ocirepositories]
{{- end }}

{{/* The data of the ConfigMap helmrun-env. */}}
{{- define "helmrun.env" -}}
{{- $env := deepCopy (.Values.env | default dict) }}
{{- $_ := set $env "HELMRUN_POLICY_NAMESPACE" .Release.Namespace }}
{{- with .Values.eventsAddr }}
  {{- $_ := set $env "HELMRUN_EVENTS_ADDR" . }}
{{- end }}
{{- range $limit, $size := .Values.limits }}
  {{- if $size }}
    {{- $_ := set $env (printf "HELMRUN_MAX_%s" (snakecase $limit | upper)) $size }}
  {{- end }}
{{- end }}
{{- toYaml $env }}
{{- end }}
