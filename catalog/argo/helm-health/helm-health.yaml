# Generated from tasks/helm-health.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-health
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Waits until every object of a release is ready,
      whoever installed it, and can run its tests. Otherwise it fails with the events
      and logs that show why.
    workflows.argoproj.io/title: Check that a Helm release is healthy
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
        helmrun.dev/main-step: status
        karpenter.sh/do-not-disrupt: "true"
        linkerd.io/inject: disabled
    inputs:
      parameters:
      - name: release
        description: The release's name.
      - name: namespace
        description: The release's namespace. Empty means that of the kubeconfig's
          context, or else the run's own.
        default: ""
      - name: timeout
        description: How long to wait for the objects, and then for the tests.
        default: 5m
      - name: test
        description: If true, the chart's tests are run too.
        default: "false"
      - name: kubeconfig-secret
        description: The name of a Secret, whose keys are the files of the workspace
          kubeconfig. A kubeconfig with its credentials embedded, to act in another
          cluster or as someone else.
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
      - name: health
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/health
        args:
        - --release={{=replace(inputs.parameters.release, '$', '$$')}}
        - --namespace={{=replace(inputs.parameters.namespace, '$', '$$')}}
        - --timeout={{=replace(inputs.parameters.timeout, '$', '$$')}}
        - --test={{=replace(inputs.parameters.test, '$', '$$')}}
        - '--kubeconfig-dir={{=(inputs.parameters[''kubeconfig-secret''] == '''' ?
          '''' : ''/workspace/kubeconfig'')}}'
        - --work-dir=/helmrun/work
        - --defer-failure=true
        resources:
          requests:
            cpu: 5m
            memory: 32Mi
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
        resources:
          requests:
            cpu: 5m
            memory: 32Mi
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
