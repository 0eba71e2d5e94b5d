# Generated from steps/health/stepaction.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-health
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Check a Helm release
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Verifies that the release's objects are ready, runs its tests if the
    HelmRelease asks for them, takes the readings of its MetricChecks, and explains
    what is unready. It follows helm-install.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/health
  args:
  - --work-dir=$(params.work-dir)
  - --defer-failure=$(params.defer-failure)
  params:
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
