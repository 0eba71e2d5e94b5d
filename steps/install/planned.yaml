apiVersion: tekton.dev/v1beta1
kind: StepAction
metadata:
  name: helm-install-planned
  annotations:
    tekton.dev/displayName: Install or upgrade a Helm release as planned
spec:
  description: >-
    Does what helm-install does, but makes no revision other than a plan's. It fails if the plan is not approved or has
    been used, or if the chart, the values, the spec or the release have moved since.
  params:
    - name: plan
      type: string
      description: The result of that name from helm-plan.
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
  command: [/usr/local/bin/install]
  args:
    - --plan=$(params.plan)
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
