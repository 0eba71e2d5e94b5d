# Generated from tasks/helm-verify.yaml by `make generate`. Do not edit.
kind: Task
apiVersion: tekton.dev/v1
metadata:
  name: helm-verify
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
    tekton.dev/displayName: Verify a Helm chart's signature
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
  description: Fails unless a chart is signed by one of the given keys, or by the
    given keyless identity. Give its result chart-digest to helm-deploy, to install
    the very bytes that passed. It needs no permissions in the cluster.
  steps:
  - name: fetch
    image: registry.invalid/helmrun-steps:placeholder
    command:
    - /usr/local/bin/fetch
    args:
    - --purpose=verify
    - --repo=$(params.repo)
    - --chart=$(params.chart)
    - --version=$(params.version)
    - --digest=$(params.digest)
    - --release=
    - --namespace=
    - --values=
    - --values-files=
    - --set=
    - --set-string=
    - --plain-http=$(params.plain-http)
    - --keyless-issuer=$(params.keyless-issuer)
    - --keyless-subject=$(params.keyless-subject)
    - --skip-schema-validation=false
    - --allow-remote-schemas=false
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
    - --secret-values-dir=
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
        memory: 32Mi
    volumeMounts:
    - name: work
      mountPath: /helmrun/work
  workspaces:
  - name: source
    description: A chart's archive, with its provenance file beside it.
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
