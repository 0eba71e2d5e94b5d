apiVersion: tekton.dev/v1
kind: Pipeline
metadata:
  name: helm-rollback
  annotations:
    tekton.dev/displayName: Roll back a HelmRelease
spec:
  description: >-
    Prints the diff, rolls a HelmRelease's release back, checks its health and writes the outcome. It needs no source,
    and interrupts a rollout that is only waiting. The rollback holds until a fix arrives.
  params:
    - name: helmrelease
      type: string
      description: The HelmRelease, as namespace/name.
    - name: revision
      type: string
      description: The number of the revision to go back to. Empty means the last good one before the current.
      default: ""
  results:
    - name: revision
      type: string
      description: The number of the Helm release's revision, if there is one.
      value: $(tasks.rollback.results.revision)
    - name: chart-version
      type: string
      description: The chart's version, if it is known.
      value: $(tasks.rollback.results.chart-version)
    - name: chart-digest
      type: string
      description: The chart's digest, if it is known.
      value: $(tasks.rollback.results.chart-digest)
    - name: changed
      type: string
      description: Whether the run changed the release, as true or false.
      value: $(tasks.rollback.results.changed)
    - name: action
      type: string
      description: What the run did, as install, upgrade, adopt, test, rollback, uninstall or none.
      value: $(tasks.rollback.results.action)
  # One Task and no finally: each further pod would add seconds to every run.
  tasks:
    - name: rollback
      taskRef: {name: helm-rollback}
      # The steps keep their own time. Tekton's default of an hour would cut a longer Helm action short.
      timeout: 0s
      params:
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: revision, value: $(params.revision)}
        - {name: run, value: $(context.pipelineRun.name)}
