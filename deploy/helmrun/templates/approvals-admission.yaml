# A decision on a plan carries the name of whoever wrote it. The CRD keeps the earlier decisions.
# matchConstraints is applied as a whole, so its defaults are spelt out: two appliers would otherwise conflict.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-plan-decisions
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
        resources: [releaseplans/status]
        operations: [UPDATE]
        scope: "*"
  validations:
    - expression: >-
        object.?status == oldObject.?status || object.?status.?by.orValue('') == request.userInfo.username
      reason: Forbidden
      messageExpression: "'status.by must be your own user name, ' + request.userInfo.username"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-plan-decisions
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  policyName: {{ .Release.Name }}-plan-decisions
  validationActions: [Deny]
---
# The same for a set's approvals and rejections. They share the status with the controller, which carries them over unchanged.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-set-approvals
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
        resources: [helmreleasesets/status]
        operations: [UPDATE]
        scope: "*"
  variables:
    - name: waves
      expression: >-
        object.?status.?waves.orValue([]).filter(w, has(w.approval)).map(w, [w.name, w.approval, dyn('approval')]) +
        object.?status.?waves.orValue([]).filter(w, has(w.rejection)).map(w, [w.name, w.rejection, dyn('rejection')])
    - name: oldWaves
      expression: >-
        oldObject.?status.?waves.orValue([]).filter(w, has(w.approval)).map(w, [w.name, w.approval, dyn('approval')]) +
        oldObject.?status.?waves.orValue([]).filter(w, has(w.rejection)).map(w, [w.name, w.rejection, dyn('rejection')])
    - name: removal
      expression: object.?status.?pendingRemoval.?approval.orValue({})
    - name: oldRemoval
      expression: oldObject.?status.?pendingRemoval.?approval.orValue({})
  validations:
    - expression: >-
        variables.waves.all(w, w in variables.oldWaves || w[1].?by.orValue('') == request.userInfo.username) &&
        (size(variables.removal) == 0 || variables.removal == variables.oldRemoval ||
          variables.removal.?by.orValue('') == request.userInfo.username)
      reason: Forbidden
      messageExpression: "'approval.by must be your own user name, ' + request.userInfo.username"
    # The controller drops an approval that is spent. It is known by a permission that approvers lack.
    - expression: >-
        variables.oldWaves.all(w, w in variables.waves || w[1].revision != oldObject.status.?revision.orValue('')) &&
        (size(variables.oldRemoval) == 0 || variables.removal == variables.oldRemoval ||
          variables.oldRemoval.id != oldObject.status.pendingRemoval.id) ||
        authorizer.requestResource.subresource('finalizers').check('update').allowed()
      reason: Forbidden
      message: an earlier approval can't be changed or erased
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-set-approvals
  labels: {{- include "helmrun.labels" . | nindent 4 }}
spec:
  policyName: {{ .Release.Name }}-set-approvals
  validationActions: [Deny]
