# Generated from tasks/helm-upgrade-from-repo.yaml by `make generate`. Do not edit.
kind: Task
apiVersion: tekton.dev/v1
metadata:
  name: helm-upgrade-from-repo
  labels:
    app.kubernetes.io/part-of: helmrun
    app.kubernetes.io/version: 0.2.0
    sidecar.istio.io/inject: "false"
  annotations:
    artifacthub.io/category: integration-delivery
    artifacthub.io/license: Apache-2.0
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    karpenter.sh/do-not-disrupt: "true"
    linkerd.io/inject: disabled
    tekton.dev/categories: Deployment
    tekton.dev/displayName: Install or upgrade a chart from a Helm repository
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  params:
  - name: helm_repo
    type: string
    description: The URL of a Helm repository, or of a registry (oci://).
  - name: chart_name
    type: string
    description: The chart, as alias/name or just its name. The alias is not used.
  - name: release_version
    type: string
    description: The chart's version, or a range. Empty means the newest.
    default: ""
  - name: release_name
    type: string
    description: The release's name.
    default: helm-release
  - name: release_namespace
    type: string
    description: The release's namespace. Empty means the run's own.
    default: ""
  - name: overwrite_values
    type: string
    description: One list for helm's --set, such as autoscaling.enabled=true,replicas=1.
      Kubernetes turns $$ into $ here, unless the run's ServiceAccount may get its
      own pod.
    default: ""
  - name: helm_image
    type: string
    description: Accepted and not used, as no helm binary runs.
    default: ""
  - name: ignore-owner
    type: string
    description: If true, the release is deployed even if a HelmRelease owns it. Otherwise
      that fails the run.
    default: "false"
  - name: allow-delete
    type: string
    description: The objects that may be deleted though they hold data, as Kind/name
      with commas between them, or *. Any other such object is kept.
    default: ""
  - name: start-empty
    type: string
    description: The bound claims that an upgrade may leave behind to start on empty
      ones, as Kind/name with commas between them, or *. They are kept. Without it,
      such an upgrade is refused.
    default: ""
  - name: recreate
    type: string
    description: The objects that are deleted and created again if an immutable field
      changes, as Kind/name with commas between them, or *. One that holds data also
      needs allow-delete.
    default: ""
  - name: preflight
    type: string
    description: With warn, the release goes on even if the API server refuses a dry
      run of it. With enforce, the default, it stops before the first write.
    default: ""
  - name: allow-remote-schemas
    type: string
    description: If true, a chart's schema may download what its $ref names. Where
      helmrun's policy binds the run, that decides.
    default: "false"
  description: Takes the place of the Tekton catalog's Task of this name, with no
    shell and no values in the log. Like helm upgrade --install --wait, it makes a
    revision on every run. For new pipelines, helm-deploy can do more.
  steps:
  - name: fetch
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/fetch
    args:
    - --purpose=helm-upgrade
    - --repo=$(params.helm_repo)
    - --chart=$(params.chart_name)
    - --version=$(params.release_version)
    - --digest=
    - --release=$(params.release_name)
    - --namespace=$(params.release_namespace)
    - --values=
    - --values-files=
    - --set=$(params.overwrite_values)
    - --set-string=
    - --plain-http=false
    - --keyless-issuer=
    - --keyless-subject=
    - --skip-schema-validation=false
    - --allow-remote-schemas=$(params.allow-remote-schemas)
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
    - --ignore-owner=$(params.ignore-owner)
    - --allow-delete=$(params.allow-delete)
    - --start-empty=$(params.start-empty)
    - --recreate=$(params.recreate)
    - --preflight=$(params.preflight)
    - --metric-check=
    - --metric-credentials-dir=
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
      description: The number of the Helm release's revision, if there is one.
    - name: chart-version
      type: string
      description: The chart's version, if it is known.
    - name: chart-digest
      type: string
      description: The chart's digest, if it is known.
    - name: changed
      type: string
      description: Whether the run changed the release, as true or false.
    - name: action
      type: string
      description: What the run did, as install, upgrade, adopt, correct-drift, test,
        check-metrics, rollback, uninstall or none.
    - name: chart_ARTIFACT_INPUTS
      type: object
      properties:
        digest:
          type: string
        uri:
          type: string
      description: The chart's URL and digest, for the provenance that Tekton Chains
        records.
  volumes:
  - name: work
    emptyDir:
      medium: Memory
  - name: tmp
    emptyDir: {}
  stepTemplate:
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
    description: The number of the Helm release's revision, if there is one.
    value: $(steps.status.results.revision)
  - name: chart-version
    type: string
    description: The chart's version, if it is known.
    value: $(steps.status.results.chart-version)
  - name: chart-digest
    type: string
    description: The chart's digest, if it is known.
    value: $(steps.status.results.chart-digest)
  - name: changed
    type: string
    description: Whether the run changed the release, as true or false.
    value: $(steps.status.results.changed)
  - name: action
    type: string
    description: What the run did, as install, upgrade, adopt, test, rollback, uninstall
      or none.
    value: $(steps.status.results.action)
  - name: chart_ARTIFACT_INPUTS
    type: object
    properties:
      digest:
        type: string
      uri:
        type: string
    description: The chart's URL and digest, for the provenance that Tekton Chains
      records.
    value: $(steps.status.results.chart_ARTIFACT_INPUTS)
