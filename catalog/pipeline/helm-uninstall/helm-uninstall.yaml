# Generated from pipelines/helm-uninstall.yaml by `make generate`. Do not edit.
kind: Pipeline
apiVersion: tekton.dev/v1
metadata:
  name: helm-uninstall
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
    sidecar.istio.io/inject: "false"
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    helmrun.dev/steps-digest: sha256:1199d9763143bc3fea11c9d413f690b9c75d1be276aa86b0c52ba1c46a6c1710
    karpenter.sh/do-not-disrupt: "true"
    linkerd.io/inject: disabled
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Uninstall a HelmRelease
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: Removes the release of a HelmRelease that is deleted or suspended,
    and writes the outcome to the HelmRelease. It refuses any other HelmRelease.
  tasks:
  - name: uninstall
    taskSpec:
      params:
      - name: helmrelease
        type: string
        default: ""
      - name: run
        type: string
        default: ""
      - name: release
        type: string
        default: ""
      - name: namespace
        type: string
        default: ""
      - name: timeout
        type: string
        default: ""
      - name: keep-history
        type: string
        default: "false"
      - name: allow-delete
        type: string
        default: ""
      steps:
      - name: uninstall
        image: registry.invalid/helmrun-steps:placeholder
        command:
        - /usr/local/bin/uninstall
        args:
        - --helmrelease=$(params.helmrelease)
        - --run=$(params.run)
        - --release=$(params.release)
        - --namespace=$(params.namespace)
        - --timeout=$(params.timeout)
        - --keep-history=$(params.keep-history)
        - --kubeconfig-dir=$(workspaces.kubeconfig.path)
        - --allow-delete=$(params.allow-delete)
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
            memory: 32Mi
        volumeMounts:
        - name: work
          mountPath: /helmrun/work
      workspaces:
      - name: kubeconfig
        description: For a release that is given by name, a kubeconfig with its credentials
          embedded.
        readOnly: true
        optional: true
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
    params:
    - name: helmrelease
      value: $(params.helmrelease)
    - name: run
      value: $(context.pipelineRun.name)
    timeout: 0s
  params:
  - name: helmrelease
    type: string
    description: The HelmRelease, as namespace/name.
  results:
  - name: revision
    type: string
    description: The number of the Helm release's revision, if there is one.
    value: $(tasks.uninstall.results.revision)
  - name: chart-version
    type: string
    description: The chart's version, if it is known.
    value: $(tasks.uninstall.results.chart-version)
  - name: chart-digest
    type: string
    description: The chart's digest, if it is known.
    value: $(tasks.uninstall.results.chart-digest)
  - name: changed
    type: string
    description: Whether the run changed the release, as true or false.
    value: $(tasks.uninstall.results.changed)
  - name: action
    type: string
    description: What the run did, as install, upgrade, adopt, test, rollback, uninstall
      or none.
    value: $(tasks.uninstall.results.action)
