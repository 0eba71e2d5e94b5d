apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: helm-plan
  annotations:
    tekton.dev/displayName: Plan the change that a HelmRelease asks for
spec:
  description: >-
    Fetches and renders a HelmRelease's chart, and stores what would change as a ReleasePlan for helm-apply.
    It leaves the release as it is.
  params:
    - name: helmrelease
      type: string
      description: The HelmRelease, as namespace/name.
    - name: source-revision
      type: string
      description: The revision of the source to use. It must satisfy the source's range. Empty means the newest that does.
      default: ""
    - name: needs-approval
      type: string
      description: If true, nothing applies the plan until a person has approved it. Set it to false where a Task decides.
      default: "true"
    - name: run
      type: string
      description: The name of the PipelineRun, by which the HelmRelease's status refers to this run.
      default: ""
    - name: allow-remote-schemas
      type: string
      description: >-
        If true, a chart's schema may download what its $ref names. Where helmrun's policy binds the run, that decides.
      default: "false"
  results:
    - name: plan
      type: string
      description: The plan's ID, or none if no new revision is due.
      value: $(steps.plan.results.plan)
    - name: changed
      type: string
      description: Whether there is a plan, as true or false.
      value: $(steps.plan.results.changed)
    - name: action
      type: string
      description: What applying would do first, such as install, upgrade, uninstall (to install afresh) or none.
      value: $(steps.plan.results.action)
    - name: chart-version
      type: string
      description: The chart's version.
      value: $(steps.plan.results.chart-version)
    - name: chart-digest
      type: string
      description: The chart's digest.
      value: $(steps.plan.results.chart-digest)
    - name: values-digest
      type: string
      description: The digest of the values. If any come from a Secret it is keyed, so that no guess at one can be checked.
      value: $(steps.plan.results.values-digest)
    - name: source-revision
      type: string
      description: The revision of the source that was planned, for helm-apply.
      value: $(steps.plan.results.source-revision)
  volumes:
    # It holds values from Secrets, which must not reach the node's disk.
    - name: work
      emptyDir:
        medium: Memory
    - name: tmp
      emptyDir: {}
  stepTemplate:
    volumeMounts:
      - name: work
        mountPath: /helmrun/work
    envFrom:
      - configMapRef:
          name: helmrun-env
          optional: true
    # The pod asks for the sum over its steps, though only one works at a time.
    computeResources:
      requests:
        cpu: 5m
        memory: 24Mi
  # Tekton skips every step after a failed one, so all but the last defer their failure.
  steps:
    - name: fetch
      ref: {name: helm-fetch}
      params:
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: source-revision, value: $(params.source-revision)}
        - {name: run, value: $(params.run)}
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
        - {name: allow-remote-schemas, value: $(params.allow-remote-schemas)}
    - name: render
      ref: {name: helm-render}
      params:
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: plan
      ref: {name: helm-plan}
      params:
        - {name: needs-approval, value: $(params.needs-approval)}
        - {name: work-dir, value: /helmrun/work}
