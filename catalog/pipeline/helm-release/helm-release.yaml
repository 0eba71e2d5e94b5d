# Generated from pipelines/helm-release.yaml by `make generate`. Do not edit.
kind: Pipeline
apiVersion: tekton.dev/v1
metadata:
  name: helm-release
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
    sidecar.istio.io/inject: "false"
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    helmrun.dev/steps-digest: sha256:e80e0cd1e736086b389bdf4e95013850260ff48846db62fa55061568100bc60c
    karpenter.sh/do-not-disrupt: "true"
    linkerd.io/inject: disabled
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Reconcile a HelmRelease
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  description: 'Brings a Helm release to the state that its HelmRelease asks for,
    in one pod: fetches and renders the chart, installs or upgrades, checks health,
    remediates a failure, and writes the outcome to the HelmRelease.'
  tasks:
  - name: release
    taskSpec:
      params:
      - name: helmrelease
        type: string
      - name: source-revision
        type: string
        default: ""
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
  params:
  - name: helmrelease
    type: string
    description: The HelmRelease, as namespace/name.
  - name: source-revision
    type: string
    description: The revision of the source to use. It must satisfy the source's range.
      Empty means the newest that does.
    default: ""
  - name: allow-remote-schemas
    type: string
    description: If true, a chart's schema may download what its $ref names. Where
      helmrun's policy binds the run, that decides.
    default: "false"
  results:
  - name: revision
    type: string
    description: The number of the Helm release's revision, if there is one.
    value: $(tasks.release.results.revision)
  - name: chart-version
    type: string
    description: The chart's version, if it is known.
    value: $(tasks.release.results.chart-version)
  - name: chart-digest
    type: string
    description: The chart's digest, if it is known.
    value: $(tasks.release.results.chart-digest)
  - name: changed
    type: string
    description: Whether the run changed the release, as true or false.
    value: $(tasks.release.results.changed)
  - name: action
    type: string
    description: What the run did, as install, upgrade, adopt, correct-drift, test,
      check-metrics, rollback, uninstall or none.
    value: $(tasks.release.results.action)
  - name: chart_ARTIFACT_INPUTS
    type: object
    description: The chart's URL and digest, for the provenance that Tekton Chains
      records.
    value: $(tasks.release.results.chart_ARTIFACT_INPUTS[*])
