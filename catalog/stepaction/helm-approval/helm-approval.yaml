# Generated from steps/approval/stepaction.yaml by `make generate`. Do not edit.
kind: StepAction
apiVersion: tekton.dev/v1beta1
metadata:
  name: helm-approval
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Wait for the approval of a plan
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Waits until someone approves a plan with helmrun approve. It fails
    if the plan is rejected, withdrawn or replaced, or if nobody decides in time.
  image: registry.invalid/helmrun-steps:placeholder
  command:
  - /usr/local/bin/approval
  args:
  - --helmrelease=$(params.helmrelease)
  - --plan=$(params.plan)
  - --timeout=$(params.timeout)
  - --run=$(params.run)
  - --work-dir=$(params.work-dir)
  params:
  - name: helmrelease
    type: string
    description: The HelmRelease, as namespace/name.
  - name: plan
    type: string
    description: The result of that name from helm-plan.
  - name: timeout
    type: string
    description: How long to wait for a decision, such as 30m or 8h. The run's own
      timeout must leave room for it and for the release.
    default: 30m
  - name: run
    type: string
    description: The name of the PipelineRun, whose ReleaseRun gets the decision.
    default: ""
  - name: work-dir
    type: string
    description: A writable folder.
  securityContext:
    capabilities:
      drop:
      - ALL
    runAsNonRoot: true
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    seccompProfile:
      type: RuntimeDefault
