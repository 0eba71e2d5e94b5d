# Generated from pipelines/helm-rollback.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-rollback
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Prints the diff, rolls a HelmRelease's release
      back, checks its health and writes the outcome. It needs no source, and interrupts
      a rollout that is only waiting. The rollback holds until a fix arrives.
    workflows.argoproj.io/title: Roll back a HelmRelease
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
      - name: revision
        description: The number of the revision to go back to. Empty means the last
          good one before the current.
        default: ""
    outputs:
      parameters:
      - name: revision
        description: The number of the Helm release's revision, if there is one.
        valueFrom:
          parameter: '{{tasks.rollback.outputs.parameters.revision}}'
          default: ""
      - name: chart-version
        description: The chart's version, if it is known.
        valueFrom:
          parameter: '{{tasks.rollback.outputs.parameters.chart-version}}'
          default: ""
      - name: chart-digest
        description: The chart's digest, if it is known.
        valueFrom:
          parameter: '{{tasks.rollback.outputs.parameters.chart-digest}}'
          default: ""
      - name: changed
        description: Whether the run changed the release, as true or false.
        valueFrom:
          parameter: '{{tasks.rollback.outputs.parameters.changed}}'
          default: ""
      - name: action
        description: What the run did, as install, upgrade, adopt, test, rollback,
          uninstall or none.
        valueFrom:
          parameter: '{{tasks.rollback.outputs.parameters.action}}'
          default: ""
    dag:
      tasks:
      - name: rollback
        template: task
        arguments:
          parameters:
          - name: helmrelease
            value: '{{inputs.parameters.helmrelease}}'
          - name: revision
            value: '{{inputs.parameters.revision}}'
          - name: run
            value: '{{workflow.name}}'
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
        description: The HelmRelease, as namespace/name. Give either this or release.
        default: ""
      - name: revision
        description: The number of the revision to go back to. Empty means the last
          good one before the current.
        default: ""
      - name: run
        description: The name of the PipelineRun, by which the HelmRelease's status
          refers to this run.
        default: ""
      - name: release
        description: The name of a release that has no HelmRelease.
        default: ""
      - name: namespace
        description: That release's namespace. Empty means that of the kubeconfig's
          context, or else the run's own.
        default: ""
      - name: timeout
        description: How long the action on that release may take. Empty means 5m.
        default: ""
      - name: allow-delete
        description: The objects that may be deleted though they hold data, as Kind/name
          with commas between them, or *. Any other such object is kept.
        default: ""
      - name: kubeconfig-secret
        description: The name of a Secret, whose keys are the files of the workspace
          kubeconfig. For a release that is given by name, a kubeconfig with its credentials
          embedded.
        default: ""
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
        description: What the run did, as install, upgrade, adopt, test, rollback,
          uninstall or none.
        valueFrom:
          path: /argo/results/status.action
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
      - name: rollback
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/rollback
        args:
        - --helmrelease={{=replace(inputs.parameters.helmrelease, '$', '$$')}}
        - --revision={{=replace(inputs.parameters.revision, '$', '$$')}}
        - --run={{=replace(inputs.parameters.run, '$', '$$')}}
        - --release={{=replace(inputs.parameters.release, '$', '$$')}}
        - --namespace={{=replace(inputs.parameters.namespace, '$', '$$')}}
        - --timeout={{=replace(inputs.parameters.timeout, '$', '$$')}}
        - '--kubeconfig-dir={{=(inputs.parameters[''kubeconfig-secret''] == '''' ?
          '''' : ''/workspace/kubeconfig'')}}'
        - --allow-delete={{=replace(inputs.parameters['allow-delete'], '$', '$$')}}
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
        volumeMounts:
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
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
        volumeMounts:
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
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
            memory: 24Mi
        volumeMounts:
        - name: workspace-kubeconfig
          readOnly: true
          mountPath: /workspace/kubeconfig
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
    podSpecPatch: |
      nodeSelector: {kubernetes.io/os: linux}
      initContainers:
      - name: init
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      containers:
      - name: wait
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      volumes:
      - name: workspace-kubeconfig
        projected:
          sources: {{=toJson(inputs.parameters['kubeconfig-secret'] == '' ? [] : [{secret: {name: inputs.parameters['kubeconfig-secret']} }])}}
