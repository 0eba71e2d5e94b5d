# Generated from tasks/helm-health.yaml by `make generate`. Do not edit.
kind: Task
apiVersion: tekton.dev/v1
metadata:
  name: helm-health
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
    tekton.dev/displayName: Check that a Helm release is healthy
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  params:
  - name: release
    type: string
    description: The release's name.
  - name: namespace
    type: string
    description: The release's namespace. Empty means that of the kubeconfig's context,
      or else the run's own.
    default: ""
  - name: timeout
    type: string
    description: How long to wait for the objects, and then for the tests.
    default: 5m
  - name: test
    type: string
    description: If true, the chart's tests are run too.
    default: "false"
  description: Waits until every object of a release is ready, whoever installed it,
    and can run its tests. Otherwise it fails with the events and logs that show why.
  steps:
  - name: health
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/health
    args:
    - --release=$(params.release)
    - --namespace=$(params.namespace)
    - --timeout=$(params.timeout)
    - --test=$(params.test)
    - --kubeconfig-dir=$(workspaces.kubeconfig.path)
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
    computeResources:
      requests:
        cpu: 5m
        memory: 32Mi
    volumeMounts:
    - name: work
      mountPath: /helmrun/work
  workspaces:
  - name: kubeconfig
    description: A kubeconfig with its credentials embedded, to act in another cluster
      or as someone else.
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
