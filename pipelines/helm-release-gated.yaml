apiVersion: tekton.dev/v1
kind: Pipeline
metadata:
  name: helm-release-gated
  annotations:
    tekton.dev/displayName: Reconcile a HelmRelease, once its plan is approved
spec:
  description: >-
    Plans the change that a HelmRelease asks for, waits for helmrun approve, and applies exactly the chart and values that
    were planned, or fails if they have moved. Where no new revision is due, it asks nobody.
  params:
    - name: helmrelease
      type: string
      description: The HelmRelease, as namespace/name.
    - name: source-revision
      type: string
      description: The revision of the source to use. It must satisfy the source's range. Empty means the newest that does.
      default: ""
    - name: approval-timeout
      type: string
      description: How long to wait for a decision, such as 30m or 8h. Start the run with a timeouts.pipeline of 0s, or one that leaves room for the release too.
      default: 30m
    - name: allow-remote-schemas
      type: string
      description: >-
        If true, a chart's schema may download what its $ref names. Where helmrun's policy binds the run, that decides.
      default: "false"
  results:
    - name: revision
      type: string
      description: The number of the Helm release's revision, if there is one.
      value: $(tasks.apply.results.revision)
    - name: chart-version
      type: string
      description: The chart's version, if it is known.
      value: $(tasks.apply.results.chart-version)
    - name: chart-digest
      type: string
      description: The chart's digest, if it is known.
      value: $(tasks.apply.results.chart-digest)
    - name: changed
      type: string
      description: Whether the run changed the release, as true or false.
      value: $(tasks.apply.results.changed)
    - name: action
      type: string
      description: What the run did, as install, upgrade, adopt, test, rollback, uninstall or none.
      value: $(tasks.apply.results.action)
    - name: chart_ARTIFACT_INPUTS
      type: object
      description: The chart's URL and digest, for the provenance that Tekton Chains records.
      value: $(tasks.apply.results.chart_ARTIFACT_INPUTS[*])
    - name: plan
      type: string
      description: The ID of the plan that was applied, or none.
      value: $(tasks.plan.results.plan)
    - name: values-digest
      type: string
      description: The digest of the values. If any come from a Secret it is keyed, so that no guess at one can be checked.
      value: $(tasks.plan.results.values-digest)
  tasks:
    - name: plan
      taskRef: {name: helm-plan}
      timeout: 0s
      params:
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: source-revision, value: $(params.source-revision)}
        - {name: run, value: $(context.pipelineRun.name)}
        - {name: allow-remote-schemas, value: $(params.allow-remote-schemas)}
    - name: approval
      when:
        - {input: $(tasks.plan.results.changed), operator: in, values: ["true"]}
      taskRef: {name: helm-approval}
      # The step keeps its own time. Tekton's default of an hour would cut a longer approval-timeout short.
      timeout: 0s
      params:
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: plan, value: $(tasks.plan.results.plan)}
        - {name: timeout, value: $(params.approval-timeout)}
        - {name: run, value: $(context.pipelineRun.name)}
    # It runs without a plan too: to test, adopt, remediate or correct drift, and to write the status.
    - name: apply
      runAfter: [approval]
      taskRef: {name: helm-apply}
      # The steps keep their own time. Tekton's default of an hour would cut a longer Helm action short.
      timeout: 0s
      params:
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: plan, value: $(tasks.plan.results.plan)}
        - {name: source-revision, value: $(tasks.plan.results.source-revision)}
        - {name: run, value: $(context.pipelineRun.name)}
        - {name: allow-remote-schemas, value: $(params.allow-remote-schemas)}
