{{- /* These are templates because Helm never upgrades a chart's crds/ folder, and can't skip a part of it. */}}
{{- $mode := .Values.crds.install }}
{{- $before := lookup "v1" "ConfigMap" .Release.Namespace "helmrun-crds" | dig "data" dict }}
{{- $included := dict }}

{{- range $path, $_ := .Files.Glob "flux-crds/*.yaml" }}
  {{- $crd := $.Files.Get $path | fromYaml }}
  {{- $name := $crd.metadata.name }}
  {{- $live := dict }}
  {{- if or (eq $mode "auto") (hasKey $before $name) }}
    {{- $live = lookup $crd.apiVersion $crd.kind "" $name }}
  {{- end }}
  {{- $annotations := dig "metadata" "annotations" dict $live }}

  {{- /* Installing Flux over one of ours leaves Helm's annotations, but changes the label. */}}
  {{- $ours := and
    (eq (get $annotations "meta.helm.sh/release-name") $.Release.Name)
    (eq (get $annotations "meta.helm.sh/release-namespace") $.Release.Namespace)
    (eq (dig "metadata" "labels" "app.kubernetes.io/part-of" "" $live) "helmrun") }}

  {{- if or (eq $mode "always") (and (eq $mode "auto") (or (not $live) $ours)) }}
    {{- $_ := set $included $name "" }}
    {{- $metadata := dict
      "labels" (include "helmrun.labels" $ | fromYaml)
      "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ merge $crd (dict "metadata" $metadata) | toYaml }}
  {{- else if and $live (hasKey $before $name) (ne (get $annotations "helm.sh/resource-policy") "keep") }}
    {{- /* Helm deletes what leaves a release unless the live object says keep, and a CRD takes its objects along. */}}
    {{- fail (printf "the CRD %s was replaced since this release installed it, and Helm would now delete it with all its objects. Protect it, then try again: kubectl annotate crd %s helm.sh/resource-policy=keep" $name $name) }}
  {{- end }}
{{- end }}
---
# Its keys are the CRDs in this revision, which a template has no other way to learn at the next upgrade.
apiVersion: v1
kind: ConfigMap
metadata:
  name: helmrun-crds
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "helmrun.labels" . | nindent 4 }}
data: {{- toYaml $included | nindent 2 }}
