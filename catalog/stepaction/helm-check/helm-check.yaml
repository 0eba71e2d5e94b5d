# Generated from steps/health/check.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-check
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Check that a Helm release is healthy
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: As a Task's first step, waits until every object of the named release
    is ready, and can run its tests.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/health
  args:
  - --release=$(params.release)
  - --namespace=$(params.namespace)
  - --timeout=$(params.timeout)
  - --test=$(params.test)
  - --kubeconfig-dir=$(params.kubeconfig-dir)
  - --work-dir=$(params.work-dir)
  - --defer-failure=$(params.defer-failure)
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
  - name: kubeconfig-dir
    type: string
    description: The folder of the workspace that helm-deploy calls kubeconfig. Empty
      means none.
    default: ""
  - name: work-dir
    type: string
    description: The folder that the steps of one run share. It holds values from
      Secrets, so keep it in memory.
  - name: tmp-volume
    type: string
    description: The name of a writable volume of the Task, to mount at /tmp.
    default: tmp
  - name: defer-failure
    type: string
    description: If true, a failure is recorded in the work folder for the later steps,
      and this step exits with 0.
    default: "false"
  securityContext:
    capabilities:
      drop:
      - ALL
    runAsNonRoot: true
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    seccompProfile:
      type: RuntimeDefault
  volumeMounts:
  - name: $(params.tmp-volume)
    mountPath: /tmp
