# Generated from steps/fetch/stepaction.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-fetch
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Fetch a Helm chart
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Reads a HelmRelease, downloads its chart into the work folder and verifies
    those bytes as its source asks.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/fetch
  args:
  - --helmrelease=$(params.helmrelease)
  - --source-revision=$(params.source-revision)
  - --allow-remote-schemas=$(params.allow-remote-schemas)
  - --run=$(params.run)
  - --work-dir=$(params.work-dir)
  - --defer-failure=$(params.defer-failure)
  params:
  - name: helmrelease
    type: string
    description: The HelmRelease, as namespace/name.
  - name: source-revision
    type: string
    description: The revision of the source to use. It must satisfy the source's range.
      Empty means the newest that does.
    default: ""
  - name: run
    type: string
    description: The name of the PipelineRun, by which the HelmRelease's status refers
      to this run.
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
  - name: allow-remote-schemas
    type: string
    description: If true, a chart's schema may download what its $ref names. Where
      helmrun's policy binds the run, that decides.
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
