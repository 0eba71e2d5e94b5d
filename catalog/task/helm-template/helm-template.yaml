# Generated from tasks/helm-template.yaml by `make generate`. Do not edit.
kind: Task
apiVersion: tekton.dev/v1
metadata:
  name: helm-template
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
    tekton.dev/displayName: Render a Helm chart to a file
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
    description: The release's namespace. Empty means the run's own.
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
  - name: kube-version
    type: string
    description: The version of Kubernetes that templates see, such as 1.34.0. Empty
      means Helm's default.
    default: ""
  - name: api-versions
    type: string
    description: Further APIs that templates see, one to a line, such as monitoring.coreos.com/v1.
    default: ""
  - name: include-crds
    type: string
    description: If true, the chart's folder crds comes first in the output.
    default: "false"
  - name: skip-tests
    type: string
    description: If true, the chart's tests are left out.
    default: "false"
  - name: file
    type: string
    description: The manifest's path in the workspace output.
    default: manifest.yaml
  - name: allow-remote-schemas
    type: string
    description: If true, a chart's schema may download what its $ref names. Where
      helmrun's policy binds the run, that decides.
    default: "false"
  description: Renders a chart into one file, as helm template does. It needs no permissions
    in the cluster, and lookup finds nothing.
  steps:
  - name: fetch
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/fetch
    args:
    - --purpose=template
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
    - --source-dir=$(workspaces.source.path)
    - --secret-values-dir=$(workspaces.secret-values.path)
    - --credentials-dir=$(workspaces.credentials.path)
    - --ca-dir=$(workspaces.ca.path)
    - --keys-dir=$(workspaces.keys.path)
    - --kubeconfig-dir=
    - --ignore-owner=false
    - --allow-delete=
    - --start-empty=
    - --recreate=
    - --preflight=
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
  - name: template
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/render
    args:
    - --as=template
    - --output-dir=$(workspaces.output.path)
    - --kube-version=$(params.kube-version)
    - --api-versions=$(params.api-versions)
    - --include-crds=$(params.include-crds)
    - --skip-tests=$(params.skip-tests)
    - --file=$(params.file)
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
        memory: 24Mi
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
  - name: output
    description: Where the manifest is written, with the data of its Secrets. Without
      it, the chart is only checked.
    optional: true
  results:
  - name: chart-version
    type: string
    description: The chart's version, if it is known.
    value: $(steps.status.results.chart-version)
  - name: chart-digest
    type: string
    description: The chart's digest, if it is known.
    value: $(steps.status.results.chart-digest)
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
