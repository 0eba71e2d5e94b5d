# Generated from pipelines/helm-uninstall.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-uninstall
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.1.0
  annotations:
    workflows.argoproj.io/description: Removes the release of a HelmRelease that is
      deleted or suspended, and writes the outcome to the HelmRelease. It refuses
      any other HelmRelease.
    workflows.argoproj.io/title: Uninstall a HelmRelease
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
    outputs:
      parameters:
      - name: revision
        description: The number of the Helm release's revision, if there is one.
        valueFrom:
          parameter: '{{tasks.uninstall.outputs.parameters.revision}}'
          default: ""
      - name: chart-version
        description: The chart's version, if it is known.
        valueFrom:
          parameter: '{{tasks.uninstall.outputs.parameters.chart-version}}'
          default: ""
      - name: chart-digest
        description: The chart's digest, if it is known.
        valueFrom:
          parameter: '{{tasks.uninstall.outputs.parameters.chart-digest}}'
          default: ""
      - name: changed
        description: Whether the run changed the release, as true or false.
        valueFrom:
          parameter: '{{tasks.uninstall.outputs.parameters.changed}}'
          default: ""
      - name: action
        description: What the run did, as install, upgrade, adopt, test, rollback,
          uninstall or none.
        valueFrom:
          parameter: '{{tasks.uninstall.outputs.parameters.action}}'
          default: ""
    dag:
      tasks:
      - name: uninstall
        template: uninstall
        arguments:
          parameters:
          - name: helmrelease
            value: '{{inputs.parameters.helmrelease}}'
          - name: run
            value: '{{workflow.name}}'
  - name: uninstall
    metadata:
      annotations:
        helmrun.dev/main-step: status
    inputs:
      parameters:
      - name: helmrelease
        description: The HelmRelease, as namespace/name.
      - name: run
        description: The name of the PipelineRun, by which the HelmRelease's status
          refers to this run.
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
      - name: uninstall
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/uninstall
        args:
        - --helmrelease={{=replace(inputs.parameters.helmrelease, '$', '$$')}}
        - --run={{=replace(inputs.parameters.run, '$', '$$')}}
        - --work-dir=/helmrun/work
        - --defer-failure=true
        envFrom:
        - configMapRef:
            name: helmrun-env
            optional: true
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
        - uninstall
    podSpecPatch: |
      initContainers:
      - name: init
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      containers:
      - name: wait
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
