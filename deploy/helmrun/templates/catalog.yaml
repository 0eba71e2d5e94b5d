{{- /* The values go into the catalog itself, so that they hold for runs that are started by hand too. */}}
{{- $files := .Files.Glob "catalog/*/*/*.yaml" }}
{{- if and $files (dig "install" true (.Values.catalog | default dict)) }}
{{- $image := include "helmrun.image" (list . "runner") }}
{{- $placement := include "helmrun.placement" .Values.runner | fromYaml }}
{{- $resources := .Values.runner.resources | default dict }}

{{- /* The catalog comes with the default labels and annotations of a run's pods. These are the ones to take out. */}}
{{- $undone := list }}
{{- if .Values.runner.allowSidecarInjection }}
  {{- $undone = concat $undone (list "sidecar.istio.io/inject" "linkerd.io/inject") }}
{{- end }}
{{- if .Values.runner.allowEviction }}
  {{- $undone = concat $undone (list "cluster-autoscaler.kubernetes.io/safe-to-evict" "karpenter.sh/do-not-disrupt") }}
{{- end }}

{{- $wanted := dict }}
{{- range $engine, $kind := dict "tekton" "tekton.dev/v1/Pipeline" "argo" "argoproj.io/v1alpha1/WorkflowTemplate" }}
  {{- $served := $.Capabilities.APIVersions.Has $kind }}
  {{- $chosen := has $engine $.Values.engines }}
  {{- /* Only with no cluster to ask does the lookup find nothing. */}}
  {{- if and $chosen (not $served) (lookup "v1" "Namespace" "" "kube-system") }}
    {{- fail (printf "engines has %s, but the cluster does not serve %s: install it, or leave it out, as with --set 'engines={local}'" $engine $kind) }}
  {{- end }}
  {{- /* Tekton's Tasks are of use to a team's own pipelines, whatever the engines. */}}
  {{- $_ := set $wanted $engine (or $chosen (and $served (eq $engine "tekton"))) }}
{{- end }}

{{- range $path, $_ := $files }}
{{- if get $wanted (ternary "argo" "tekton" (hasPrefix "catalog/argo/" $path)) }}
  {{- $object := $.Files.Get $path | replace "registry.invalid/helmrun-steps:placeholder" $image | fromYaml }}
  {{- $_ := set $object.metadata "namespace" $.Release.Namespace }}
  {{- $_ := set $object.metadata.labels "app.kubernetes.io/version" $.Chart.AppVersion }}

  {{- /* Both are optional, since a resolver may take a Task to another namespace. A preview handles strangers' code. */}}
  {{- $envFrom := list (dict "configMapRef" (dict "name" "helmrun-env" "optional" true)) }}
  {{- if and $.Values.envFromSecret (ne $object.metadata.name "helm-preview") }}
    {{- $envFrom = append $envFrom (dict "secretRef" (dict "name" $.Values.envFromSecret "optional" true)) }}
  {{- end }}

  {{- $tasks := list $object.spec }}
  {{- range concat ($object.spec.tasks | default list) ($object.spec.finally | default list) }}
    {{- $tasks = append $tasks (.taskSpec | default dict) }}
  {{- end }}
  {{- range $task := $tasks }}
    {{- range $task.steps }}
      {{- $_ := set $task "stepTemplate" (set ($task.stepTemplate | default dict) "envFrom" $envFrom) }}
      {{- if $resources }}
        {{- $_ := mergeOverwrite . (dict "computeResources" (deepCopy $resources)) }}
      {{- end }}
    {{- end }}
  {{- end }}

  {{- range $owner := prepend ($object.spec.templates | default list) $object }}
    {{- range $key := $undone }}
      {{- $_ := unset (dig "metadata" "labels" dict $owner) $key }}
      {{- $_ := unset (dig "metadata" "annotations" dict $owner) $key }}
    {{- end }}
  {{- end }}

  {{- range $template := $object.spec.templates }}
    {{- if and $.Values.runner.allowAnyOS $template.podSpecPatch }}
      {{- $patch := trimPrefix "nodeSelector: {kubernetes.io/os: linux}\n" $template.podSpecPatch }}
      {{- $_ := set $template "podSpecPatch" $patch }}
    {{- end }}
    {{- range dig "containerSet" "containers" list $template }}
      {{- $_ := mergeOverwrite $template $placement }}
      {{- $_ := set . "envFrom" $envFrom }}
      {{- if $resources }}
        {{- $_ := mergeOverwrite . (dict "resources" (deepCopy $resources)) }}
      {{- end }}
    {{- end }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
