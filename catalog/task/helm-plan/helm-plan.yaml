# Generated from tasks/helm-plan.yaml by `make generate`. Do not edit.
kind: Task
apiVersion: tekton.dev/v1
metadata:
  name: helm-plan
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
    tekton.dev/displayName: Plan the change that a HelmRelease asks for
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  params:
  - name: helmrelease
    type: string
    description: The HelmRelease, as namespace/name.
  - name: source-revision
    type: string
    description: The revision of the source to use. It must satisfy the source's range.
      Empty means the newest that does.
    default: ""
  - name: needs-approval
    type: string
    description: If true, nothing applies the plan until a person has approved it.
      Set it to false where a Task decides.
    default: "true"
  - name: run
    type: string
    description: The name of the PipelineRun, by which the HelmRelease's status refers
      to this run.
    default: ""
  - name: allow-remote-schemas
    type: string
    description: If true, a chart's schema may download what its $ref names. Where
      helmrun's policy binds the run, that decides.
    default: "false"
  description: Fetches and renders a HelmRelease's chart, and stores what would change
    as a ReleasePlan for helm-apply. It leaves the release as it is.
  steps:
  - name: fetch
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/fetch
    args:
    - --helmrelease=$(params.helmrelease)
    - --source-revision=$(params.source-revision)
    - --allow-remote-schemas=$(params.allow-remote-schemas)
    - --run=$(params.run)
    - --work-dir=/helmrun/work
    - --defer-failure=true
    volumeMounts:
    - name: tmp
      mountPath: /tmp
    securityContext:
      capabilities:
        drop:
        - ALL
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      seccompProfile:
        type: RuntimeDefault
  - name: render
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/render
    args:
    - --work-dir=/helmrun/work
    - --defer-failure=true
    volumeMounts:
    - name: tmp
      mountPath: /tmp
    securityContext:
      capabilities:
        drop:
        - ALL
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      seccompProfile:
        type: RuntimeDefault
  - name: plan
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/plan
    args:
    - --needs-approval=$(params.needs-approval)
    - --work-dir=/helmrun/work
    - --result=plan=$(step.results.plan.path)
    - --result=changed=$(step.results.changed.path)
    - --result=action=$(step.results.action.path)
    - --result=chart-version=$(step.results.chart-version.path)
    - --result=chart-digest=$(step.results.chart-digest.path)
    - --result=values-digest=$(step.results.values-digest.path)
    - --result=source-revision=$(step.results.source-revision.path)
    securityContext:
      capabilities:
        drop:
        - ALL
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      seccompProfile:
        type: RuntimeDefault
    results:
    - name: plan
      type: string
      description: The plan's ID, or none if no new revision is due.
    - name: changed
      type: string
      description: Whether there is a plan, as true or false.
    - name: action
      type: string
      description: What applying would do first, such as install, upgrade, uninstall
        (to install afresh) or none.
    - name: chart-version
      type: string
      description: The chart's version.
    - name: chart-digest
      type: string
      description: The chart's digest.
    - name: values-digest
      type: string
      description: The digest of the values. If any come from a Secret it is keyed,
        so that no guess at one can be checked.
    - name: source-revision
      type: string
      description: The revision of the source that was planned, for helm-apply.
  volumes:
  - name: work
    emptyDir:
      medium: Memory
  - name: tmp
    emptyDir: {}
  stepTemplate:
    envFrom:
    - configMapRef:
        name: helmrun-env
        optional: true
    computeResources:
      requests:
        cpu: 5m
        memory: 24Mi
    volumeMounts:
    - name: work
      mountPath: /helmrun/work
  results:
  - name: plan
    type: string
    description: The plan's ID, or none if no new revision is due.
    value: $(steps.plan.results.plan)
  - name: changed
    type: string
    description: Whether there is a plan, as true or false.
    value: $(steps.plan.results.changed)
  - name: action
    type: string
    description: What applying would do first, such as install, upgrade, uninstall
      (to install afresh) or none.
    value: $(steps.plan.results.action)
  - name: chart-version
    type: string
    description: The chart's version.
    value: $(steps.plan.results.chart-version)
  - name: chart-digest
    type: string
    description: The chart's digest.
    value: $(steps.plan.results.chart-digest)
  - name: values-digest
    type: string
    description: The digest of the values. If any come from a Secret it is keyed,
      so that no guess at one can be checked.
    value: $(steps.plan.results.values-digest)
  - name: source-revision
    type: string
    description: The revision of the source that was planned, for helm-apply.
    value: $(steps.plan.results.source-revision)
