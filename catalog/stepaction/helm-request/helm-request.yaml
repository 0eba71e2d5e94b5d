# Generated from steps/request/stepaction.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-request
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Ask for HelmReleases to be reconciled or rolled back
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Asks the controller to reconcile now the HelmReleases whose chart comes
    from a repository, or to reconcile or roll back one by name. It only annotates
    them, so it needs no permissions for what they install, and it does not wait for
    the outcome.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/request
  args:
  - --urls=$(params.urls)
  - --namespace=$(params.namespace)
  - --helmrelease=$(params.helmrelease)
  - --rollback=$(params.rollback)
  - --work-dir=$(params.work-dir)
  - --count-file=$(step.results.count.path)
  params:
  - name: urls
    type: string
    description: The URLs of the Git, Helm or OCI repositories that changed, with
      white space between them. One in a registry begins with oci:// and ends with
      the chart's name.
    default: ""
  - name: namespace
    type: string
    description: With urls, looks only at the HelmReleases and sources in this namespace.
      Empty means all.
    default: ""
  - name: helmrelease
    type: string
    description: In place of urls, one HelmRelease, as namespace/name.
    default: ""
  - name: rollback
    type: string
    description: Asks for helmrelease to be rolled back, to a revision's number or
      to previous. Empty asks for it to be reconciled.
    default: ""
  - name: work-dir
    type: string
    description: A writable folder. This step keeps nothing secret in it.
  results:
  - name: count
    type: string
    description: The number of HelmReleases that were annotated.
  securityContext:
    capabilities:
      drop:
      - ALL
    runAsNonRoot: true
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    seccompProfile:
      type: RuntimeDefault
