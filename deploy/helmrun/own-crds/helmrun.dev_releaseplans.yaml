apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: releaseplans.helmrun.dev
spec:
  group: helmrun.dev
  names: {kind: ReleasePlan, listKind: ReleasePlanList, plural: releaseplans, singular: releaseplan}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      # The status is the approval, so that giving one is a right of its own.
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Action, type: string, jsonPath: .spec.change.action}
        - {name: Chart, type: string, jsonPath: .spec.change.chart}
        - {name: Decision, type: string, jsonPath: .status.decision}
        - {name: By, type: string, jsonPath: .status.by}
        - {name: Used-By, type: string, jsonPath: .spec.usedBy}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A change to the HelmRelease of the same name, which a gated run holds back until someone agrees to it.
          type: object
          required: [spec]
          # The rule on the status applies only if the status exists both before and after a write.
          x-kubernetes-validations:
            - rule: "has(self.status) || !has(oldSelf.status) || !has(oldSelf.status.decision)"
              message: a decision can't be erased
            - rule: "has(oldSelf.status) || !has(self.status) || !has(self.status.history)"
              message: status.history holds earlier decisions, and this plan has had none
          properties:
            spec:
              description: What runs write.
              type: object
              required: [change, needsApproval]
              x-kubernetes-validations:
                - rule: self.change == oldSelf.change && self.needsApproval == oldSelf.needsApproval
                  message: a plan can't be changed, or its approval would be for something else
                - rule: "!has(oldSelf.usedBy) || has(self.usedBy) && self.usedBy == oldSelf.usedBy"
                  message: a plan is used once
              properties:
                change:
                  type: object
                  required: [generation, chart, archiveDigest, valuesDigest, revision, action]
                  properties:
                    generation: {type: integer, description: The HelmRelease's generation.}
                    chart: {type: string, description: "The chart, as name@version."}
                    ociDigest: {type: string, description: The digest of the chart's manifest in a registry.}
                    variant: {type: string, description: Tells apart charts of one version that were built differently.}
                    archiveDigest: {type: string, description: The digest of the chart's archive.}
                    valuesDigest: {type: string, description: "The digest of the values, keyed if any come from a Secret."}
                    revision: {type: integer, description: "The release's newest revision, or 0."}
                    state: {type: string, description: The state of that revision.}
                    allowDelete: {type: string, description: The HelmRelease's annotation helmrun.dev/allow-delete.}
                    recreate: {type: string, description: The HelmRelease's annotation helmrun.dev/recreate.}
                    cluster: {type: string, description: A digest of the address in the release's kubeconfig.}
                    diffDigest: {type: string, description: "The digest of the whole diff, without the values of Secrets."}
                    pipeline: {type: string, description: The Pipeline that the annotation or the policy chose.}
                    action: {type: string, description: The first thing that a run would do.}
                    why: {type: string, description: Why it would.}
                    release: {type: string, description: "The Helm release, as namespace/name."}
                    url: {type: string, description: Where the chart is from.}
                    verified: {type: string, description: Who signed the chart.}
                    summary: {type: string, description: "How many objects would change, and how many hooks would run."}
                    diff: {type: string, description: "What would change, without the values of Secrets."}
                needsApproval: {type: boolean, description: "False where a Task decides, and not a person."}
                runs:
                  description: The latest runs that have made this plan.
                  type: array
                  items:
                    type: object
                    required: [engine, name]
                    properties:
                      engine: {type: string}
                      namespace: {type: string}
                      name: {type: string}
                usedBy: {type: string, minLength: 1, description: The run that has set out to apply the plan.}
            status:
              description: What approvers write.
              type: object
              x-kubernetes-validations:
                - rule: >-
                    !has(oldSelf.decision) ? !has(self.history) : self == oldSelf || (
                      has(self.decision) && has(self.history) && size(self.history) > 0 &&
                      [self.history[size(self.history) - 1]].all(last,
                        last.decision == oldSelf.decision &&
                        (has(oldSelf.by) ? has(last.by) && last.by == oldSelf.by : !has(last.by)) &&
                        (has(oldSelf.reason) ? has(last.reason) && last.reason == oldSelf.reason : !has(last.reason)) &&
                        (has(oldSelf.time) ? has(last.time) && last.time == oldSelf.time : !has(last.time)) &&
                        (has(oldSelf.history) ? self.history == oldSelf.history + [last] : size(self.history) == 1)))
                  message: >-
                    earlier decisions are kept: a new decision must append the one that it replaces to status.history,
                    and change nothing else there. helmrun approve does that
              properties:
                decision: {type: string, enum: [Approved, Rejected]}
                by: {type: string, maxLength: 1024, description: The user name of whoever decided.}
                reason: {type: string, maxLength: 1024}
                time: {type: string, format: date-time}
                history:
                  description: The decisions that this one has replaced, oldest first.
                  type: array
                  maxItems: 100
                  items:
                    type: object
                    required: [decision]
                    properties:
                      decision: {type: string, enum: [Approved, Rejected]}
                      by: {type: string, maxLength: 1024}
                      reason: {type: string, maxLength: 1024}
                      time: {type: string, format: date-time}
