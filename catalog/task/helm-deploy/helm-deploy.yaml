# Generated from tasks/helm-deploy.yaml by `make generate`. Do not edit.
kind: Task
apiVersion: tekton.dev/v1
metadata:
  name: helm-deploy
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
    tekton.dev/displayName: Deploy a Helm chart
    tekton.dev/pipelines.minVersion: 1.9.0
    tekton.dev/platforms: linux/amd64,linux/arm64
    tekton.dev/tags: helm,deploy,gitops
spec:
  params:
  - name: repo
    type: string
    description: 'Where the chart is: a Helm repository (https://), a registry (oci://),
      or a Git repository (ssh://, git+https://, or a URL that ends in .git). Empty
      means the workspace source.'
    default: ""
  - name: chart
    type: string
    description: The chart's name. In Git or the workspace source, the path of its
      folder or archive.
  - name: version
    type: string
    description: A version or a range of them. For Git, a branch, tag or commit. Empty
      means the newest, or Git's default branch.
    default: ""
  - name: digest
    type: string
    description: The digest that the chart must have, as the result chart-digest gives
      it. A registry is asked for this very digest.
    default: ""
  - name: release
    type: string
    description: The release's name. Empty means the chart's.
    default: ""
  - name: namespace
    type: string
    description: The release's namespace. Empty means that of the kubeconfig's context,
      or else the run's own.
    default: ""
  - name: values
    type: string
    description: Values, as YAML. Whoever can read the run sees them, so put secrets
      in the workspace secret-values. Kubernetes turns $$ into $ here, unless the
      run's ServiceAccount may get its own pod.
    default: ""
  - name: values-files
    type: string
    description: Values files, one to a line, in the Git repository or else in the
      workspace source. Later files win, and values wins over them all.
    default: ""
  - name: set
    type: string
    description: Lists for helm's --set, one to a line, such as image.tag=1.2,replicas=3.
      They win over values and secret-values. Kubernetes turns $$ into $ here, unless
      the run's ServiceAccount may get its own pod.
    default: ""
  - name: set-string
    type: string
    description: As set, but every value is a string.
    default: ""
  - name: plain-http
    type: string
    description: If true, a registry is reached without TLS.
    default: "false"
  - name: keyless-issuer
    type: string
    description: A regular expression for the whole OIDC issuer of a keyless cosign
      signature that the chart must have.
    default: ""
  - name: keyless-subject
    type: string
    description: A regular expression for the whole subject of that signature.
    default: ""
  - name: skip-schema-validation
    type: string
    description: If true, the values are not checked against the chart's schema.
    default: "false"
  - name: crds
    type: string
    description: What becomes of the chart's folder crds. With create, missing CRDs
      are made; with update, the others are updated too; with skip, neither.
    default: create
  - name: create-namespace
    type: string
    description: If true, the namespace is made if it is missing.
    default: "false"
  - name: take-ownership
    type: string
    description: If true, objects that exist and are not the release's are taken over.
      Otherwise they fail the release.
    default: "false"
  - name: wait
    type: string
    description: If true, the release fails unless its objects become ready and its
      Jobs complete.
    default: "true"
  - name: timeout
    type: string
    description: How long each action may take, such as 90s or 10m.
    default: 5m
  - name: test
    type: string
    description: If true, the chart's tests are run, and a failed test fails the release.
    default: "false"
  - name: metric-check
    type: string
    description: The spec of a MetricCheck, as YAML, without selector and secretRef.
      Once a new revision is ready and tested, it fails if too many readings of the
      Prometheus query are out of range. Give the run a timeout that allows for them.
    default: ""
  - name: rollback-on-failure
    type: string
    description: If true, a failed upgrade is rolled back to the last revision that
      worked.
    default: "true"
  - name: uninstall-on-failure
    type: string
    description: If true, a failed first install is removed. Otherwise it stays to
      be looked at, and the next run upgrades it.
    default: "false"
  - name: always-upgrade
    type: string
    description: If true, a revision is made even if the chart and the values are
      those of the last.
    default: "false"
  - name: correct-drift
    type: string
    description: If true and no revision is due, objects that were edited or deleted
      by hand are restored.
    default: "false"
  - name: max-history
    type: string
    description: How many revisions are kept, besides older ones that are still needed.
      0 keeps all.
    default: "10"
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
  description: Installs or upgrades a release from a Helm repository, a registry,
    Git or a workspace, as the run's ServiceAccount. It verifies the chart, prints
    the diff, waits, tests, and rolls a failure back. It makes no revision when nothing
    changed, and needs no controller and no CRD.
  steps:
  - name: fetch
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/fetch
    args:
    - --purpose=deploy
    - --repo=$(params.repo)
    - --chart=$(params.chart)
    - --version=$(params.version)
    - --digest=$(params.digest)
    - --release=$(params.release)
    - --namespace=$(params.namespace)
    - --values=$(params.values)
    - --values-files=$(params.values-files)
    - --set=$(params.set)
    - --set-string=$(params.set-string)
    - --plain-http=$(params.plain-http)
    - --keyless-issuer=$(params.keyless-issuer)
    - --keyless-subject=$(params.keyless-subject)
    - --skip-schema-validation=$(params.skip-schema-validation)
    - --allow-remote-schemas=$(params.allow-remote-schemas)
    - --crds=$(params.crds)
    - --create-namespace=$(params.create-namespace)
    - --take-ownership=$(params.take-ownership)
    - --wait=$(params.wait)
    - --timeout=$(params.timeout)
    - --test=$(params.test)
    - --rollback-on-failure=$(params.rollback-on-failure)
    - --uninstall-on-failure=$(params.uninstall-on-failure)
    - --always-upgrade=$(params.always-upgrade)
    - --correct-drift=$(params.correct-drift)
    - --max-history=$(params.max-history)
    - --helm-flags=
    - --source-dir=$(workspaces.source.path)
    - --secret-values-dir=$(workspaces.secret-values.path)
    - --credentials-dir=$(workspaces.credentials.path)
    - --ca-dir=$(workspaces.ca.path)
    - --keys-dir=$(workspaces.keys.path)
    - --kubeconfig-dir=$(workspaces.kubeconfig.path)
    - --ignore-owner=$(params.ignore-owner)
    - --allow-delete=$(params.allow-delete)
    - --start-empty=$(params.start-empty)
    - --recreate=$(params.recreate)
    - --preflight=$(params.preflight)
    - --metric-check=$(params.metric-check)
    - --metric-credentials-dir=$(workspaces.metric-credentials.path)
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
  workspaces:
  - name: source
    description: A chart, or values files.
    readOnly: true
    optional: true
  - name: secret-values
    description: Values files, as from a Secret, in the order of their names. They
      win over values, and are masked in logs.
    readOnly: true
    optional: true
  - name: credentials
    description: 'Credentials for the chart''s source, as from a Secret: username
      and password, .dockerconfigjson, or identity and known_hosts. Without this workspace,
      the Docker and Git credentials of the ServiceAccount are used.'
    readOnly: true
    optional: true
  - name: ca
    description: A private authority for the chart's source in ca.crt, and any client
      certificate in tls.crt and tls.key.
    readOnly: true
    optional: true
  - name: keys
    description: 'Public keys, one of which must have signed the chart: cosign''s
      (*.pub), PGP''s, or for a commit SSH''s (*.sshpub). For notation, trustpolicy.json
      and certificates (*.crt, *.pem). It may also hold the trusted_root.json of a
      private Sigstore.'
    readOnly: true
    optional: true
  - name: kubeconfig
    description: A kubeconfig with its credentials embedded, to act in another cluster
      or as someone else.
    readOnly: true
    optional: true
  - name: metric-credentials
    description: 'Credentials for the Prometheus of metric-check, as from a Secret:
      token, or username and password. It may also hold ca.crt, and a client certificate
      in tls.crt and tls.key.'
    readOnly: true
    optional: true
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
    description: What the run did, as install, upgrade, adopt, correct-drift, test,
      check-metrics, rollback, uninstall or none.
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
