---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: releaseplans.helmrun.dev
spec:
  group: helmrun.dev
  names:
    kind: ReleasePlan
    listKind: ReleasePlanList
    plural: releaseplans
    singular: releaseplan
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.change.action
      name: Action
      type: string
    - jsonPath: .spec.change.chart
      name: Chart
      type: string
    - jsonPath: .status.decision
      name: Decision
      type: string
    - jsonPath: .status.by
      name: By
      type: string
    - jsonPath: .spec.usedBy
      name: Used-By
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ReleasePlan is a change to the HelmRelease of the same name,
          which a gated run holds back until someone agrees to it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ReleasePlanSpec is what runs write. None of it can change
              but runs, and usedBy once.
            properties:
              change:
                description: PlannedChange is what a run would do to a release. It
                  holds no value of a Secret.
                properties:
                  action:
                    description: Action is the first thing that a run would do.
                    type: string
                  allowDelete:
                    description: AllowDelete is the HelmRelease's annotation helmrun.dev/allow-delete.
                    type: string
                  archiveDigest:
                    description: ArchiveDigest is that of the very bytes which Helm
                      gets.
                    type: string
                  chart:
                    description: Chart is name@version.
                    type: string
                  cluster:
                    description: Cluster is a digest of the address in the release's
                      kubeconfig.
                    type: string
                  diff:
                    description: Diff shows what would change.
                    type: string
                  diffDigest:
                    description: DiffDigest is that of the whole diff. Older plans
                      lack it.
                    type: string
                  generation:
                    description: Generation is the HelmRelease's.
                    format: int64
                    type: integer
                  ociDigest:
                    description: OCIDigest is that of the chart's manifest in a registry.
                    type: string
                  pipeline:
                    description: Pipeline is the one that the annotation or the policy
                      chose for the HelmRelease. Older plans lack it.
                    type: string
                  recreate:
                    description: Recreate is the HelmRelease's annotation helmrun.dev/recreate.
                    type: string
                  release:
                    description: Release is the Helm release, as namespace/name.
                    type: string
                  revision:
                    description: Revision is the release's newest, or 0.
                    type: integer
                  state:
                    description: State is that of the revision.
                    type: string
                  summary:
                    description: Summary says how many objects would change, and how
                      many hooks would run.
                    type: string
                  url:
                    description: URL is where the chart is from.
                    type: string
                  valuesDigest:
                    description: ValuesDigest is keyed if any value comes from a Secret,
                      and so tells nothing of its content.
                    type: string
                  variant:
                    description: Variant tells apart charts of one version that were
                      built differently.
                    type: string
                  verified:
                    description: Verified says who signed the chart.
                    type: string
                  why:
                    description: Why is the cause of the action.
                    type: string
                required:
                - action
                - archiveDigest
                - chart
                - generation
                - revision
                - valuesDigest
                type: object
              needsApproval:
                description: NeedsApproval is false where a Task decides, and not
                  a person.
                type: boolean
              runs:
                description: Runs are the latest that have made this very plan, and
                  may be waiting on it.
                items:
                  description: PlanRun names a PipelineRun or a Workflow.
                  properties:
                    engine:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                  - engine
                  - name
                  type: object
                type: array
              usedBy:
                description: UsedBy is the run that has set out to apply the plan.
                  No other may.
                minLength: 1
                type: string
            required:
            - change
            - needsApproval
            type: object
            x-kubernetes-validations:
            - message: a plan can't be changed, or its approval would be for something
                else
              rule: self.change == oldSelf.change && self.needsApproval == oldSelf.needsApproval
            - message: a plan is used once
              rule: '!has(oldSelf.usedBy) || has(self.usedBy) && self.usedBy == oldSelf.usedBy'
          status:
            description: |-
              ReleasePlanStatus is what approvers write. Once it has a decision, each write must append that decision, field for
              field, to the history, and leave the rest of the history as it is.
            properties:
              by:
                description: By is the approver's user name. The chart's admission
                  policy refuses any other.
                maxLength: 1024
                type: string
              decision:
                description: Decision is an approver's answer.
                enum:
                - Approved
                - Rejected
                type: string
              history:
                description: History holds the decisions that this one has replaced,
                  oldest first.
                items:
                  description: EarlierDecision is a decision that another has replaced.
                    It can't be empty.
                  properties:
                    by:
                      maxLength: 1024
                      type: string
                    decision:
                      description: Decision is an approver's answer.
                      enum:
                      - Approved
                      - Rejected
                      type: string
                    reason:
                      maxLength: 1024
                      type: string
                    time:
                      format: date-time
                      type: string
                  required:
                  - decision
                  type: object
                maxItems: 100
                type: array
              reason:
                maxLength: 1024
                type: string
              time:
                format: date-time
                type: string
            type: object
            x-kubernetes-validations:
            - message: 'earlier decisions are kept: a new decision must append the
                one that it replaces to status.history, and change nothing else there.
                helmrun approve does that'
              rule: '!has(oldSelf.decision) ? !has(self.history) : self == oldSelf
                || ( has(self.decision) && has(self.history) && size(self.history)
                > 0 && [self.history[size(self.history) - 1]].all(last, last.decision
                == oldSelf.decision && (has(oldSelf.by) ? has(last.by) && last.by
                == oldSelf.by : !has(last.by)) && (has(oldSelf.reason) ? has(last.reason)
                && last.reason == oldSelf.reason : !has(last.reason)) && (has(oldSelf.time)
                ? has(last.time) && last.time == oldSelf.time : !has(last.time)) &&
                (has(oldSelf.history) ? self.history == oldSelf.history + [last] :
                size(self.history) == 1)))'
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a decision can't be erased
          rule: has(self.status) || !has(oldSelf.status) || !has(oldSelf.status.decision)
        - message: status.history holds earlier decisions, and this plan has had none
          rule: has(oldSelf.status) || !has(self.status) || !has(self.status.history)
    served: true
    storage: true
    subresources:
      status: {}
