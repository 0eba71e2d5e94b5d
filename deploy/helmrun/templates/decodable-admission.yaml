# The CRDs admit durations, times and numbers that helmrun can't decode. One such object would fail every list of its
# kind, and so stop the controller and the webhooks for all namespaces.
# matchConstraints is applied as a whole, so its defaults are spelt out: two appliers would otherwise conflict.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-decodable
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [helm.toolkit.fluxcd.io, source.toolkit.fluxcd.io]
        apiVersions: ["*"]
        resources: ["*/*"]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: [helmrun.dev]
        apiVersions: ["*"]
        resources: [helmreleasesets, helmreleasesets/status]
        operations: [CREATE, UPDATE]
        scope: "*"
  variables:
    # A set has a HelmRelease's spec as its template.
    - name: spec
      expression: object.?spec.?template.?spec.or(object.?spec).orValue({})
    - name: oldSpec
      expression: "oldObject == null ? {} : oldObject.?spec.?template.?spec.or(oldObject.?spec).orValue({})"
    - name: status
      expression: object.?status.orValue({})
  validations:
    {{- /* Go's longest duration is 292 years. These parts add up to 273 at most. */}}
    {{- $number := `[0-9]{1,%d}([.][0-9]+)?` }}
    {{- $part := printf "%sh|%sm|%sm?s" (printf $number 5) (printf $number 7) (printf $number 9) }}
    {{- $duration := printf "^(%sh)?(%s){0,5}$" (printf $number 6) $part }}
    {{- $fields := list "interval" "timeout" "chart.spec.interval" "chart.spec.timeout" "test.timeout"
      "rollback.timeout" "uninstall.timeout" "install.timeout"
      "install.strategy.retryInterval" "upgrade.timeout" "upgrade.strategy.retryInterval" }}
    {{- range $field := $fields }}
    {{- $path := replace "." ".?" $field }}
    - expression: >-
        variables.spec.?{{ $path }} == variables.oldSpec.?{{ $path }} ||
        variables.spec.?{{ $path }}.orValue('').matches('{{ $duration }}')
      message: spec.{{ $field }} is too long. Give a duration such as 90s or 1h30m, of 999999h at most
    {{- end }}
    # Only programs write a status. What CEL can't parse is refused with CEL's own error.
    - expression: >-
        type(duration(variables.status.?lastAttemptedReleaseActionDuration.orValue('0s'))) == google.protobuf.Duration
    - expression: >-
        [
          variables.status.?conditions.orValue([]).map(c, c.?lastTransitionTime),
          [variables.status.?artifact.?lastUpdateTime],
          variables.status.?includedArtifacts.orValue([]).map(a, a.?lastUpdateTime),
          variables.status.?waves.orValue([]).map(w, w.?soakUntil)
        ].all(times, times.all(t, !t.hasValue() || type(timestamp(t.value())) == google.protobuf.Timestamp))
    - expression: >-
        variables.status.?history.orValue([]).all(h,
          [h.?firstDeployed, h.?lastDeployed, h.?deleted, h.?completedAt].all(t,
            !t.hasValue() || type(timestamp(t.value())) == google.protobuf.Timestamp) &&
          h.?testHooks.orValue({}).all(name, [h.testHooks[name].?lastStarted, h.testHooks[name].?lastCompleted].all(t,
            !t.hasValue() || type(timestamp(t.value())) == google.protobuf.Timestamp)))
    - expression: >-
        variables.status.?members.?groups.orValue([]).all(g, g.helmReleases.all(r,
          !has(r.changedAt) || type(timestamp(r.changedAt)) == google.protobuf.Timestamp))
    - expression: >-
        [
          [variables.status.?desiredClusters.orValue(0), variables.status.?readyClusters.orValue(0)],
          variables.status.?waves.orValue([]).map(w, w.?desiredClusters.orValue(0)),
          variables.status.?waves.orValue([]).map(w, w.?readyClusters.orValue(0)),
          variables.status.?clusters.orValue({}).map(state, variables.status.clusters[state]),
          variables.status.?objects.orValue({}).map(state, variables.status.objects[state])
        ].all(counts, counts.all(count, count >= -2147483648 && count <= 2147483647))
      message: a count in the status does not fit in 32 bits
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-decodable
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  policyName: {{ .Release.Name }}-decodable
  validationActions: [Deny]
