# Generated from tasks/helm-upgrade-from-repo.yaml by `make generate`. Do not edit.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: helm-upgrade-from-repo
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
  annotations:
    workflows.argoproj.io/description: Takes the place of the Tekton catalog's Task
      of this name, with no shell and no values in the log. Like helm upgrade --install
      --wait, it makes a revision on every run. For new pipelines, helm-deploy can
      do more.
    workflows.argoproj.io/title: Install or upgrade a chart from a Helm repository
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
      - name: helm_repo
        description: The URL of a Helm repository, or of a registry (oci://).
      - name: chart_name
        description: The chart, as alias/name or just its name. The alias is not used.
      - name: release_version
        description: The chart's version, or a range. Empty means the newest.
        default: ""
      - name: release_name
        description: The release's name.
        default: helm-release
      - name: release_namespace
        description: The release's namespace. Empty means the run's own.
        default: ""
      - name: overwrite_values
        description: One list for helm's --set, such as autoscaling.enabled=true,replicas=1.
          Kubernetes turns $$ into $ here, unless the run's ServiceAccount may get
          its own pod.
        default: ""
      - name: helm_image
        description: Accepted and not used, as no helm binary runs.
        default: ""
      - name: ignore-owner
        description: If true, the release is deployed even if a HelmRelease owns it.
          Otherwise that fails the run.
        default: "false"
      - name: allow-delete
        description: The objects that may be deleted though they hold data, as Kind/name
          with commas between them, or *. Any other such object is kept.
        default: ""
      - name: start-empty
        description: The bound claims that an upgrade may leave behind to start on
          empty ones, as Kind/name with commas between them, or *. They are kept.
          Without it, such an upgrade is refused.
        default: ""
      - name: recreate
        description: The objects that are deleted and created again if an immutable
          field changes, as Kind/name with commas between them, or *. One that holds
          data also needs allow-delete.
        default: ""
      - name: preflight
        description: With warn, the release goes on even if the API server refuses
          a dry run of it. With enforce, the default, it stops before the first write.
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
        description: What the run did, as install, upgrade, adopt, test, rollback,
          uninstall or none.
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
        - --purpose=helm-upgrade
        - --repo={{=replace(inputs.parameters.helm_repo, '$', '$$')}}
        - --chart={{=replace(inputs.parameters.chart_name, '$', '$$')}}
        - --version={{=replace(inputs.parameters.release_version, '$', '$$')}}
        - --digest=
        - --release={{=replace(inputs.parameters.release_name, '$', '$$')}}
        - --namespace={{=replace(inputs.parameters.release_namespace, '$', '$$')}}
        - --values=
        - --values-files=
        - --set={{=replace(inputs.parameters.overwrite_values, '$', '$$')}}
        - --set-string=
        - --plain-http=false
        - --keyless-issuer=
        - --keyless-subject=
        - --skip-schema-validation=false
        - --allow-remote-schemas={{=replace(inputs.parameters['allow-remote-schemas'],
          '$', '$$')}}
        - --crds=create
        - --create-namespace=false
        - --take-ownership=false
        - --wait=true
        - --timeout=5m
        - --test=false
        - --rollback-on-failure=true
        - --uninstall-on-failure=false
        - --always-upgrade=false
        - --correct-drift=false
        - --max-history=10
        - --helm-flags=
        - --source-dir=
        - --secret-values-dir=
        - --credentials-dir=
        - --ca-dir=
        - --keys-dir=
        - --kubeconfig-dir=
        - --ignore-owner={{=replace(inputs.parameters['ignore-owner'], '$', '$$')}}
        - --allow-delete={{=replace(inputs.parameters['allow-delete'], '$', '$$')}}
        - --start-empty={{=replace(inputs.parameters['start-empty'], '$', '$$')}}
        - --recreate={{=replace(inputs.parameters.recreate, '$', '$$')}}
        - --preflight={{=replace(inputs.parameters.preflight, '$', '$$')}}
        - --metric-check=
        - --metric-credentials-dir=
        - --work-dir=/helmrun/work
        - --defer-failure=true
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
