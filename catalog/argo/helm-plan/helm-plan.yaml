# Generated from tasks/helm-plan.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-plan
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Fetches and renders a HelmRelease's chart,
      and stores what would change as a ReleasePlan for helm-apply. It leaves the
      release as it is.
    workflows.argoproj.io/title: Plan the change that a HelmRelease asks for
spec:
  entrypoint: main
  securityContext:
    runAsUser: 65532
    runAsNonRoot: true
  templates:
  - name: main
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
