apiVersion: tekton.dev/v1beta1
kind: StepAction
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
    - name: work-dir
      type: string
      description: A writable folder. This step keeps nothing secret in it.
  results:
    - name: count
      type: string
      description: The number of HelmReleases that were annotated.
  image: registry.invalid/helmrun-steps:placeholder
  command: [/usr/local/bin/request]
  args:
    - --urls=$(params.urls)
    - --namespace=$(params.namespace)
    - --helmrelease=$(params.helmrelease)
    - --rollback=$(params.rollback)
    - --work-dir=$(params.work-dir)
    - --count-file=$(step.results.count.path)
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
    seccompProfile:
      type: RuntimeDefault
