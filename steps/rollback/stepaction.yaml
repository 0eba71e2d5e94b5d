apiVersion: tekton.dev/v1beta1
kind: StepAction
metadata:
  name: helm-rollback
  annotations:
    tekton.dev/displayName: Roll back a Helm release
spec:
  description: >-
    After helm-health, remediates a failure that an earlier step recorded, as the HelmRelease says.
    As a Task's first step, rolls back the release of the given HelmRelease, and holds it there.
  params:
    - name: helmrelease
      type: string
      description: The HelmRelease to roll back, as namespace/name. Leave it empty to remediate.
      default: ""
    - name: revision
      type: string
      description: The number of the revision to go back to. Empty means the last good one before the current.
      default: ""
    - name: run
      type: string
      description: The name of the PipelineRun, by which the HelmRelease's status refers to this run.
      default: ""
    - name: work-dir
      type: string
      description: The folder that the steps of one run share. It holds values from Secrets, so keep it in memory.
    - name: tmp-volume
      type: string
      description: The name of a writable volume of the Task, to mount at /tmp.
      default: tmp
    - name: defer-failure
      type: string
      description: If true, a failure is recorded in the work folder for the later steps, and this step exits with 0.
      default: "false"
  image: registry.invalid/helmrun-steps:placeholder
  command: [/usr/local/bin/rollback]
  args:
    - --helmrelease=$(params.helmrelease)
    - --revision=$(params.revision)
    - --run=$(params.run)
    - --work-dir=$(params.work-dir)
    - --defer-failure=$(params.defer-failure)
  volumeMounts:
    - name: $(params.tmp-volume)
      mountPath: /tmp
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
    seccompProfile:
      type: RuntimeDefault
