# Generated from pipelines/helm-release-gated.yaml by `make generate`. Do not edit.
kind: Pipeline
apiVersion: tekton.dev/v1
metadata:
  name: helm-release-gated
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
    tekton.dev/displayName: Reconcile a HelmRelease, once its plan is approved
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Plans the change that a HelmRelease asks for, waits for helmrun approve,
    and applies exactly the chart and values that were planned, or fails if they have
    moved. Where no new revision is due, it asks nobody.
  tasks:
  - name: plan
    taskSpec:
      params:
      - name: helmrelease
        type: string
      - name: source-revision
        type: string
        default: ""
      - name: needs-approval
        type: string
        default: "true"
      - name: run
        type: string
        default: ""
      - name: allow-remote-schemas
        type: string
        default: "false"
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
        - name: changed
          type: string
        - name: action
          type: string
        - name: chart-version
          type: string
        - name: chart-digest
          type: string
        - name: values-digest
          type: string
        - name: source-revision
          type: string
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
        value: $(steps.plan.results.plan)
      - name: changed
        type: string
        value: $(steps.plan.results.changed)
      - name: action
        type: string
        value: $(steps.plan.results.action)
      - name: chart-version
        type: string
        value: $(steps.plan.results.chart-version)
      - name: chart-digest
        type: string
        value: $(steps.plan.results.chart-digest)
      - name: values-digest
        type: string
        value: $(steps.plan.results.values-digest)
      - name: source-revision
        type: string
        value: $(steps.plan.results.source-revision)
    params:
    - name: helmrelease
      value: $(params.helmrelease)
    - name: source-revision
      value: $(params.source-revision)
    - name: run
      value: $(context.pipelineRun.name)
    - name: allow-remote-schemas
      value: $(params.allow-remote-schemas)
    timeout: 0s
  - name: approval
    taskSpec:
      params:
      - name: helmrelease
        type: string
      - name: plan
        type: string
      - name: timeout
        type: string
        default: 30m
      - name: run
        type: string
        default: ""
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
    when:
    - input: $(tasks.plan.results.changed)
      operator: in
      values:
      - "true"
    params:
    - name: helmrelease
      value: $(params.helmrelease)
    - name: plan
      value: $(tasks.plan.results.plan)
    - name: timeout
      value: $(params.approval-timeout)
    - name: run
      value: $(context.pipelineRun.name)
    timeout: 0s
  - name: apply
    taskSpec:
      params:
      - name: helmrelease
        type: string
      - name: plan
        type: string
      - name: source-revision
        type: string
      - name: run
        type: string
        default: ""
      - name: allow-remote-schemas
        type: string
        default: "false"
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
      - name: install
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/install
        args:
        - --plan=$(params.plan)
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
      - name: health
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/health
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
      - name: rollback
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/rollback
        args:
        - --helmrelease=
        - --revision=
        - --run=
        - --release=
        - --namespace=
        - --timeout=
        - --kubeconfig-dir=
        - --allow-delete=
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
      - name: status
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/status
        args:
        - --work-dir=/helmrun/work
        - --result=revision=$(step.results.revision.path)
        - --result=chart-version=$(step.results.chart-version.path)
        - --result=chart-digest=$(step.results.chart-digest.path)
        - --result=changed=$(step.results.changed.path)
        - --result=action=$(step.results.action.path)
        - --result=chart_ARTIFACT_INPUTS=$(step.results.chart_ARTIFACT_INPUTS.path)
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
        results:
        - name: revision
          type: string
        - name: chart-version
          type: string
        - name: chart-digest
          type: string
        - name: changed
          type: string
        - name: action
          type: string
        - name: chart_ARTIFACT_INPUTS
          type: object
          properties:
            digest:
              type: string
            uri:
              type: string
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
            memory: 16Mi
        volumeMounts:
        - name: work
          mountPath: /helmrun/work
      results:
      - name: revision
        type: string
        value: $(steps.status.results.revision)
      - name: chart-version
        type: string
        value: $(steps.status.results.chart-version)
      - name: chart-digest
        type: string
        value: $(steps.status.results.chart-digest)
      - name: changed
        type: string
        value: $(steps.status.results.changed)
      - name: action
        type: string
        value: $(steps.status.results.action)
      - name: chart_ARTIFACT_INPUTS
        type: object
        properties:
          digest:
            type: string
          uri:
            type: string
        value: $(steps.status.results.chart_ARTIFACT_INPUTS)
    runAfter:
    - approval
    params:
    - name: helmrelease
      value: $(params.helmrelease)
    - name: plan
      value: $(tasks.plan.results.plan)
    - name: source-revision
      value: $(tasks.plan.results.source-revision)
    - name: run
      value: $(context.pipelineRun.name)
    - name: allow-remote-schemas
      value: $(params.allow-remote-schemas)
    timeout: 0s
  params:
  - name: helmrelease
    type: string
    description: The HelmRelease, as namespace/name.
  - name: source-revision
    type: string
    description: The revision of the source to use. It must satisfy the source's range.
      Empty means the newest that does.
    default: ""
  - name: approval-timeout
    type: string
    description: How long to wait for a decision, such as 30m or 8h. Start the run
      with a timeouts.pipeline of 0s, or one that leaves room for the release too.
    default: 30m
  - name: allow-remote-schemas
    type: string
    description: If true, a chart's schema may download what its $ref names. Where
      helmrun's policy binds the run, that decides.
    default: "false"
  results:
  - name: revision
    type: string
    description: The number of the Helm release's revision, if there is one.
    value: $(tasks.apply.results.revision)
  - name: chart-version
    type: string
    description: The chart's version, if it is known.
    value: $(tasks.apply.results.chart-version)
  - name: chart-digest
    type: string
    description: The chart's digest, if it is known.
    value: $(tasks.apply.results.chart-digest)
  - name: changed
    type: string
    description: Whether the run changed the release, as true or false.
    value: $(tasks.apply.results.changed)
  - name: action
    type: string
    description: What the run did, as install, upgrade, adopt, test, rollback, uninstall
      or none.
    value: $(tasks.apply.results.action)
  - name: chart_ARTIFACT_INPUTS
    type: object
    description: The chart's URL and digest, for the provenance that Tekton Chains
      records.
    value: $(tasks.apply.results.chart_ARTIFACT_INPUTS[*])
  - name: plan
    type: string
    description: The ID of the plan that was applied, or none.
    value: $(tasks.plan.results.plan)
  - name: values-digest
    type: string
    description: The digest of the values. If any come from a Secret it is keyed,
      so that no guess at one can be checked.
    value: $(tasks.plan.results.values-digest)
