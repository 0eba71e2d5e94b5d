apiVersion: tekton.dev/v1
kind: Task
metadata:
  name: helm-verify
  annotations:
    tekton.dev/displayName: Verify a Helm chart's signature
spec:
  description: >-
    Fails unless a chart is signed by one of the given keys, or by the given keyless identity. Give its result
    chart-digest to helm-deploy, to install the very bytes that passed. It needs no permissions in the cluster.
  params:
    - name: repo
      type: string
      description: >-
        Where the chart is: a Helm repository (https://), a registry (oci://), or a Git repository (ssh://,
        git+https://, or a URL that ends in .git). Empty means the workspace source.
      default: ""
    - name: chart
      type: string
      description: The chart's name. In Git or the workspace source, the path of its folder or archive.
    - name: version
      type: string
      description: >-
        A version or a range of them. For Git, a branch, tag or commit. Empty means the newest, or Git's default branch.
      default: ""
    - name: digest
      type: string
      description: >-
        The digest that the chart must have, as the result chart-digest gives it. A registry is asked for this very
        digest.
      default: ""
    - name: plain-http
      type: string
      description: If true, a registry is reached without TLS.
      default: "false"
    - name: keyless-issuer
      type: string
      description: A regular expression for the whole OIDC issuer of a keyless cosign signature that the chart must have.
      default: ""
    - name: keyless-subject
      type: string
      description: A regular expression for the whole subject of that signature.
      default: ""
  workspaces:
    - name: source
      description: A chart's archive, with its provenance file beside it.
      optional: true
      readOnly: true
    - name: credentials
      description: >-
        Credentials for the chart's source, as from a Secret: username and password, .dockerconfigjson, or identity and
        known_hosts. Without this workspace, the Docker and Git credentials of the ServiceAccount are used.
      optional: true
      readOnly: true
    - name: ca
      description: A private authority for the chart's source in ca.crt, and any client certificate in tls.crt and tls.key.
      optional: true
      readOnly: true
    - name: keys
      description: >-
        Public keys, one of which must have signed the chart: cosign's (*.pub), PGP's, or for a commit SSH's (*.sshpub).
        For notation, trustpolicy.json and certificates (*.crt, *.pem).
        It may also hold the trusted_root.json of a private Sigstore.
      optional: true
      readOnly: true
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
      description: The chart's URL and digest, for the provenance that Tekton Chains records.
      properties:
        uri: {type: string}
        digest: {type: string}
      value: $(steps.status.results.chart_ARTIFACT_INPUTS)
  volumes:
    # It holds values from Secrets, which must not reach the node's disk.
    - name: work
      emptyDir:
        medium: Memory
    - name: tmp
      emptyDir: {}
  stepTemplate:
    volumeMounts:
      - name: work
        mountPath: /helmrun/work
    # The pod asks for the sum over its steps, though only one works at a time.
    computeResources:
      requests:
        cpu: 5m
        memory: 32Mi
  # Tekton skips every step after a failed one, so all but the last defer their failure.
  steps:
    - name: fetch
      ref: {name: helm-fetch-chart}
      params:
        - {name: purpose, value: verify}
        - {name: repo, value: $(params.repo)}
        - {name: chart, value: $(params.chart)}
        - {name: version, value: $(params.version)}
        - {name: digest, value: $(params.digest)}
        - {name: plain-http, value: $(params.plain-http)}
        - {name: keyless-issuer, value: $(params.keyless-issuer)}
        - {name: keyless-subject, value: $(params.keyless-subject)}
        - {name: source-dir, value: $(workspaces.source.path)}
        - {name: credentials-dir, value: $(workspaces.credentials.path)}
        - {name: ca-dir, value: $(workspaces.ca.path)}
        - {name: keys-dir, value: $(workspaces.keys.path)}
        - {name: work-dir, value: /helmrun/work}
        - {name: defer-failure, value: "true"}
    - name: status
      ref: {name: helm-status}
      params:
        - {name: work-dir, value: /helmrun/work}
