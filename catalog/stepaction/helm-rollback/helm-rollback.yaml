# Generated from steps/rollback/stepaction.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-rollback
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Roll back a Helm release
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: After helm-health, remediates a failure that an earlier step recorded,
    as the HelmRelease says. As a Task's first step, rolls back the release of the
    given HelmRelease, and holds it there, or else the release of the given name.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/rollback
  args:
  - --helmrelease=$(params.helmrelease)
  - --revision=$(params.revision)
  - --run=$(params.run)
  - --release=$(params.release)
  - --namespace=$(params.namespace)
  - --timeout=$(params.timeout)
  - --kubeconfig-dir=$(params.kubeconfig-dir)
  - --allow-delete=$(params.allow-delete)
  - --work-dir=$(params.work-dir)
  - --defer-failure=$(params.defer-failure)
  params:
  - name: helmrelease
    type: string
    description: The HelmRelease to roll back, as namespace/name. Leave it empty to
      remediate.
    default: ""
  - name: revision
    type: string
    description: The number of the revision to go back to. Empty means the last good
      one before the current.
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
  - name: kubeconfig-dir
    type: string
    description: The folder of the workspace that helm-deploy calls kubeconfig. Empty
      means none.
    default: ""
  - name: allow-delete
    type: string
    description: The objects that may be deleted though they hold data, as Kind/name
      with commas between them, or *. Any other such object is kept.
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
