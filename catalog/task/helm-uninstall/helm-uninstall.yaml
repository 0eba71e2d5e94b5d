# Generated from tasks/helm-uninstall.yaml by `make generate`. Do not edit.
kind: Task
apiVersion: tekton.dev/v1
metadata:
  name: helm-uninstall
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
    tekton.dev/displayName: Uninstall a Helm release
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  params:
  - name: helmrelease
    type: string
    description: The HelmRelease, as namespace/name. Give either this or release.
    default: ""
  - name: run
    type: string
    description: The name of the PipelineRun, by which the HelmRelease's status refers
      to this run.
    default: ""
  - name: release
    type: string
    description: The name of a release that has no HelmRelease.
    default: ""
  - name: namespace
    type: string
    description: That release's namespace. Empty means that of the kubeconfig's context,
      or else the run's own.
    default: ""
  - name: timeout
    type: string
    description: How long the action on that release may take. Empty means 5m.
    default: ""
  - name: keep-history
    type: string
    description: If true, that release's records are kept.
    default: "false"
  - name: allow-delete
    type: string
    description: The objects that may be deleted though they hold data, as Kind/name
      with commas between them, or *. Any other such object is kept.
    default: ""
  description: Removes the release of a HelmRelease that is deleted or suspended,
    and writes the outcome to the HelmRelease. It refuses any other HelmRelease. Given
    a release's name instead, it removes that, whoever installed it, and needs no
    controller and no CRD.
  steps:
  - name: uninstall
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/uninstall
    args:
    - --helmrelease=$(params.helmrelease)
    - --run=$(params.run)
    - --release=$(params.release)
    - --namespace=$(params.namespace)
    - --timeout=$(params.timeout)
    - --keep-history=$(params.keep-history)
    - --kubeconfig-dir=$(workspaces.kubeconfig.path)
    - --allow-delete=$(params.allow-delete)
    - --work-dir=/helmrun/work
    - --defer-failure=true
    volumeMounts:
    - name: tmp
      mountPath: /tmp
    securityContext:
      capabilities:
        drop:
        - ALL
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      seccompProfile:
        type: RuntimeDefault
  - name: status
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/status
    args:
    - --work-dir=/helmrun/work
    - --result=revision=$(step.results.revision.path)
    - --result=chart-version=$(step.results.chart-version.path)
    - --result=chart-digest=$(step.results.chart-digest.path)
    - --result=changed=$(step.results.changed.path)
    - --result=action=$(step.results.action.path)
    - --result=chart_ARTIFACT_INPUTS=$(step.results.chart_ARTIFACT_INPUTS.path)
    volumeMounts:
    - name: tmp
      mountPath: /tmp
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
    - name: revision
      type: string
      description: The number of the Helm release's revision, if there is one.
    - name: chart-version
      type: string
      description: The chart's version, if it is known.
    - name: chart-digest
      type: string
      description: The chart's digest, if it is known.
    - name: changed
      type: string
      description: Whether the run changed the release, as true or false.
    - name: action
      type: string
      description: What the run did, as install, upgrade, adopt, correct-drift, test,
        check-metrics, rollback, uninstall or none.
    - name: chart_ARTIFACT_INPUTS
      type: object
      properties:
        digest:
          type: string
        uri:
          type: string
      description: The chart's URL and digest, for the provenance that Tekton Chains
        records.
  volumes:
  - name: work
    emptyDir:
      medium: Memory
  - name: tmp
    emptyDir: {}
  stepTemplate:
    envFrom:
    - configMapRef:
        name: helmrun-env
        optional: true
    computeResources:
      requests:
        cpu: 5m
        memory: 32Mi
    volumeMounts:
    - name: work
      mountPath: /helmrun/work
  workspaces:
  - name: kubeconfig
    description: For a release that is given by name, a kubeconfig with its credentials
      embedded.
    readOnly: true
    optional: true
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
    description: What the run did, as install, upgrade, adopt, test, rollback, uninstall
      or none.
    value: $(steps.status.results.action)
