apiVersion: tekton.dev/v1
kind: Pipeline
metadata:
  name: helm-uninstall
  annotations:
    tekton.dev/displayName: Uninstall a HelmRelease
spec:
  description: >-
    Removes the release of a HelmRelease that is deleted or suspended, and writes the outcome to the HelmRelease.
    It refuses any other HelmRelease.
  params:
    - name: helmrelease
      type: string
      description: The HelmRelease, as namespace/name.
  results:
    - name: revision
      type: string
      description: The number of the Helm release's revision, if there is one.
      value: $(tasks.uninstall.results.revision)
    - name: chart-version
      type: string
      description: The chart's version, if it is known.
      value: $(tasks.uninstall.results.chart-version)
    - name: chart-digest
      type: string
      description: The chart's digest, if it is known.
      value: $(tasks.uninstall.results.chart-digest)
    - name: changed
      type: string
      description: Whether the run changed the release, as true or false.
      value: $(tasks.uninstall.results.changed)
    - name: action
      type: string
      description: What the run did, as install, upgrade, adopt, test, rollback, uninstall or none.
      value: $(tasks.uninstall.results.action)
  # One Task and no finally: each further pod would add seconds to every run.
  tasks:
    - name: uninstall
      taskRef: {name: helm-uninstall}
      # The steps keep their own time. Tekton's default of an hour would cut a longer Helm action short.
      timeout: 0s
      params:
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: run, value: $(context.pipelineRun.name)}
