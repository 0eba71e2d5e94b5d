{{- range $path, $_ := .Files.Glob "own-crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $owner := dig "metadata" "annotations" dict $live }}
{{- /* Another release of this chart may have installed it. */}}
{{- if or (not $live) (and (eq (get $owner "meta.helm.sh/release-name") $.Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace)) }}
{{- $annotations := dict "helm.sh/resource-policy" "keep" "helmrun.dev/namespace" $.Release.Namespace }}
{{- $metadata := dict "labels" (include "helmrun.labels" $ | fromYaml) "annotations" $annotations }}
---
{{ merge $crd (dict "metadata" $metadata) | toYaml }}
{{- end }}
{{- end }}
