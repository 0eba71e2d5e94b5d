apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: helm-approval
  annotations:
    tekton.dev/displayName: Wait for the approval of a plan
spec:
  description: >-
    Waits until someone approves a plan from helm-plan with helmrun approve. It fails if the plan is rejected, withdrawn
    or replaced, or if nobody decides in time.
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
  volumes:
    - name: work
      emptyDir:
        medium: Memory
  stepTemplate:
    volumeMounts:
      - name: work
        mountPath: /helmrun/work
    envFrom:
      - configMapRef:
          name: helmrun-env
          optional: true
    computeResources:
      requests:
        cpu: 1m
        memory: 32Mi
  steps:
    - name: approval
      ref: {name: helm-approval}
      params:
        - {name: helmrelease, value: $(params.helmrelease)}
        - {name: plan, value: $(params.plan)}
        - {name: timeout, value: $(params.timeout)}
        - {name: run, value: $(params.run)}
        - {name: work-dir, value: /helmrun/work}
