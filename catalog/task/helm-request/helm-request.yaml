# Generated from tasks/helm-request.yaml by `make generate`. Do not edit.
kind: Task
apiVersion: tekton.dev/v1
metadata:
  name: helm-request
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
    sidecar.istio.io/inject: "false"
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    karpenter.sh/do-not-disrupt: "true"
    linkerd.io/inject: disabled
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Ask for HelmReleases to be reconciled or rolled back
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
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
  description: Asks the controller to reconcile now the HelmReleases whose chart comes
    from a repository, or to reconcile or roll back one by name. It only annotates
    them, so it needs no permissions for what they install, and it does not wait for
    the outcome.
  steps:
  - name: request
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/request
    args:
    - --urls=$(params.urls)
    - --namespace=$(params.namespace)
    - --helmrelease=$(params.helmrelease)
    - --rollback=$(params.rollback)
    - --work-dir=/helmrun/work
    - --count-file=$(step.results.count.path)
    securityContext:
      capabilities:
        drop:
        - ALL
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      seccompProfile:
        type: RuntimeDefault
    results:
    - name: count
      type: string
      description: The number of HelmReleases that were annotated.
  volumes:
  - name: work
    emptyDir:
      medium: Memory
  stepTemplate:
    computeResources:
      requests:
        cpu: 5m
        memory: 32Mi
    volumeMounts:
    - name: work
      mountPath: /helmrun/work
  results:
  - name: count
    type: string
    description: The number of HelmReleases that were annotated.
    value: $(steps.request.results.count)
