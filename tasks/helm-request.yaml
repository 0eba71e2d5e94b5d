apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: helm-request
  annotations:
    tekton.dev/displayName: Ask for HelmReleases to be reconciled or rolled back
spec:
  description: >-
    Asks the controller to reconcile now the HelmReleases whose chart comes from a repository, or to reconcile or roll
    back one by name. It only annotates them, so it needs no permissions for what they install, and it does not wait for
    the outcome.
  params:
    - name: urls
      type: string
      description: >-
        The URLs of the Git, Helm or OCI repositories that changed, with white space between them.
        One in a registry begins with oci:// and ends with the chart's name.
      default: ""
    - name: namespace
      type: string
      description: With urls, looks only at the HelmReleases and sources in this namespace. Empty means all.
      default: ""
    - name: helmrelease
      type: string
      description: In place of urls, one HelmRelease, as namespace/name.
      default: ""
    - name: rollback
      type: string
      description: Asks for helmrelease to be rolled back, to a revision's number or to previous. Empty asks for it to be reconciled.
      default: ""
  results:
    - name: count
      type: string
      description: The number of HelmReleases that were annotated.
      value: $(steps.request.results.count)
  volumes:
    - name: work
      emptyDir:
        medium: Memory
  stepTemplate:
    volumeMounts:
      - name: work
        mountPath: /helmrun/work
    computeResources:
      requests:
        cpu: 5m
        memory: 32Mi
  steps:
    - name: request
      ref: {name: helm-request}
      params:
        - {name: urls, value: $(params.urls)}
        - {name: namespace, value: $(params.namespace)}
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: rollback, value: $(params.rollback)}
        - {name: work-dir, value: /helmrun/work}
