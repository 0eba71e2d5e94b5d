apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: helm-release
  annotations:
    tekton.dev/displayName: Reconcile a HelmRelease
spec:
  description: >-
    Brings a Helm release to the state that its HelmRelease asks for, in one pod: fetches and renders the chart,
    installs or upgrades, checks health, remediates a failure, and writes the outcome to the HelmRelease.
  params:
    - name: helmrelease
      type: string
      description: The HelmRelease, as namespace/name.
    - name: source-revision
      type: string
      description: The revision of the source to use. It must satisfy the source's range. Empty means the newest that does.
      default: ""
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
    - name: revision
      type: string
      description: The number of the Helm release's revision, if there is one.
      value: $(steps.status.results.revision)
    - name: chart-version
      type: string
      description: The chart's version, if it is known.
      value: $(steps.status.results.chart-version)
    - name: chart-digest
      type: string
      description: The chart's digest, if it is known.
      value: $(steps.status.results.chart-digest)
    - name: changed
      type: string
      description: Whether the run changed the release, as true or false.
      value: $(steps.status.results.changed)
    - name: action
      type: string
      description: What the run did, as install, upgrade, adopt, correct-drift, test, check-metrics, rollback, uninstall or none.
      value: $(steps.status.results.action)
    - name: chart_ARTIFACT_INPUTS
      type: object
      description: The chart's URL and digest, for the provenance that Tekton Chains records.
      properties:
        uri: {type: string}
        digest: {type: string}
      value: $(steps.status.results.chart_ARTIFACT_INPUTS)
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
        memory: 16Mi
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
    - name: install
      ref: {name: helm-install}
      params:
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: health
      ref: {name: helm-health}
      params:
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: rollback
      ref: {name: helm-rollback}
      params:
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: status
      ref: {name: helm-status}
      params:
        - {name: work-dir, value: /helmrun/work}
