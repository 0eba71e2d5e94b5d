# Generated from tasks/helm-approval.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-approval
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Waits until someone approves a plan from helm-plan
      with helmrun approve. It fails if the plan is rejected, withdrawn or replaced,
      or if nobody decides in time.
    workflows.argoproj.io/title: Wait for the approval of a plan
spec:
  entrypoint: main
  securityContext:
    runAsUser: 65532
    runAsNonRoot: true
  templates:
  - name: main
    inputs:
      parameters:
      - name: helmrelease
        description: The HelmRelease, as namespace/name.
      - name: plan
        description: The result of that name from helm-plan.
      - name: timeout
        description: How long to wait for a decision, such as 30m or 8h. The run's
          own timeout must leave room for it and for the release.
        default: 30m
      - name: run
        description: The name of the PipelineRun, whose ReleaseRun gets the decision.
        default: ""
    suspend: {}
