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

{{/* "true" or "false". The value is absent after helm upgrade --reuse-values from a chart that had none. */}}
{{- define "helmrun.sourceStatus" -}}
{{- dig "sourceStatus" true .Values.controller }}
{{- end }}

{{/* Given the top and "controller" or "runner", that image. A packaged chart has its own in annotations. */}}
{{- define "helmrun.image" -}}
{{- $top := first . }}
{{- $part := last . }}
{{- $release := $top.Chart.Annotations | default dict }}
{{- $packaged := index $release (printf "helmrun.dev/%s-image" $part) }}
{{- $registry := $top.Values.registry | default (index $release "helmrun.dev/registry") }}
{{- if (index $top.Values $part).image }}
  {{- (index $top.Values $part).image }}
{{- else if not $packaged }}
  {{- fail (printf "%s.image is not set: `make images REGISTRY=...` pushes the image and prints its reference" $part) }}
{{- else }}
  {{- required "registry is not set, and no public one hosts helmrun: give the HOST[:PORT][/PREFIX] to which the release's images were pushed" $registry | trimSuffix "/" }}/{{ $packaged }}
{{- end }}
{{- end }}

{{/* Given the values of the controller or the runner, those of a pod's fields that choose its node. */}}
{{- define "helmrun.placement" -}}
{{- $set := dict }}
{{- range $field, $value := pick . "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- if $value }}
    {{- $_ := set $set $field $value }}
  {{- end }}
{{- end }}
{{- toYaml $set }}
{{- end }}

{{/* The data of the ConfigMap helmrun-env. */}}
{{- define "helmrun.env" -}}
{{- $env := deepCopy (.Values.env | default dict) }}
{{- $_ := set $env "HELMRUN_POLICY_NAMESPACE" .Release.Namespace }}
{{- with .Values.eventsAddr }}
  {{- $_ := set $env "HELMRUN_EVENTS_ADDR" . }}
{{- end }}
{{- with .Values.caCertificates }}
  {{- $_ := set $env "HELMRUN_CA_CERTIFICATES" . }}
{{- end }}
{{- $proxy := .Values.proxy | default dict }}
{{- with $proxy.https }}
  {{- $_ := set $env "HTTPS_PROXY" . }}
{{- end }}
{{- with $proxy.http }}
  {{- $_ := set $env "HTTP_PROXY" . }}
{{- end }}
{{- if or $proxy.https $proxy.http $proxy.noProxy .Values.envFromSecret }}
  {{- /* Each binary adds the API server, whose address only its pod knows. */}}
  {{- $direct := list ($env.NO_PROXY | default $env.no_proxy) ".svc,.cluster.local,.cluster.local.,169.254.0.0/16" }}
  {{- $_ := set $env "NO_PROXY" (concat ($proxy.noProxy | default list) $direct | compact | join ",") }}
{{- end }}
{{- /* For previews, which have no token with which to read the policy. */}}
{{- range .Values.policy.mirrors }}
  {{- $_ := set $env "HELMRUN_MIRRORS" (printf "%s %s=%s" (get $env "HELMRUN_MIRRORS") .from .to | trim) }}
{{- end }}
{{- range $limit, $size := .Values.limits }}
  {{- if $size }}
    {{- $_ := set $env (printf "HELMRUN_MAX_%s" (snakecase $limit | upper)) $size }}
  {{- end }}
{{- end }}
{{- toYaml $env }}
{{- end }}

{{- define "helmrun.namespaceRole" -}}
{{ .Values.policy.namespaceRole | default (printf "%s-tenant" .Release.Name) }}
{{- end }}
