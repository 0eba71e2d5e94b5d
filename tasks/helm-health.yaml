apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: helm-health
  annotations:
    tekton.dev/displayName: Check that a Helm release is healthy
spec:
  description: >-
    Waits until every object of a release is ready, whoever installed it, and can run its tests. Otherwise it fails with
    the events and logs that show why.
  params:
    - name: release
      type: string
      description: The release's name.
    - name: namespace
      type: string
      description: The release's namespace. Empty means that of the kubeconfig's context, or else the run's own.
      default: ""
    - name: timeout
      type: string
      description: How long to wait for the objects, and then for the tests.
      default: "5m"
    - name: test
      type: string
      description: If true, the chart's tests are run too.
      default: "false"
  workspaces:
    - name: kubeconfig
      description: A kubeconfig with its credentials embedded, to act in another cluster or as someone else.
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
    # The pod asks for the sum over its steps, though only one works at a time.
    computeResources:
      requests:
        cpu: 5m
        memory: 32Mi
  # Tekton skips every step after a failed one, so all but the last defer their failure.
  steps:
    - name: health
      ref: {name: helm-check}
      params:
        - {name: release, value: $(params.release)}
        - {name: namespace, value: $(params.namespace)}
        - {name: timeout, value: $(params.timeout)}
        - {name: test, value: $(params.test)}
        - {name: kubeconfig-dir, value: $(workspaces.kubeconfig.path)}
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: status
      ref: {name: helm-status}
      params:
        - {name: work-dir, value: /helmrun/work}
