# Whoever can edit a HelmRelease's spec can install anything, by default with helmrun-runner's permissions. So the role
# helmrun-requester may write three annotations and nothing else. The role is not safe without this policy.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: helmrun-requester
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [helm.toolkit.fluxcd.io]
        apiVersions: ["*"]
        resources: [helmreleases]
        operations: [UPDATE]
  # It goes by the role and not by a name, so it holds for any ServiceAccount that is bound to the role.
  matchConditions:
    - name: may-only-annotate
      expression: >-
        authorizer.requestResource.check('annotate').allowed() && !authorizer.requestResource.check('update').allowed()
  variables:
    - {name: was, expression: dyn(oldObject.metadata)}
    - {name: is, expression: dyn(object.metadata)}
    - {name: before, expression: "variables.was.?annotations.orValue({})"}
    - {name: after, expression: "variables.is.?annotations.orValue({})"}
    - name: shapes
      expression: >-
        {'reconcile.fluxcd.io/requestedAt': '^[!-~]{1,64}$', 'helmrun.dev/rollback': '^(previous|[1-9][0-9]{0,8})$',
         'helmrun.dev/rollback-request': '^(previous|[1-9][0-9]{0,8})$'}
  validations:
    - expression: object.?spec == oldObject.?spec
      reason: Forbidden
      message: the role helmrun-requester may not change a HelmRelease's spec
    - expression: >-
        [variables.was, variables.is].all(side, side.all(field,
          field in ['annotations', 'managedFields'] || variables.was[?field] == variables.is[?field]))
      reason: Forbidden
      message: the role helmrun-requester may not change a HelmRelease's labels, finalizers or owners
    - expression: >-
        variables.before.all(key, key in variables.after) &&
        variables.after.all(key, variables.before[?key] == variables.after[?key] ||
          key in variables.shapes && variables.after[key].matches(variables.shapes[key]))
      reason: Forbidden
      message: >-
        the role helmrun-requester may only set the annotations reconcile.fluxcd.io/requestedAt, to a short token,
        and helmrun.dev/rollback or helmrun.dev/rollback-request, to previous or a number
    # A field that is handed to another manager is removed by that manager's next apply.
    - expression: >-
        variables.is.?managedFields.orValue([]).all(entry, !entry.?fieldsV1[?'f:spec'].hasValue() ||
          variables.was.?managedFields.orValue([]).exists(old, old.?manager == entry.?manager &&
            old.?operation == entry.?operation && old.?fieldsV1[?'f:spec'] == entry.?fieldsV1[?'f:spec']))
      reason: Forbidden
      message: the role helmrun-requester may not change who manages a HelmRelease's spec
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: helmrun-requester
spec:
  policyName: helmrun-requester
  validationActions: [Deny]
