---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: releaseruns.helmrun.dev
spec:
  group: helmrun.dev
  names:
    kind: ReleaseRun
    listKind: ReleaseRunList
    plural: releaseruns
    shortNames:
    - hrrun
    singular: releaserun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.helmRelease
      name: Release
      type: string
    - jsonPath: .status.action
      name: Action
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.chart.version
      name: Chart
      type: string
    - jsonPath: .status.revision
      name: Revision
      type: integer
    - jsonPath: .spec.cause.reason
      name: Cause
      type: string
    - jsonPath: .spec.cause.by
      name: By
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.engine
      name: Engine
      priority: 1
      type: string
    - jsonPath: .spec.cause.message
      name: Why
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ReleaseRun is the record of one run of a HelmRelease: why it was started, what it did, and its log.
          It is in the HelmRelease's namespace and is owned by it. Only helmrun writes it, and it holds no Secret's value.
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
            description: ReleaseRunSpec is what was known of a run when it was started.
            properties:
              attempt:
                description: Attempt counts the runs that the controller has started
                  for the HelmRelease. A run started by hand has none.
                type: integer
              cause:
                description: Cause is why the run was started.
                properties:
                  by:
                    description: By is the user who asked for the run, if the API
                      server has confirmed that.
                    type: string
                  changed:
                    description: |-
                      Changed lists the inputs that differ from those of the newest revision: chart, spec.values, ConfigMap/NAME or
                      Secret/NAME of spec.valuesFrom, KIND/NAME:PATH of a values file, values if the source of the change is not known,
                      and postRenderers.
                    items:
                      type: string
                    type: array
                  drifted:
                    description: Drifted holds the objects that the run is to correct.
                      Without it, a correction compares every object.
                    properties:
                      positions:
                        description: Positions count the objects of its manifest that
                          have a name, from 0.
                        items:
                          type: integer
                        type: array
                      revision:
                        description: Revision is the number of the Helm revision.
                        type: integer
                    required:
                    - revision
                    type: object
                  message:
                    description: Message says the same for people.
                    type: string
                  reason:
                    description: |-
                      Reason is NotInstalled, Changed, Retry, Forced, RollbackRequested, Drift, Deleted, ReleaseState, Manual or
                      Unknown.
                    type: string
                required:
                - reason
                type: object
              engine:
                description: Engine is tekton, argo, local, or cli for the helmrun
                  command.
                type: string
              helmRelease:
                description: HelmRelease is the name of the HelmRelease, in the same
                  namespace.
                type: string
              pipeline:
                description: Pipeline is the Pipeline that the controller chose.
                type: string
              run:
                description: Run is the engine's run, such as a PipelineRun or a Workflow.
                properties:
                  name:
                    type: string
                  namespace:
                    type: string
                type: object
              valuesFiles:
                description: |-
                  ValuesFiles are the files of the annotation helmrun.dev/values-from as the controller saw them.
                  The run takes no others.
                items:
                  description: ValuesFile names one content of a values file.
                  properties:
                    digest:
                      description: Digest is that of the file as its source has it.
                        It is empty if there is no such file.
                      type: string
                    name:
                      description: Name is KIND/NAME:PATH, or KIND/NAMESPACE/NAME:PATH
                        for a source in another namespace.
                      type: string
                    revision:
                      description: Revision is that of the source, for a GitRepository
                        or an OCIRepository.
                      type: string
                  required:
                  - name
                  type: object
                type: array
            required:
            - cause
            - helmRelease
            type: object
          status:
            description: 'Status is no subresource: the object has one kind of writer,
              who would otherwise need two requests to create it.'
            properties:
              action:
                description: Action is what the run set out to do, such as install,
                  upgrade, rollback, uninstall or correct-drift.
                type: string
              approval:
                description: RunApproval is the ReleasePlan that a run made or applied,
                  and the decision on it.
                properties:
                  by:
                    description: By is the approver's user name. It is empty for a
                      Workflow that was resumed with Argo's own tools.
                    type: string
                  decision:
                    description: Decision is Approved or Rejected. It is empty until
                      there is one, and for a plan that needs none.
                    type: string
                  plan:
                    description: Plan is the plan's ID.
                    type: string
                  reason:
                    type: string
                  time:
                    format: date-time
                    type: string
                required:
                - plan
                type: object
              chart:
                description: Chart is the chart that the run fetched, or that it rolled
                  back to.
                properties:
                  digest:
                    description: Digest is the chart's OCI digest, or else that of
                      its archive.
                    type: string
                  name:
                    type: string
                  sourceRevision:
                    description: SourceRevision is the revision of the source, such
                      as a Git commit.
                    type: string
                  version:
                    type: string
                required:
                - name
                - version
                type: object
              checks:
                description: Checks has the readings of each MetricCheck that the
                  run has applied.
                items:
                  description: RunCheck is a MetricCheck as one run has applied it.
                  properties:
                    count:
                      description: Count is how many readings a pass takes.
                      type: integer
                    dueTime:
                      description: DueTime is when the last reading is due.
                      format: date-time
                      type: string
                    failureLimit:
                      description: FailureLimit is how many of them may be bad.
                      type: integer
                    failures:
                      description: Failures counts the bad ones.
                      type: integer
                    max:
                      description: Max is the highest good value, if there is one.
                      type: string
                    min:
                      description: Min is the lowest good value, if there is one.
                      type: string
                    name:
                      description: Name is the MetricCheck's.
                      type: string
                    query:
                      description: Query is the query as it was sent.
                      type: string
                    readings:
                      description: Readings are in order of time. Where not all fit,
                        the oldest good ones are left out first.
                      items:
                        description: Reading is the answer to one query.
                        properties:
                          failed:
                            description: Failed says that the value is out of range,
                              or that there is none.
                            type: boolean
                          problem:
                            description: Problem says why there is no value, such
                              as "no data", "NaN" or an error.
                            type: string
                          series:
                            description: Series has the labels of the series that
                              made the reading bad, if there were several.
                            type: string
                          time:
                            format: date-time
                            type: string
                          value:
                            description: |-
                              Value is a finite number. Of several series it is the worst: the one furthest beyond a limit, or else nearest
                              to one. It is empty if there is a Problem.
                            type: string
                        required:
                        - time
                        type: object
                      type: array
                    taken:
                      description: Taken counts the readings so far.
                      type: integer
                    verdict:
                      description: Verdict is Pending, Passed, Failed, or Stopped
                        if the run ended or another check failed first.
                      type: string
                  required:
                  - count
                  - dueTime
                  - failureLimit
                  - failures
                  - name
                  - query
                  - taken
                  - verdict
                  type: object
                type: array
              completionTime:
                format: date-time
                type: string
              diff:
                description: Diff is the change to the release's objects, with the
                  values of Secrets masked.
                type: string
              lastUpdateTime:
                description: LastUpdateTime is renewed at least once a minute while
                  one of helmrun's steps is at work.
                format: date-time
                type: string
              log:
                description: |-
                  Log is what the steps and the chart's hooks printed, with the values of Secrets masked.
                  A long log keeps its start and its end.
                items:
                  description: LogEntry is one thing that a step has printed.
                  properties:
                    level:
                      description: |-
                        Level is info, progress, warning, error, or text for a block to show as it is.
                        An entry of the level diff has no message, and marks where the run's diff was printed.
                      type: string
                    message:
                      type: string
                    number:
                      description: Number counts the run's entries from 1. A gap shows
                        where entries were dropped.
                      type: integer
                    step:
                      type: string
                    time:
                      format: date-time
                      type: string
                    topic:
                      description: Topic is one word that says what the message is
                        about.
                      type: string
                  required:
                  - level
                  - number
                  - step
                  - time
                  type: object
                type: array
              message:
                description: Message says why the run did not succeed.
                type: string
              phase:
                description: |-
                  Phase is Running, RunningPipeline, Reported or Planned while the outcome is still to come.
                  Then it is Succeeded, Failed, Blocked, Overtaken or Aborted.
                type: string
              preflight:
                description: Preflight is what the API server's dry runs have found.
                properties:
                  deletions:
                    description: Deletions counts the objects that would be deleted.
                    type: integer
                  findings:
                    description: Findings has the problems first.
                    items:
                      description: Finding is one thing that a pre-flight has found.
                      properties:
                        cause:
                          type: string
                        field:
                          type: string
                        fix:
                          type: string
                        object:
                          type: string
                        type:
                          description: Type is Problem, Recreated, Warning or Unchecked.
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  omitted:
                    description: Omitted counts the findings that did not fit.
                    type: integer
                  writes:
                    description: Writes counts the objects that would be created or
                      changed.
                    type: integer
                required:
                - deletions
                - writes
                type: object
              results:
                description: Results has an entry for each Helm action, such as an
                  upgrade and the rollback that remediated it.
                items:
                  description: ActionResult is the outcome of one Helm action.
                  properties:
                    action:
                      type: string
                    chart:
                      description: Chart is that revision's chart, as name@version.
                      type: string
                    failed:
                      type: boolean
                    revision:
                      description: Revision is the Helm revision that the action made
                        or acted on, if it came that far.
                      type: integer
                  required:
                  - action
                  type: object
                type: array
              revision:
                description: Revision is the newest Helm revision after the run.
                type: integer
              startTime:
                format: date-time
                type: string
              steps:
                description: Steps are helmrun's steps, in the order in which they
                  began.
                items:
                  description: RunStep is one step of a run.
                  properties:
                    completionTime:
                      format: date-time
                      type: string
                    failed:
                      type: boolean
                    name:
                      type: string
                    startTime:
                      format: date-time
                      type: string
                  required:
                  - name
                  - startTime
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
