apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: helm-rollback
  annotations:
    tekton.dev/displayName: Roll back a Helm release
spec:
  description: >-
    Prints the diff, rolls a HelmRelease's release back, checks its health and writes the outcome. It needs no source,
    and interrupts a rollout that is only waiting. The rollback holds until a fix arrives.
    Given a release's name instead, it rolls that back, whoever installed it, and needs no controller and no CRD.
  params:
    - name: helmrelease
      type: string
      description: The HelmRelease, as namespace/name. Give either this or release.
      default: ""
    - name: revision
      type: string
      description: The number of the revision to go back to. Empty means the last good one before the current.
      default: ""
    - name: run
      type: string
      description: The name of the PipelineRun, by which the HelmRelease's status refers to this run.
      default: ""
    - name: release
      type: string
      description: The name of a release that has no HelmRelease.
      default: ""
    - name: namespace
      type: string
      description: That release's namespace. Empty means that of the kubeconfig's context, or else the run's own.
      default: ""
    - name: timeout
      type: string
      description: How long the action on that release may take. Empty means 5m.
      default: ""
    - name: allow-delete
      type: string
      description: >-
        The objects that may be deleted though they hold data, as Kind/name with commas between them, or *.
        Any other such object is kept.
      default: ""
  workspaces:
    - name: kubeconfig
      description: For a release that is given by name, a kubeconfig with its credentials embedded.
      optional: true
      readOnly: true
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
      description: What the run did, as install, upgrade, adopt, test, rollback, uninstall or none.
      value: $(steps.status.results.action)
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
    - name: rollback
      ref: {name: helm-rollback}
      params:
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: revision, value: $(params.revision)}
        - {name: run, value: $(params.run)}
        - {name: release, value: $(params.release)}
        - {name: namespace, value: $(params.namespace)}
        - {name: timeout, value: $(params.timeout)}
        - {name: kubeconfig-dir, value: $(workspaces.kubeconfig.path)}
        - {name: allow-delete, value: $(params.allow-delete)}
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: health
      ref: {name: helm-health}
      params:
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: status
      ref: {name: helm-status}
      params:
        - {name: work-dir, value: /helmrun/work}
