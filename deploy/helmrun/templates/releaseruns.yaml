# Whatever its own role, a run writes its ReleaseRun.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-recorder
  labels: {{- include "helmrun.labels" . | nindent 4 }}
rules:
  - apiGroups: [helmrun.dev]
    resources: [releaseruns]
    verbs: [get, list, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-recorder
  labels: {{- include "helmrun.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Name }}-recorder
subjects:
  - kind: ServiceAccount
    name: helmrun-runner
    namespace: {{ .Release.Namespace | quote }}
---
# RBAC alone would let a tenant whose RoleBinding names cluster-admin rewrite the record of what was deployed.
# So a writer must have the permission in all namespaces, as helmrun and the garbage collector do.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-release-runs
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [helmrun.dev]
        apiVersions: ["*"]
        resources: [releaseruns]
        operations: [CREATE, UPDATE, DELETE]
        scope: "*"
  validations:
    - expression: >-
        authorizer.group('helmrun.dev').resource('releaseruns').check(request.operation.lowerAscii()).allowed()
      reason: Forbidden
      message: ReleaseRuns are helmrun's record. Writing one takes that permission in all namespaces
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-release-runs
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  policyName: {{ .Release.Name }}-release-runs
  validationActions: [Deny]
---
# A request to roll back or to force may say who has made it, which then goes in the run's ReleaseRun.
# A restore from backup creates objects with any annotation, so the controller believes only one with the object's UID.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-requested-by
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [helm.toolkit.fluxcd.io]
        apiVersions: ["*"]
        resources: [helmreleases]
        operations: [UPDATE]
        scope: "*"
  variables:
    - name: value
      expression: object.metadata.?annotations[?'helmrun.dev/requested-by'].orValue('')
  validations:
    - expression: >-
        variables.value == '' ||
        variables.value == oldObject.metadata.?annotations[?'helmrun.dev/requested-by'].orValue('') ||
        variables.value.substring(variables.value.indexOf(' ') + 1) == request.userInfo.username
      reason: Forbidden
      messageExpression: >-
        'the annotation helmrun.dev/requested-by must end in your own user name, ' + request.userInfo.username +
        '. If it comes from a manifest, remove it there'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-requested-by
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  policyName: {{ .Release.Name }}-requested-by
  validationActions: [Deny]
