# Generated from tasks/helm-approval.yaml by `make generate`. Do not edit.
kind: Task
apiVersion: tekton.dev/v1
metadata:
  name: helm-approval
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
    sidecar.istio.io/inject: "false"
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    karpenter.sh/do-not-disrupt: "true"
    linkerd.io/inject: disabled
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Wait for the approval of a plan
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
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
  description: Waits until someone approves a plan from helm-plan with helmrun approve.
    It fails if the plan is rejected, withdrawn or replaced, or if nobody decides
    in time.
  steps:
  - name: approval
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/approval
    args:
    - --helmrelease=$(params.helmrelease)
    - --plan=$(params.plan)
    - --timeout=$(params.timeout)
    - --run=$(params.run)
    - --work-dir=/helmrun/work
    securityContext:
      capabilities:
        drop:
        - ALL
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      seccompProfile:
        type: RuntimeDefault
  volumes:
  - name: work
    emptyDir:
      medium: Memory
  stepTemplate:
    envFrom:
    - configMapRef:
        name: helmrun-env
        optional: true
    computeResources:
      requests:
        cpu: 1m
        memory: 32Mi
    volumeMounts:
    - name: work
      mountPath: /helmrun/work
