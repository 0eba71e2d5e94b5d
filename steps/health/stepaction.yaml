apiVersion: tekton.dev/v1beta1
kind: StepAction
metadata:
  name: helm-health
  annotations:
    tekton.dev/displayName: Check a Helm release
spec:
  description: >-
    Verifies that the release's objects are ready, runs its tests if the HelmRelease asks for them, takes the readings
    of its MetricChecks, and explains what is unready. It follows helm-install.
  params:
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
  command: [/usr/local/bin/health]
  args:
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
