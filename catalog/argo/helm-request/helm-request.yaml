# Generated from tasks/helm-request.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-request
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Asks the controller to reconcile now the HelmReleases
      whose chart comes from a repository, or to reconcile or roll back one by name.
      It only annotates them, so it needs no permissions for what they install, and
      it does not wait for the outcome.
    workflows.argoproj.io/title: Ask for HelmReleases to be reconciled or rolled back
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
        helmrun.dev/main-step: request
        karpenter.sh/do-not-disrupt: "true"
        linkerd.io/inject: disabled
    inputs:
      parameters:
      - name: urls
        description: The URLs of the Git, Helm or OCI repositories that changed, with
          white space between them. One in a registry begins with oci:// and ends
          with the chart's name.
        default: ""
      - name: namespace
        description: With urls, looks only at the HelmReleases and sources in this
          namespace. Empty means all.
        default: ""
      - name: helmrelease
        description: In place of urls, one HelmRelease, as namespace/name.
        default: ""
      - name: rollback
        description: Asks for helmrelease to be rolled back, to a revision's number
          or to previous. Empty asks for it to be reconciled.
        default: ""
    outputs:
      parameters:
      - name: count
        description: The number of HelmReleases that were annotated.
        valueFrom:
          path: /argo/results/request.count
          default: ""
    volumes:
    - name: work
      emptyDir:
        medium: Memory
    - name: argo-results
      emptyDir: {}
    containerSet:
      volumeMounts:
      - name: argo-results
        mountPath: /argo/results
      - name: work
        mountPath: /helmrun/work
      containers:
      - name: main
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/request
        args:
        - --urls={{=replace(inputs.parameters.urls, '$', '$$')}}
        - --namespace={{=replace(inputs.parameters.namespace, '$', '$$')}}
        - --helmrelease={{=replace(inputs.parameters.helmrelease, '$', '$$')}}
        - --rollback={{=replace(inputs.parameters.rollback, '$', '$$')}}
        - --work-dir=/helmrun/work
        - --count-file=/argo/results/request.count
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
            memory: 32Mi
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
    podSpecPatch: |
      nodeSelector: {kubernetes.io/os: linux}
      initContainers:
      - name: init
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
      containers:
      - name: wait
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }
