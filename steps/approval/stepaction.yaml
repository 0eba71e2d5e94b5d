apiVersion: tekton.dev/v1beta1
kind: StepAction
metadata:
  name: helm-approval
  annotations:
    tekton.dev/displayName: Wait for the approval of a plan
spec:
  description: >-
    Waits until someone approves a plan with helmrun approve. It fails if the plan is rejected, withdrawn or replaced,
    or if nobody decides in time.
  params:
    - name: helmrelease
      type: string
      description: The HelmRelease, as namespace/name.
    - name: plan
      type: string
      description: The result of that name from helm-plan.
    - name: timeout
      type: string
      description: How long to wait for a decision, such as 30m or 8h. The run's own timeout must leave room for it and for the release.
      default: 30m
    - name: run
      type: string
      description: The name of the PipelineRun, whose ReleaseRun gets the decision.
      default: ""
    - name: work-dir
      type: string
      description: A writable folder.
  image: registry.invalid/helmrun-steps:placeholder
  command: [/usr/local/bin/approval]
  args:
    - --helmrelease=$(params.helmrelease)
    - --plan=$(params.plan)
    - --timeout=$(params.timeout)
    - --run=$(params.run)
    - --work-dir=$(params.work-dir)
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
    seccompProfile:
      type: RuntimeDefault
