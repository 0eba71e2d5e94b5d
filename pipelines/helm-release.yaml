apiVersion: tekton.dev/v1
kind: Pipeline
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
    - name: allow-remote-schemas
      type: string
      description: >-
        If true, a chart's schema may download what its $ref names. Where helmrun's policy binds the run, that decides.
      default: "false"
  results:
    - name: revision
      type: string
      description: The number of the Helm release's revision, if there is one.
      value: $(tasks.release.results.revision)
    - name: chart-version
      type: string
      description: The chart's version, if it is known.
      value: $(tasks.release.results.chart-version)
    - name: chart-digest
      type: string
      description: The chart's digest, if it is known.
      value: $(tasks.release.results.chart-digest)
    - name: changed
      type: string
      description: Whether the run changed the release, as true or false.
      value: $(tasks.release.results.changed)
    - name: action
      type: string
      description: What the run did, as install, upgrade, adopt, correct-drift, test, check-metrics, rollback, uninstall or none.
      value: $(tasks.release.results.action)
    - name: chart_ARTIFACT_INPUTS
      type: object
      description: The chart's URL and digest, for the provenance that Tekton Chains records.
      value: $(tasks.release.results.chart_ARTIFACT_INPUTS[*])
  # One Task and no finally: each further pod would add seconds to every run.
  tasks:
    - name: release
      taskRef: {name: helm-release}
      # The steps keep their own time. Tekton's default of an hour would cut a longer Helm action short.
      timeout: 0s
      params:
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: source-revision, value: $(params.source-revision)}
        - {name: run, value: $(context.pipelineRun.name)}
        - {name: allow-remote-schemas, value: $(params.allow-remote-schemas)}
