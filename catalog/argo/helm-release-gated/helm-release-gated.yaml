# Generated from pipelines/helm-release-gated.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-release-gated
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Plans the change that a HelmRelease asks for,
      waits for helmrun approve, and applies exactly the chart and values that were
      planned, or fails if they have moved. Where no new revision is due, it asks
      nobody.
    workflows.argoproj.io/title: Reconcile a HelmRelease, once its plan is approved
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
      - name: source-revision
        description: The revision of the source to use. It must satisfy the source's
          range. Empty means the newest that does.
        default: ""
      - name: approval-timeout
        description: How long to wait for a decision, such as 30m or 8h. Start the
          run with a timeouts.pipeline of 0s, or one that leaves room for the release
          too.
        default: 30m
      - name: allow-remote-schemas
        description: If true, a chart's schema may download what its $ref names. Where
          helmrun's policy binds the run, that decides.
        default: "false"
    outputs:
      parameters:
      - name: revision
        description: The number of the Helm release's revision, if there is one.
        valueFrom:
          parameter: '{{tasks.apply.outputs.parameters.revision}}'
          default: ""
      - name: chart-version
        description: The chart's version, if it is known.
        valueFrom:
          parameter: '{{tasks.apply.outputs.parameters.chart-version}}'
          default: ""
      - name: chart-digest
        description: The chart's digest, if it is known.
        valueFrom:
          parameter: '{{tasks.apply.outputs.parameters.chart-digest}}'
          default: ""
      - name: changed
        description: Whether the run changed the release, as true or false.
        valueFrom:
          parameter: '{{tasks.apply.outputs.parameters.changed}}'
          default: ""
      - name: action
        description: What the run did, as install, upgrade, adopt, test, rollback,
          uninstall or none.
        valueFrom:
          parameter: '{{tasks.apply.outputs.parameters.action}}'
          default: ""
      - name: chart_ARTIFACT_INPUTS
        description: The chart's URL and digest, for the provenance that Tekton Chains
          records. It is JSON text.
        valueFrom:
          parameter: '{{tasks.apply.outputs.parameters.chart_ARTIFACT_INPUTS}}'
          default: ""
      - name: plan
        description: The ID of the plan that was applied, or none.
        valueFrom:
          parameter: '{{tasks.plan.outputs.parameters.plan}}'
          default: ""
      - name: values-digest
        description: The digest of the values. If any come from a Secret it is keyed,
          so that no guess at one can be checked.
        valueFrom:
          parameter: '{{tasks.plan.outputs.parameters.values-digest}}'
          default: ""
    dag:
      tasks:
      - name: plan
        template: plan
        arguments:
          parameters:
          - name: helmrelease
            value: '{{inputs.parameters.helmrelease}}'
          - name: source-revision
            value: '{{inputs.parameters.source-revision}}'
          - name: run
            value: '{{workflow.name}}'
          - name: allow-remote-schemas
            value: '{{inputs.parameters.allow-remote-schemas}}'
      - name: approval
        template: approval
        depends: plan.Succeeded
        when: '{{=(tasks.plan.outputs.parameters.changed) in [''true'']}}'
        arguments:
          parameters:
          - name: helmrelease
            value: '{{inputs.parameters.helmrelease}}'
          - name: plan
            value: '{{tasks.plan.outputs.parameters.plan}}'
          - name: timeout
            value: '{{inputs.parameters.approval-timeout}}'
          - name: run
            value: '{{workflow.name}}'
      - name: apply
        template: apply
        depends: approval && plan.Succeeded
        arguments:
          parameters:
          - name: helmrelease
            value: '{{inputs.parameters.helmrelease}}'
          - name: plan
            value: '{{tasks.plan.outputs.parameters.plan}}'
          - name: source-revision
            value: '{{tasks.plan.outputs.parameters.source-revision}}'
          - name: run
            value: '{{workflow.name}}'
          - name: allow-remote-schemas
            value: '{{inputs.parameters.allow-remote-schemas}}'
  - name: plan
    metadata:
      labels:
        sidecar.istio.io/inject: "false"
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        helmrun.dev/main-step: plan
        karpenter.sh/do-not-disrupt: "true"
        linkerd.io/inject: disabled
    inputs:
      parameters:
      - name: helmrelease
        description: The HelmRelease, as namespace/name.
      - name: source-revision
        description: The revision of the source to use. It must satisfy the source's
          range. Empty means the newest that does.
        default: ""
      - name: needs-approval
        description: If true, nothing applies the plan until a person has approved
          it. Set it to false where a Task decides.
        default: "true"
      - name: run
        description: The name of the PipelineRun, by which the HelmRelease's status
          refers to this run.
        default: ""
      - name: allow-remote-schemas
        description: If true, a chart's schema may download what its $ref names. Where
          helmrun's policy binds the run, that decides.
        default: "false"
    outputs:
      parameters:
      - name: plan
        description: The plan's ID, or none if no new revision is due.
        valueFrom:
          path: /argo/results/plan.plan
          default: ""
      - name: changed
        description: Whether there is a plan, as true or false.
        valueFrom:
          path: /argo/results/plan.changed
          default: ""
      - name: action
        description: What applying would do first, such as install, upgrade, uninstall
          (to install afresh) or none.
        valueFrom:
          path: /argo/results/plan.action
          default: ""
      - name: chart-version
        description: The chart's version.
        valueFrom:
          path: /argo/results/plan.chart-version
          default: ""
      - name: chart-digest
        description: The chart's digest.
        valueFrom:
          path: /argo/results/plan.chart-digest
          default: ""
      - name: values-digest
        description: The digest of the values. If any come from a Secret it is keyed,
          so that no guess at one can be checked.
        valueFrom:
          path: /argo/results/plan.values-digest
          default: ""
      - name: source-revision
        description: The revision of the source that was planned, for helm-apply.
        valueFrom:
          path: /argo/results/plan.source-revision
          default: ""
    volumes:
    - name: work
      emptyDir:
        medium: Memory
    - name: tmp
      emptyDir: {}
    - name: argo-results
      emptyDir: {}
    containerSet:
      volumeMounts:
      - name: argo-results
        mountPath: /argo/results
      - name: tmp
        mountPath: /tmp
      - name: work
        mountPath: /helmrun/work
      containers:
      - name: fetch
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/fetch
        args:
        - --helmrelease={{=replace(inputs.parameters.helmrelease, '$', '$$')}}
        - --source-revision={{=replace(inputs.parameters['source-revision'], '$',
          '$$')}}
        - --allow-remote-schemas={{=replace(inputs.parameters['allow-remote-schemas'],
          '$', '$$')}}
        - --run={{=replace(inputs.parameters.run, '$', '$$')}}
        - --work-dir=/helmrun/work
        - --defer-failure=true
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        env:
        - name: HELMRUN_RUN
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['workflows.argoproj.io/workflow']
        - name: HELMRUN_SHARD
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['helmrun.dev/shard']
        resources:
          requests:
            cpu: 5m
            memory: 24Mi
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
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        env:
        - name: HELMRUN_RUN
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['workflows.argoproj.io/workflow']
        - name: HELMRUN_SHARD
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['helmrun.dev/shard']
        resources:
          requests:
            cpu: 5m
            memory: 24Mi
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - fetch
      - name: main
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/plan
        args:
        - --needs-approval={{=replace(inputs.parameters['needs-approval'], '$', '$$')}}
        - --work-dir=/helmrun/work
        - --result=plan=/argo/results/plan.plan
        - --result=changed=/argo/results/plan.changed
        - --result=action=/argo/results/plan.action
        - --result=chart-version=/argo/results/plan.chart-version
        - --result=chart-digest=/argo/results/plan.chart-digest
        - --result=values-digest=/argo/results/plan.values-digest
        - --result=source-revision=/argo/results/plan.source-revision
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        env:
        - name: HELMRUN_RUN
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['workflows.argoproj.io/workflow']
        - name: HELMRUN_SHARD
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['helmrun.dev/shard']
        resources:
          requests:
            cpu: 5m
            memory: 24Mi
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - render
    podSpecPatch: |
      nodeSelector: {kubernetes.io/os: linux}
      initContainers:
      - name: init
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      containers:
      - name: wait
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
  - name: approval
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
  - name: apply
    metadata:
      labels:
        sidecar.istio.io/inject: "false"
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        helmrun.dev/main-step: status
        karpenter.sh/do-not-disrupt: "true"
        linkerd.io/inject: disabled
    inputs:
      parameters:
      - name: helmrelease
        description: The HelmRelease, as namespace/name.
      - name: plan
        description: The result of that name from helm-plan.
      - name: source-revision
        description: The result of that name from helm-plan.
      - name: run
        description: The name of the PipelineRun, by which the HelmRelease's status
          refers to this run.
        default: ""
      - name: allow-remote-schemas
        description: If true, a chart's schema may download what its $ref names. Where
          helmrun's policy binds the run, that decides.
        default: "false"
    outputs:
      parameters:
      - name: revision
        description: The number of the Helm release's revision, if there is one.
        valueFrom:
          path: /argo/results/status.revision
          default: ""
      - name: chart-version
        description: The chart's version, if it is known.
        valueFrom:
          path: /argo/results/status.chart-version
          default: ""
      - name: chart-digest
        description: The chart's digest, if it is known.
        valueFrom:
          path: /argo/results/status.chart-digest
          default: ""
      - name: changed
        description: Whether the run changed the release, as true or false.
        valueFrom:
          path: /argo/results/status.changed
          default: ""
      - name: action
        description: What the run did, as install, upgrade, adopt, correct-drift,
          test, check-metrics, rollback, uninstall or none.
        valueFrom:
          path: /argo/results/status.action
          default: ""
      - name: chart_ARTIFACT_INPUTS
        description: The chart's URL and digest, for the provenance that Tekton Chains
          records. It is JSON text.
        valueFrom:
          path: /argo/results/status.chart_ARTIFACT_INPUTS
          default: ""
    volumes:
    - name: work
      emptyDir:
        medium: Memory
    - name: tmp
      emptyDir: {}
    - name: argo-results
      emptyDir: {}
    containerSet:
      volumeMounts:
      - name: argo-results
        mountPath: /argo/results
      - name: tmp
        mountPath: /tmp
      - name: work
        mountPath: /helmrun/work
      containers:
      - name: fetch
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/fetch
        args:
        - --helmrelease={{=replace(inputs.parameters.helmrelease, '$', '$$')}}
        - --source-revision={{=replace(inputs.parameters['source-revision'], '$',
          '$$')}}
        - --allow-remote-schemas={{=replace(inputs.parameters['allow-remote-schemas'],
          '$', '$$')}}
        - --run={{=replace(inputs.parameters.run, '$', '$$')}}
        - --work-dir=/helmrun/work
        - --defer-failure=true
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        env:
        - name: HELMRUN_RUN
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['workflows.argoproj.io/workflow']
        - name: HELMRUN_SHARD
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['helmrun.dev/shard']
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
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
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        env:
        - name: HELMRUN_RUN
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['workflows.argoproj.io/workflow']
        - name: HELMRUN_SHARD
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['helmrun.dev/shard']
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - fetch
      - name: install
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/install
        args:
        - --plan={{=replace(inputs.parameters.plan, '$', '$$')}}
        - --work-dir=/helmrun/work
        - --defer-failure=true
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        env:
        - name: HELMRUN_RUN
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['workflows.argoproj.io/workflow']
        - name: HELMRUN_SHARD
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['helmrun.dev/shard']
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - render
      - name: health
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/health
        args:
        - --work-dir=/helmrun/work
        - --defer-failure=true
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        env:
        - name: HELMRUN_RUN
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['workflows.argoproj.io/workflow']
        - name: HELMRUN_SHARD
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['helmrun.dev/shard']
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - install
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
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        env:
        - name: HELMRUN_RUN
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['workflows.argoproj.io/workflow']
        - name: HELMRUN_SHARD
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['helmrun.dev/shard']
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - health
      - name: main
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/status
        args:
        - --work-dir=/helmrun/work
        - --result=revision=/argo/results/status.revision
        - --result=chart-version=/argo/results/status.chart-version
        - --result=chart-digest=/argo/results/status.chart-digest
        - --result=changed=/argo/results/status.changed
        - --result=action=/argo/results/status.action
        - --result=chart_ARTIFACT_INPUTS=/argo/results/status.chart_ARTIFACT_INPUTS
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
        env:
        - name: HELMRUN_RUN
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['workflows.argoproj.io/workflow']
        - name: HELMRUN_SHARD
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['helmrun.dev/shard']
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
        dependencies:
        - rollback
    podSpecPatch: |
      nodeSelector: {kubernetes.io/os: linux}
      initContainers:
      - name: init
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      containers:
      - name: wait
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
