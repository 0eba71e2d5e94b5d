# Generated from pipelines/helm-release.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-release
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: 'Brings a Helm release to the state that its
      HelmRelease asks for, in one pod: fetches and renders the chart, installs or
      upgrades, checks health, remediates a failure, and writes the outcome to the
      HelmRelease.'
    workflows.argoproj.io/title: Reconcile a HelmRelease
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
      - name: allow-remote-schemas
        description: If true, a chart's schema may download what its $ref names. Where
          helmrun's policy binds the run, that decides.
        default: "false"
    outputs:
      parameters:
      - name: revision
        description: The number of the Helm release's revision, if there is one.
        valueFrom:
          parameter: '{{tasks.release.outputs.parameters.revision}}'
          default: ""
      - name: chart-version
        description: The chart's version, if it is known.
        valueFrom:
          parameter: '{{tasks.release.outputs.parameters.chart-version}}'
          default: ""
      - name: chart-digest
        description: The chart's digest, if it is known.
        valueFrom:
          parameter: '{{tasks.release.outputs.parameters.chart-digest}}'
          default: ""
      - name: changed
        description: Whether the run changed the release, as true or false.
        valueFrom:
          parameter: '{{tasks.release.outputs.parameters.changed}}'
          default: ""
      - name: action
        description: What the run did, as install, upgrade, adopt, correct-drift,
          test, check-metrics, rollback, uninstall or none.
        valueFrom:
          parameter: '{{tasks.release.outputs.parameters.action}}'
          default: ""
      - name: chart_ARTIFACT_INPUTS
        description: The chart's URL and digest, for the provenance that Tekton Chains
          records. It is JSON text.
        valueFrom:
          parameter: '{{tasks.release.outputs.parameters.chart_ARTIFACT_INPUTS}}'
          default: ""
    dag:
      tasks:
      - name: release
        template: task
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
  - name: task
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
      - name: source-revision
        description: The revision of the source to use. It must satisfy the source's
          range. Empty means the newest that does.
        default: ""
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
